"""`brigade sessions` and `brigade inbox`."""

from collections.abc import Sequence

import click

from brigade_mcp.cli.common import (
    json_option,
    require_person,
    team_option,
    with_client,
    with_team,
)
from brigade_mcp.cli.mail_view import inbox_text, roster_table
from brigade_mcp.cli.output import counted, emit, say
from brigade_mcp.client import pages
from brigade_mcp.client.team import Team
from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.messages import Inbox, Mail
from brigade_mcp.wire.sessions import Roster


@click.command()
@click.option(
    "--all", "--include-offline", "include_offline", is_flag=True, help="Offline sessions too."
)
@team_option
@json_option
def sessions(include_offline: bool, team: str | None, as_json: bool) -> None:
    """List the team's sessions."""
    found = with_team(team, lambda connected: connected.sessions(include_offline=include_offline))
    if as_json:
        emit(Roster(sessions=found))
    else:
        say(roster_table(found))


def _show_mail(mail: Sequence[Mail], *, empty: str, as_json: bool) -> None:
    if as_json:
        emit(Inbox(messages=list(mail)))
    else:
        say(inbox_text(mail) or empty)


async def _say_what_else_there_is(connected: Team) -> None:
    held = await connected.count_held()
    if held:
        say(f"{held} held. `brigade inbox --held` shows them.")
    # Pins are given to sessions, so someone who uses only a terminal would never hear of them.
    try:
        found = await connected.pins()
    except InvalidInput:
        # The relay is too old to have any.
        return
    if found.pins:
        count = counted(len(found.pins) + found.left_out, "pin")
        say(f"{count} in force: see `brigade pins`.")


@click.command()
@click.option("--peek", is_flag=True, help="Leave the mail in the inbox.")
@click.option("--held", is_flag=True, help="Show what `brigade inbound hold` keeps back instead.")
@team_option
@json_option
def inbox(peek: bool, held: bool, team: str | None, as_json: bool) -> None:
    """Read mail sent to you or your terminal, and mail that waits for your next session.

    Mail that was sent with --for-person is shown only outside a coding agent.
    """
    if held:
        require_person("Reading held mail")
        _show_mail(with_client(team, pages.read_held), empty="No mail is held.", as_json=as_json)
        return

    async def work(connected: Team) -> None:
        # The mail is acknowledged only once it is printed, so a broken pipe loses nothing.
        async with connected.inbox(peek=peek) as mail:
            _show_mail(mail, empty="No mail.", as_json=as_json)
        if not as_json:
            await _say_what_else_there_is(connected)

    with_team(team, work)
