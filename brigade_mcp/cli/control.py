"""`brigade inbound`, `release`, `mute` and `unmute`: what may reach this user's sessions."""

import os
from typing import Literal

import click

from brigade_mcp.cli.common import call, json_option, require_person, team_option
from brigade_mcp.cli.output import emit, say
from brigade_mcp.local.settings import load_settings
from brigade_mcp.wire import api
from brigade_mcp.wire.messages import HeldQuery, Inbound, Mute, Release
from brigade_mcp.wire.model import Empty

_MEANING = {
    "accept": "mail reaches your sessions",
    "hold": "mail waits for you: read it with `brigade inbox --held`, and let it in with `brigade release`",
    "refuse": "mail is turned away, and its senders are told",
}


@click.command()
@click.argument("policy", type=click.Choice(list(_MEANING)), required=False)
@click.option("--team", metavar="NAME", help="Default: all of your teams.")
@json_option
def inbound(
    policy: Literal["accept", "hold", "refuse"] | None, team: str | None, as_json: bool
) -> None:
    """Accept, hold or refuse incoming mail, at once and on all your devices.

    With no argument, show the setting.
    """
    if policy == "accept":
        require_person("Accepting mail again")
    everywhere = policy and not team and not os.environ.get("BRIGADE_TOKEN")
    teams: list[str | None] = [each.team_id for each in load_settings().teams] if everywhere else []
    reports = []
    for each in teams or [team]:
        if policy:
            call(each, api.INBOUND, Inbound(policy=policy))
        me, held = call(each, api.ME, Empty()), len(call(each, api.HELD, HeldQuery()).messages)
        reports.append({"team": me.team, "inbound": me.inbound, "muted": me.muted, "held": held})
        if not as_json:
            muted = f" Muted: {', '.join(me.muted)}." if me.muted else ""
            say(
                f"{me.team}: {me.inbound}; {_MEANING.get(me.inbound)}.{muted}{f' {held} held.' if held else ''}"
            )
    if as_json:
        emit({**reports[0], "teams": reports})


@click.command()
@click.argument("message_ids", nargs=-1)
@click.option(
    "--all", "everything", is_flag=True, help="All held mail, which is also what no ids mean."
)
@team_option
@json_option
def release(
    message_ids: tuple[str, ...], everything: bool, team: str | None, as_json: bool
) -> None:
    """Let held mail in: the given messages, or all."""
    require_person("Releasing held mail")
    if everything and message_ids:
        raise click.UsageError("Give --all or ids, not both.")
    released = call(team, api.RELEASE, Release(message_ids=list(message_ids) or None))
    emit(released) if as_json else say(f"Released {released.count}.")


@click.command()
@click.argument("member")
@team_option
def mute(member: str, team: str | None) -> None:
    """Refuse one member's mail. They see it as refused."""
    call(team, api.MUTE, Mute(member=member))
    say(f"Muted {member}. `brigade unmute` undoes it.")


@click.command()
@click.argument("member")
@team_option
def unmute(member: str, team: str | None) -> None:
    """Take a member's mail again."""
    require_person("Unmuting")
    call(team, api.MUTE, Mute(member=member, muted=False))
    say(f"Unmuted {member}.")
