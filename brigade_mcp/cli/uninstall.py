"""`brigade uninstall`."""

import click

from brigade_mcp.cli import sharing
from brigade_mcp.cli.common import yes_option
from brigade_mcp.cli.offers import ask, show
from brigade_mcp.cli.output import say
from brigade_mcp.host.connector import Change
from brigade_mcp.host.connectors import CONNECTORS
from brigade_mcp.install.command_path import CommandPath
from brigade_mcp.install.installation import Installation
from brigade_mcp.local.files import home
from brigade_mcp.local.settings import load_settings
from brigade_mcp.local.system.keyboard import Keyboard
from brigade_mcp.wire.errors import InvalidInput


def _reversals(installation: Installation) -> list[Change]:
    """The PATH comes last, so that the command is still there if an earlier step fails."""
    program = installation.program
    changes = [change for connector in CONNECTORS for change in connector.reversals(program)]
    return changes + sharing.reversals() + CommandPath(program).reversals()


def _say_what_goes(installation: Installation, changes: list[Change], *, err: bool) -> None:
    for change in changes:
        show(change, err=err)
    say(f"\nDelete {installation.folder}, and its dependencies in your cache.", err=err)
    teams = ", ".join(joined.team for joined in load_settings().teams)
    if teams:
        say(f"You stay a member of {teams}. To leave, run `brigade leave` first.", err=err)


@click.command()
@yes_option
def uninstall(yes: bool) -> None:
    """Undo `brigade setup`.

    Your own later edits stay, and so do your memberships and a relay's database.
    """
    installation = Installation()
    if not installation.folder.exists():
        say(f"Nothing is installed in {installation.folder}.")
        return
    keyboard = None if yes else Keyboard.find()
    with installation.locked():
        changes = _reversals(installation)
        _say_what_goes(installation, changes, err=keyboard is not None)
        if not yes and keyboard is None:
            raise InvalidInput("Nothing was changed, as there is no terminal to ask in. Add --yes.")
        if keyboard and not ask(keyboard, "Uninstall?", default=False):
            say("Nothing was changed.")
            return
        for change in changes:
            change.apply()
        in_use = installation.remove()
    say(f"Uninstalled. Your memberships, and a relay's database, stay in {home()}.")
    if in_use:
        say("An open session or a relay still runs from these. Delete them once it has ended:")
        for folder in in_use:
            say(f"  {folder}")
