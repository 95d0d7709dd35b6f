"""The `share-edits` setting, as `project`, `setup`, `uninstall` and `doctor` show and change it."""

from pathlib import Path

from brigade_mcp.cli.common import require_person
from brigade_mcp.local.repository import repository_root
from brigade_mcp.local.settings import EVERYWHERE, Settings, edit_settings

CHOICES = {"on": True, "off": False, "reset": None}

MEANING = (
    "Your sessions tell the team which files they have changed and not yet merged, so that two "
    "people are warned before they edit the same one. The paths are stored on the relay, where "
    "members and its operator can read them. No file's content is sent, and no ignored file's path."
)


def change(choice: str, folder: Path) -> None:
    """Set a folder's rule. A model may stop the sharing, and only a person can start it."""
    if choice != "off":
        # Without its own rule, a folder may fall under one that is on.
        require_person("Sharing edits")
    with edit_settings() as settings:
        if choice == "off" and folder == EVERYWHERE:
            # The rules that are off stay, so that turning it on again spares the same folders.
            kept = [written for written, is_on in settings.share_edits.items() if not is_on]
            settings.share_edits = dict.fromkeys(kept, False)
        settings.set_sharing(folder, is_on=CHOICES[choice])


def as_fields(settings: Settings, folder: Path) -> dict[str, object]:
    rule = settings.sharing_rule_for(folder)
    return {
        "share_edits": settings.shares_edits(folder),
        "share_edits_rule": str(rule.folder) if rule else None,
    }


def describe(settings: Settings, folder: Path) -> str:
    """One sentence: whether the folder shares its edits, and by which rule."""
    rule = settings.sharing_rule_for(folder)
    state = "on" if settings.shares_edits(folder) else "off"
    if rule is None:
        why = "the default"
    elif rule.folder == EVERYWHERE:
        why = "by the rule for every folder"
    else:
        why = f"by the rule for {rule.folder}"
    return f"Sharing edits is {state} ({why})."


def notes(settings: Settings, folder: Path) -> list[str]:
    """What the setting means, and where it does not reach."""
    is_on = settings.shares_edits(folder)
    found = [MEANING] if is_on else []
    root = repository_root(folder)
    if root and settings.shares_edits(root) != is_on:
        state = "off" if is_on else "on"
        found.append(f"It is {state} for a session that starts in {root}, the repository's root.")
    return found
