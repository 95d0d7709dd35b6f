"""The `share-edits` setting, as `project`, `setup`, `uninstall` and `doctor` show and change it."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from brigade_mcp.cli.offers import run_by_a_model
from brigade_mcp.cli.output import counted
from brigade_mcp.host.connector import Change, Finding
from brigade_mcp.local.credentials import rule_in_force
from brigade_mcp.local.git import GitFailed
from brigade_mcp.local.repository import worktree_root
from brigade_mcp.local.settings import (
    EVERYWHERE,
    Settings,
    edit_settings,
    load_settings,
    settings_file,
)
from brigade_mcp.local.unmerged import Scanner
from brigade_mcp.wire import features
from brigade_mcp.wire.errors import Unauthorized

NAME = "share-edits"
CHOICES = {"on": True, "off": False, "reset": None}

MEANING = (
    "Your sessions tell the team which files they have changed and not yet merged, so that two "
    "people are warned before they edit the same one. The paths are stored on the relay, where "
    "members and its operator can read them. No file's content is sent, and no ignored file's path."
)


def change(choice: str, folder: Path) -> None:
    """Set a folder's rule. A model may stop the sharing, and only a person can start it."""
    # Without its own rule, a folder may fall under one that is on. So a reset can start it too.
    if choice != "off" and run_by_a_model():
        raise Unauthorized(
            "Sharing edits is for a person to turn on, not for a session. "
            "Run it in a terminal outside your coding agent."
        )
    with edit_settings() as settings:
        if choice == "off" and folder == EVERYWHERE:
            _keep_only_off(settings)
        settings.set_sharing(folder, is_on=CHOICES[choice])


def offer() -> Change | None:
    """Setup's offer to share in every folder, unless the user has already chosen where to."""
    settings = load_settings()
    has_chosen = any(settings.share_edits.values()) or settings.sharing_rule_for(EVERYWHERE)
    return None if has_chosen else everywhere()


def everywhere() -> Change:
    return Change(
        name=NAME,
        title="Be warned before you and a teammate edit the same file",
        meaning=f"{MEANING} This is for every repository that is in the team. "
        "`brigade project share-edits on` and `off` choose for one folder instead.",
        details=["brigade project share-edits on --everywhere"],
        apply=partial(change, "on", EVERYWHERE),
        grants_permission=True,
    )


def reversals() -> list[Change]:
    """Uninstalling ends all sharing, so that a later install cannot resume it unasked."""
    folders = [written for written, is_on in load_settings().share_edits.items() if is_on]
    if not folders:
        return []
    stop = Change(
        name=NAME,
        title="Stop sharing which files you edit",
        details=[f"in {settings_file()}, take out of share_edits: {', '.join(folders)}"],
        apply=_forget_rules_that_are_on,
    )
    return [stop]


def _forget_rules_that_are_on() -> None:
    with edit_settings() as settings:
        _keep_only_off(settings)


def _keep_only_off(settings: Settings) -> None:
    """The rules that are off stay, so that turning it on again spares the same folders."""
    kept = [written for written, is_on in settings.share_edits.items() if not is_on]
    settings.share_edits = dict.fromkeys(kept, False)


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
    team_rule = rule_in_force(settings, folder)
    if is_on and team_rule and team_rule.team is None:
        found.append("This folder is kept out of every team, so for now it shares nothing.")
    root = worktree_root(folder)
    if root and settings.shares_edits(root) != is_on:
        state = "off" if is_on else "on"
        found.append(f"It is {state} for a session that starts in {root}, the repository's root.")
    return found


def finding(folder: Path, relay_features: Collection[str]) -> Finding:
    """Doctor's line: whether a session in this folder would share its edits, and how many."""
    settings = load_settings()
    state = describe(settings, folder)
    if not settings.shares_edits(folder):
        return Finding("edits", f"{state} `brigade project share-edits on` starts it.")
    if features.EDITS not in relay_features:
        return Finding("edits", f"{state} This relay is too old for it.", "Upgrade the relay.")
    root = worktree_root(folder)
    if root is None:
        return Finding("edits", f"{state} This folder is in no git repository, so it has none.")
    try:
        unmerged = Scanner(root).scan()
    except GitFailed as error:
        remedy = "Until `git status` works here, no path is shared."
        return Finding("edits", f"{state} {error.message}", remedy)
    detail = f"{state} A session here shares {counted(len(unmerged.paths), 'unmerged path')}."
    if unmerged.left_out:
        remedy = "Fetch the default branch, and put generated files in .gitignore."
        return Finding("edits", f"{detail} {unmerged.left_out} more do not fit.", remedy)
    return Finding("edits", detail)
