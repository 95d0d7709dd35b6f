"""`brigade project`: which team a folder takes part in, if any, and whether it shares edits."""

from pathlib import Path

import click

from brigade_mcp.cli import sharing
from brigade_mcp.cli.common import json_option, require_person
from brigade_mcp.cli.output import emit, say
from brigade_mcp.local.credentials import membership_for, rule_in_force
from brigade_mcp.local.settings import EVERYWHERE, edit_settings, load_settings

_ACTIONS = ["show", "off", "on", "use", "reset", "share-edits"]


def _change_rule(action: str, team: str | None, folder: Path) -> None:
    with edit_settings() as settings:
        if action == "reset":
            settings.remove_rule(folder)
        elif action == "off":
            settings.set_rule(folder, None)
        else:
            settings.set_rule(folder, membership_for(settings, None, team).team_id)


def _show_rule(folder: Path, *, as_json: bool) -> None:
    settings = load_settings()
    rule = rule_in_force(settings, folder)
    kept_out = rule is not None and rule.team is None
    team = None if kept_out else membership_for(settings, folder).team
    if as_json:
        ruled = str(rule.folder) if rule else None
        shares = sharing.as_fields(settings, folder)
        emit({"folder": str(folder), "team": team, "rule": ruled, **shares})
        return
    where = f"in the team {team}" if team else "kept out of every team"
    why = f"by the rule for {rule.folder}" if rule else "your default"
    say(f"{folder} is {where} ({why}).")
    if team:
        say(sharing.describe(settings, folder))


def _share_edits(choice: str | None, folder: Path, *, as_json: bool) -> None:
    if choice not in (None, *sharing.CHOICES):
        raise click.UsageError("`share-edits` takes on, off or reset.")
    if choice:
        sharing.change(choice, folder)
    settings = load_settings()
    if as_json:
        emit({"folder": str(folder), **sharing.as_fields(settings, folder)})
        return
    say(sharing.describe(settings, folder))
    for note in sharing.notes(settings, folder):
        say(note)


@click.command()
@click.argument("action", type=click.Choice(_ACTIONS), default="show")
@click.argument("value", required=False)
@click.option(
    "--dir",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="Default: the current folder.",
)
@click.option("--everywhere", is_flag=True, help="With share-edits: for every folder.")
@json_option
def project(action: str, value: str | None, folder: Path, everywhere: bool, as_json: bool) -> None:
    """Keep a folder out of the team, pick its team, or share its edits.

    \b
    off       its sessions are unseen, and neither send nor receive
    on        it takes part in your default team
    use TEAM  it takes part in that team
    reset     it follows the folder above it again

    \b
    share-edits on     its sessions tell the team which paths they have changed, never the content
    share-edits off    they do not, which is the default
    share-edits reset  it follows the folder above it again

    A rule covers the folders below it, and applies to running sessions. It is kept in Brigade's
    home, not in the folder.
    """
    folder = folder.resolve()
    if action == "share-edits":
        _share_edits(value, EVERYWHERE if everywhere else folder, as_json=as_json)
        return
    if everywhere:
        raise click.UsageError("--everywhere goes with `share-edits`.")
    if (action == "use") != (value is not None):
        raise click.UsageError("`use` takes a team's name. show, off, on and reset take nothing.")
    if action not in ("show", "off"):
        require_person("Bringing a folder into a team")
    if action != "show":
        _change_rule(action, value, folder)
    _show_rule(folder, as_json=as_json)
