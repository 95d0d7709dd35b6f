"""`brigade project`: which team a folder takes part in, if any."""

from pathlib import Path

import click

from brigade_mcp.cli.common import json_option, require_person
from brigade_mcp.cli.output import emit, say
from brigade_mcp.local.credentials import membership_for, rule_in_force
from brigade_mcp.local.settings import edit_settings, load_settings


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
        emit({"folder": str(folder), "team": team, "rule": str(rule.folder) if rule else None})
        return
    where = f"in the team {team}" if team else "kept out of every team"
    why = f"by the rule for {rule.folder}" if rule else "your default"
    say(f"{folder} is {where} ({why}).")


@click.command()
@click.argument("action", type=click.Choice(["show", "off", "on", "use", "reset"]), default="show")
@click.argument("team", required=False)
@click.option(
    "--dir",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="Default: the current folder.",
)
@json_option
def project(action: str, team: str | None, folder: Path, as_json: bool) -> None:
    """Keep a folder out of the team, or pick its team.

    \b
    off       its sessions are unseen, and neither send nor receive
    on        it takes part in your default team
    use TEAM  it takes part in that team
    reset     it follows the folder above it again

    A rule covers the folders below it, and applies to running sessions. It is kept in Brigade's
    home, not in the folder.
    """
    folder = folder.resolve()
    if (action == "use") != (team is not None):
        raise click.UsageError("`use` takes a team's name, and nothing else does.")
    if action not in ("show", "off"):
        require_person("Bringing a folder into a team")
    if action != "show":
        _change_rule(action, team, folder)
    _show_rule(folder, as_json=as_json)
