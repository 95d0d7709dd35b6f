"""`brigade join` and `brigade leave`."""

import sys
from contextlib import suppress
from functools import partial

import anyio
import click

from brigade_mcp.cli.common import (
    allow_http_option,
    confirm,
    json_option,
    read_text,
    team_option,
    yes_option,
)
from brigade_mcp.cli.output import emit, interactive, say
from brigade_mcp.client import membership
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.host.settings import project_folder
from brigade_mcp.local import vault
from brigade_mcp.local.credentials import credentials_of, membership_for
from brigade_mcp.local.settings import Membership, load_settings
from brigade_mcp.wire import api
from brigade_mcp.wire.address import Invite
from brigade_mcp.wire.errors import InvalidInput, Unauthenticated
from brigade_mcp.wire.model import Empty


def token_place(joined: Membership) -> str:
    return (
        "the OS keyring"
        if joined.token.kept_in == vault.KEYRING
        else f"the file {vault.file_of(joined.token.slot)}"
    )


def default_team_hint(joined: Membership) -> str | None:
    default = load_settings().teams[0]
    if default.team_id == joined.team_id:
        return None
    return (
        f"Your default team is still {default.team}. Switch with `brigade team use {joined.team_id}`, "
        f"or for one folder with `brigade project use {joined.team_id}`."
    )


def _prompt() -> str:
    """Reads on until the invite is whole, as a mail program may have broken it into lines."""
    say("Paste the invite, and press Enter. An empty line gives up.", err=True)
    pasted = ""
    while line := sys.stdin.readline().strip():
        pasted += line
        with suppress(InvalidInput):
            Invite.parse(pasted)
            break
    return pasted


@click.command()
@click.argument("invite", nargs=-1)
@allow_http_option
@json_option
def join(invite: tuple[str, ...], allow_http: bool, as_json: bool) -> None:
    """Join a team with an invite.

    With no INVITE, it is read from a prompt or from standard input, which keeps it out of your shell's history.
    """
    parsed = Invite.parse(
        read_text(" ".join(invite) or None, "invite") if invite or not interactive() else _prompt()
    )
    joined, me = anyio.run(partial(membership.join, parsed, allow_http=allow_http))
    if as_json:
        emit({**me.model_dump(), "address": joined.address, "token_kept_in": joined.token.kept_in})
        return
    say(
        f"Joined {me.team} at {parsed.address.url} as {me.member} ({me.role}). "
        f"Your token is in {token_place(joined)}.\n"
        "Teammates will see your name, and each Claude Code session's name, repository, branch, status line and "
        "whether it is busy. They see no paths, prompts or transcripts. Whoever runs the relay can read messages.\n"
        "To keep a folder out, run `brigade project off` in it."
    )
    if hint := default_team_hint(joined):
        say(hint)


@click.command()
@click.option(
    "--forget",
    is_flag=True,
    help="Only delete this device's credentials, as when the relay is gone.",
)
@team_option
@yes_option
def leave(forget: bool, team: str | None, yes: bool) -> None:
    """Leave a team, on all your devices."""
    joined = membership_for(load_settings(), project_folder(), team)
    confirm(f"Leave {joined.team}? Coming back takes a new invite.", yes)

    async def tell_relay() -> None:
        with suppress(Unauthenticated):  # already removed
            async with RelayClient(credentials_of(joined)) as client:
                await client.call(api.LEAVE, Empty())

    if not forget:
        anyio.run(tell_relay)
    membership.forget(joined)
    say(f"Left {joined.team}.")
