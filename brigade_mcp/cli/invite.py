"""`brigade invite`."""

import click

from brigade_mcp.cli.common import Duration, call, json_option, team_option, with_client
from brigade_mcp.cli.output import emit, say, table, when
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.wire import api
from brigade_mcp.wire.address import Invite, RelayAddress
from brigade_mcp.wire.admin import InviteRef, IssuedInvite, NewInvite
from brigade_mcp.wire.model import Empty


def show_invite(issued: IssuedInvite, fallback: RelayAddress, as_json: bool) -> None:
    address = RelayAddress.parse(issued.address) if issued.address else fallback
    text = Invite(address, issued.secret).encode()
    if as_json:
        emit({"invite": text, **issued.model_dump(exclude={"secret", "address"})})
        return
    say(
        f"An invite for {issued.member} ({issued.role}), good for one use until {when(issued.expires_at)}:",
        err=True,
    )
    say(text)
    say(
        "Pass it on in private. It goes into `brigade join`, or into the plugin's settings.",
        err=True,
    )
    if address.is_local:
        say(
            "It works on this machine only. For other machines, run `brigade serve --host 0.0.0.0`.",
            err=True,
        )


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
    """Make a one-use invite for a teammate.

    NAME is stamped on all that they send. A new invite for a name replaces its open one.
    """
    if [name is not None, device, list_open, revoke is not None].count(True) != 1:
        raise click.UsageError("Give one of NAME, --device, --list and --revoke.")

    async def create(client: RelayClient) -> None:
        request = NewInvite(
            member=name, role="admin" if admin else "member", expires_seconds=expires
        )
        show_invite(await client.call(api.INVITE, request), client.credentials.address, as_json)

    if list_open:
        found = call(team, api.INVITES, Empty())
        rows = (
            (
                i.invite_id,
                i.member,
                "new device" if i.new_device else i.role,
                i.created_by,
                when(i.expires_at),
            )
            for i in found.invites
        )
        emit(found) if as_json else say(
            table(["invite", "for", "as", "by", "expires"], rows, empty="No open invites.")
        )
    elif revoke is not None:
        call(team, api.UNINVITE, InviteRef(invite=revoke))
        emit({"revoked": revoke}) if as_json else say("Revoked.")
    else:
        with_client(team, create)
