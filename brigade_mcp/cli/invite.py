"""`brigade invite`."""

import sys
from collections.abc import Collection
from datetime import datetime
from functools import partial

import anyio
import click

from brigade_mcp.cli.common import Duration, call, json_option, team_option, with_client
from brigade_mcp.cli.output import emit, say, table, when
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.install.one_line import can_carry_code, install_line
from brigade_mcp.wire import api, features
from brigade_mcp.wire.address import Invite, RelayAddress
from brigade_mcp.wire.admin import InviteRef, IssuedInvite, Me, NewInvite
from brigade_mcp.wire.errors import BrigadeError, InvalidInput
from brigade_mcp.wire.model import Empty


async def _line_for(address: RelayAddress, own: RelayAddress, offered: Collection[str]) -> str:
    """The line that installs from the relay. Raises an error that says why there can be none."""
    if features.INSTALLER not in offered:
        raise InvalidInput("This relay is too old to serve Brigade itself.")
    if not can_carry_code(address):
        raise InvalidInput(f"{address.url} is plain HTTP, over which no code should be fetched.")
    return await install_line(address, own_address=own)


def _message(issued: IssuedInvite, team: str | None, instruction: str, command: str) -> str:
    """The invite comes last, so that no text is left over when it is pasted at a prompt."""
    where = f"the team {team}" if team else "a team"
    if issued.new_device:
        opening = f"This adds a device of yours to {where} on Brigade, as {issued.member}."
    else:
        opening = (
            f"{issued.member}, you are invited to {where} on Brigade, "
            "where our coding sessions message each other."
        )
    expiry = datetime.fromtimestamp(issued.expires_at).astimezone()
    return (
        f"{opening}\n{instruction}\n"
        f"It asks before it changes your settings. It works once, until {expiry:%Y-%m-%d %H:%M %Z}."
        f"\n\n{command}"
    )


def show_invite(
    issued: IssuedInvite, fallback: RelayAddress, as_json: bool, *, me: Me | None = None
) -> None:
    """Print an invite as a message to forward.

    `fallback` is where this machine reaches the relay. `me` is None for an operator, who works on
    the database itself.
    """
    address = RelayAddress.parse(issued.address) if issued.address else fallback
    text = Invite(address, issued.secret).encode()
    notes = []
    try:
        offered = me.features if me else features.ALL
        command = f"{anyio.run(_line_for, address, fallback, offered)} {text}"
        instruction = "To install it and join, run this line. It needs Python 3.11+ and curl."
    except BrigadeError as error:
        # The invite exists by now, so it must be shown whatever went wrong.
        opt_in = "" if can_carry_code(address) else "--allow-http "
        command = f"bin/brigade setup {opt_in}{text}"
        instruction = "To install it and join, run this line in a clone of Brigade."
        notes.append(f"They need a clone of Brigade. {error.message}")
    if address.is_local:
        notes.append(
            "It works on this machine only. For other machines, run `brigade serve --host 0.0.0.0`."
        )
    message = _message(issued, me.team if me else None, instruction, command)

    if as_json:
        known = issued.model_dump(exclude={"secret", "address"})
        emit({"invite": text, "command": command, "message": message, **known})
        return
    say(f"Send this to {issued.member} ({issued.role}) in private:\n", err=True)
    if sys.stdout.isatty():
        say(message)
    else:
        # Scripts take the bare invite from standard output.
        say(message, err=True)
        say(text)
    for note in notes:
        say(f"\n{note}", err=True)


async def _create(client: RelayClient, request: NewInvite) -> tuple[IssuedInvite, RelayAddress, Me]:
    me = await client.call(api.ME, Empty())
    return await client.call(api.INVITE, request), client.credentials.address, me


def _list_open(team: str | None, as_json: bool) -> None:
    found = call(team, api.INVITES, Empty())
    if as_json:
        emit(found)
        return
    rows = [
        (
            each.invite_id,
            each.member,
            "new device" if each.new_device else each.role,
            each.created_by,
            when(each.expires_at),
        )
        for each in found.invites
    ]
    say(table(["invite", "for", "as", "by", "expires"], rows, empty="No open invites."))


def _revoke(name_or_id: str, team: str | None, as_json: bool) -> None:
    call(team, api.UNINVITE, InviteRef(invite=name_or_id))
    if as_json:
        emit({"revoked": name_or_id})
    else:
        say("Revoked.")


@click.command()
@click.argument("name", required=False)
@click.option("--admin", is_flag=True, help="They join as an admin.")
@click.option("--expires", type=Duration(), help="Such as 12h. Default: the relay's, 7d.")
@click.option("--device", is_flag=True, help="Invite another device of your own instead.")
@click.option("--list", "list_open", is_flag=True, help="List the open invites instead.")
@click.option("--revoke", metavar="NAME_OR_ID", help="Revoke an open invite instead.")
@team_option
@json_option
def invite(
    name: str | None,
    admin: bool,
    expires: int | None,
    device: bool,
    list_open: bool,
    revoke: str | None,
    team: str | None,
    as_json: bool,
) -> None:
    """Make a one-use invite, as a message to forward.

    The message has one line that installs Brigade and joins. NAME is stamped on all that they
    send. A new invite for a name replaces its open one. Into a pipe, only the bare invite is
    printed, and the message goes to standard error.
    """
    if [name is not None, device, list_open, revoke is not None].count(True) != 1:
        raise click.UsageError("Give one of NAME, --device, --list and --revoke.")
    if list_open:
        _list_open(team, as_json)
    elif revoke is not None:
        _revoke(revoke, team, as_json)
    else:
        role = "admin" if admin else "member"
        request = NewInvite(member=name, role=role, expires_seconds=expires)
        issued, own_address, me = with_client(team, partial(_create, request=request))
        show_invite(issued, own_address, as_json, me=me)
