"""`brigade channel`."""

import click

from brigade_mcp.cli.common import json_option, team_option, with_team
from brigade_mcp.cli.output import counted, emit, say, table, when
from brigade_mcp.wire.text import one_line

_name_argument = click.argument("channel", metavar="NAME")


@click.group()
def channel() -> None:
    """List, join and leave channels.

    Post with `brigade send '#NAME'`, and read with `brigade history --channel NAME`.
    """


@channel.command("list")
@team_option
@json_option
def list_channels(team: str | None, as_json: bool) -> None:
    """List the team's channels. Every member can read each of them."""
    found = with_team(team, lambda connected: connected.channels())
    if as_json:
        emit(found)
        return
    rows = [
        (
            f"#{each.name}",
            "yes" if each.subscribed else "no",
            each.subscribers,
            when(each.last_post_at),
        )
        for each in found.channels
    ]
    say(table(["channel", "joined", "subscribers", "last post"], rows, empty="No channels."))
    if found.hidden:
        say(f"({found.hidden} hidden, as you hold, refuse or mute their makers' mail.)")


@channel.command()
@_name_argument
@team_option
@json_option
def join(channel: str, team: str | None, as_json: bool) -> None:
    """Get a channel's posts as notes, which wake no model. A new NAME makes a channel."""
    joined = with_team(team, lambda connected: connected.join_channel(channel))
    if as_json:
        emit(joined)
        return
    name = one_line(joined.name)
    say(f"You are in #{name}, which has {counted(joined.subscribers, 'subscriber')}.")
    if joined.last_post_at:
        say(f"`brigade history --channel {name}` shows its past.")
    else:
        say(f"It has no posts yet. `brigade send '#{name}' TEXT` makes one.")


@channel.command()
@_name_argument
@team_option
@json_option
def leave(channel: str, team: str | None, as_json: bool) -> None:
    """Stop getting a channel's posts. You can still read them."""
    left = with_team(team, lambda connected: connected.leave_channel(channel))
    if as_json:
        emit(left)
    else:
        say(f"You no longer get the posts of #{one_line(left.name)}.")
