"""`brigade invite`."""

import sys
from functools import partial

import anyio
import click

from brigade_mcp.cli.common import (
    Duration,
    call,
    json_option,
    require_person,
    team_option,
    with_client,
)
from brigade_mcp.cli.output import emit, say, table, when
from brigade_mcp.client import web_app
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.install.invitation import write_invitation
from brigade_mcp.wire import api
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.admin import InviteRef, IssuedInvite, Me, NewInvite
from brigade_mcp.wire.model import Empty

web_option = click.option(
    "--web", is_flag=True, help="Make a link that joins in a browser, with no install."
)


def show_invite(
    issued: IssuedInvite,
    fallback: RelayAddress,
    as_json: bool,
    *,
    me: Me | None = None,
    web: bool = False,
) -> None:
    """Print an invite as a message to forward. The arguments are those of `write_invitation`."""
    invitation = anyio.run(write_invitation, issued, fallback, me, web)
    if as_json:
        emit(invitation)
        return
    say(f"Send this to {issued.member} ({issued.role}) in private:\n", err=True)
    if sys.stdout.isatty():
        say(invitation.message)
    else:
        # Scripts take the bare invite, or the link, from standard output.
        say(invitation.message, err=True)
        say(invitation.url or invitation.invite)
    for note in invitation.notes:
        say(f"\n{note}", err=True)


async def _create(
    client: RelayClient, request: NewInvite, web: bool
) -> tuple[IssuedInvite, RelayAddress, Me]:
    me = await client.call(api.ME, Empty())
    if web:
        await web_app.require(client)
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
@web_option
@click.option("--expires", type=Duration(), help="Such as 12h. Default: the relay's, 7d.")
@click.option("--device", is_flag=True, help="Invite another device of your own instead.")
@click.option("--list", "list_open", is_flag=True, help="List the open invites instead.")
@click.option("--revoke", metavar="NAME_OR_ID", help="Revoke an open invite instead.")
@team_option
@json_option
def invite(
    name: str | None,
    admin: bool,
    web: bool,
    expires: int | None,
    device: bool,
    list_open: bool,
    revoke: str | None,
    team: str | None,
    as_json: bool,
) -> None:
    """Make a one-use invite, as a message to forward.

    The message has one line that installs Brigade and joins. NAME is stamped on all that they
    send. A new invite for a name replaces its open one. Into a pipe, only the bare invite or
    link is printed, and the message goes to standard error.
    """
    if [name is not None, device, list_open, revoke is not None].count(True) != 1:
        raise click.UsageError("Give one of NAME, --device, --list and --revoke.")
    if web and device:
        require_person("Signing a browser in")
    if list_open:
        _list_open(team, as_json)
    elif revoke is not None:
        _revoke(revoke, team, as_json)
    else:
        role = "admin" if admin else "member"
        request = NewInvite(member=name, role=role, expires_seconds=expires)
        issued, own_address, me = with_client(team, partial(_create, request=request, web=web))
        show_invite(issued, own_address, as_json, me=me, web=web)
