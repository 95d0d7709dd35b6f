"""`brigade activity`."""

import time

import click

from brigade_mcp.cli.common import Duration, call, json_option, team_option
from brigade_mcp.cli.output import emit, say, table, when
from brigade_mcp.wire import api, features
from brigade_mcp.wire.overview import Activity, ActivityQuery


def _show_members(found: Activity, since: int) -> None:
    say(f"Messages since {when(time.time() - since)}:")
    rows = [
        (each.member, each.sessions_online, when(each.last_used_at), each.sent, each.received)
        for each in found.members
    ]
    say(table(["member", "online", "last use", "sent", "received"], rows, empty=""))


def _show_stuck_mail(found: Activity) -> None:
    if not found.stuck:
        say("No mail is stuck.")
        return
    say("Stuck mail, oldest first:")
    rows = [
        (
            mail.message_id,
            when(mail.sent_at),
            mail.from_member,
            mail.to_member,
            mail.status,
            mail.reason,
        )
        for mail in found.stuck
    ]
    say(table(["message", "sent", "from", "to", "status", "why"], rows, empty=""))
    if found.stuck_left_out:
        say(f"({found.stuck_left_out} more are left out.)")


@click.command()
@click.option(
    "--since",
    type=Duration(),
    default="7d",
    show_default=True,
    help="How far back messages are counted.",
)
@team_option
@json_option
def activity(since: int, team: str | None, as_json: bool) -> None:
    """Show an admin who is active, and which mail is stuck and why.

    It shows no message's text.
    """
    query = ActivityQuery(since_seconds=since)
    found = call(team, api.ACTIVITY, query, feature=features.ACTIVITY)
    if as_json:
        emit(found)
        return
    _show_members(found, since)
    say()
    _show_stuck_mail(found)
