"""`brigade join` and `brigade leave`."""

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
from brigade_mcp.cli.member import show_revoked_tokens
from brigade_mcp.cli.output import emit, interactive, say
from brigade_mcp.client import membership
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.host.commands import project_folder
from brigade_mcp.local import vault
from brigade_mcp.local.credentials import credentials_of, membership_for
from brigade_mcp.local.settings import Membership, load_settings
from brigade_mcp.local.system.keyboard import END_OF_INPUT, Keyboard
from brigade_mcp.wire import api
from brigade_mcp.wire.address import Invite
from brigade_mcp.wire.admin import Me, Removed
from brigade_mcp.wire.errors import InvalidInput, Unauthenticated
from brigade_mcp.wire.model import Empty

_MOST_PASTED_CHARACTERS = 20_000


def token_place(joined: Membership) -> str:
    if joined.token.kept_in == vault.KEYRING:
        return "the OS keyring"
    return f"the file {vault.file_of(joined.token.slot)}"


def default_team_hint(joined: Membership) -> str | None:
    default = load_settings().teams[0]
    if default.team_id == joined.team_id:
        return None
    return (
        f"Your default team is still {default.team}. "
        f"Switch with `brigade team use {joined.team_id}`, "
        f"or for one folder with `brigade project use {joined.team_id}`."
    )


def prompt_for_invite(keyboard: Keyboard) -> Invite | None:
    """Read lines until they hold a whole invite. Returns None if the user gives up.

    A blank line ends nothing, as a forwarded message has some, and CRLF makes one of each break.
    """
    say(
        f"Paste the invite or its whole message, and press Enter. {END_OF_INPUT} gives up.",
        err=True,
    )
    pasted = ""
    while True:
        line = keyboard.read_line()
        if line is None:
            return None
        pasted = (pasted + line)[-_MOST_PASTED_CHARACTERS:]
        try:
            invite = Invite.parse(pasted)
        except InvalidInput as error:
            if not keyboard.has_more():
                say(error.message, err=True)
        else:
            keyboard.discard_rest()
            return invite


def _read_invite(words: tuple[str, ...]) -> Invite:
    keyboard = Keyboard.find() if interactive() and not words else None
    if keyboard is None:
        return Invite.parse(read_text(" ".join(words) or None, "invite"))
    invite = prompt_for_invite(keyboard)
    if invite is None:
        raise InvalidInput("No invite was pasted. Ask your admin for one.")
    return invite


def say_joined(joined: Membership, me: Me) -> None:
    url = joined.address.partition("#")[0]
    say(f"Joined {me.team} at {url} as {me.member} ({me.role}).")
    say(f"Your token is in {token_place(joined)}.")
    say("Teammates will see your name, and each session's name, repository, branch, status line")
    say("and whether it is busy. They see no prompts or transcripts, and no paths")
    say("but those that you claim or choose to share.")
    say("Whoever runs the relay can read messages.")
    say("To keep a folder out, run `brigade project off` in it.")
    hint = default_team_hint(joined)
    if hint:
        say(hint)


@click.command()
@click.argument("invite", nargs=-1)
@allow_http_option
@json_option
def join(invite: tuple[str, ...], allow_http: bool, as_json: bool) -> None:
    """Join a team with an invite, and install nothing.

    With no INVITE, it is read from a prompt or from standard input, which keeps it out of your
    shell's history.
    """
    parsed = _read_invite(invite)
    joined, me = anyio.run(partial(membership.join, parsed, allow_http=allow_http))
    if as_json:
        emit({**me.model_dump(), "address": joined.address, "token_kept_in": joined.token.kept_in})
    else:
        say_joined(joined, me)


async def _tell_relay_of_leaving(joined: Membership) -> Removed:
    # Someone who was already removed has nothing to tell.
    with suppress(Unauthenticated):
        async with RelayClient(credentials_of(joined)) as client:
            return await client.call(api.LEAVE, Empty())
    return Removed()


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
    removed = Removed() if forget else anyio.run(_tell_relay_of_leaving, joined)
    membership.forget(joined)
    say(f"Left {joined.team}.")
    show_revoked_tokens(removed)
