"""`brigade token`."""

import json
import shlex
from typing import get_args

import click

from brigade_mcp.cli.common import Duration, call, joined, json_option, team_option, with_client
from brigade_mcp.cli.output import emit, say, table, when
from brigade_mcp.client import membership
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.wire import api, features
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.admin import Gateway, IssuedToken, NewToken, Rotation, TokenInfo, TokenRef
from brigade_mcp.wire.errors import BrigadeError, InvalidInput
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.text import fold


@click.group()
def token() -> None:
    """List, create, rotate and revoke tokens."""


async def _curl_line(client: RelayClient, address: RelayAddress, bearer: str) -> str:
    """A shell command that sends the caller a message. `bearer` is a token or a variable."""
    # Only this command needs the cryptography library, which is slow to load.
    from brigade_mcp.client.curl import curl_options

    own = client.credentials
    # The public address may not be reachable from here, and one certificate has one key.
    source = own.address if own.address.fingerprint == address.fingerprint else address
    options = await curl_options(source, allow_http=own.allow_http)
    caller = own.membership or await client.call(api.ME, Empty())

    url = f"{address.url}{api.SEND.path}"
    # Without --globoff, curl reads the brackets of an IPv6 address as a range.
    globbing = ["--globoff"] if "[" in url else []
    command = shlex.join(["curl", "-sS", *globbing, *options, url])
    message = json.dumps({"to": f"@{caller.member}", "body": "Hello from curl.", "wake": False})
    # The shell makes up the idempotency key, so that the line can be edited and run again.
    before_key = shlex.quote(message.removesuffix("}") + ', "idempotency_key": "')
    data = before_key + '"$(date +%s)-$$-$RANDOM"' + shlex.quote('"}')
    return f'{command} -H "Authorization: Bearer {bearer}" -d {data}'


async def _show(issued: IssuedToken, client: RelayClient, *, as_json: bool) -> None:
    address = RelayAddress.parse(issued.address) if issued.address else client.credentials.address
    try:
        # As text the line goes to stderr, which is often a log, and so it only names the variable.
        curl = await _curl_line(client, address, issued.token if as_json else "$BRIGADE_TOKEN")
    except BrigadeError as error:
        # The token is shown only once, so nothing may keep it from being printed.
        say(f"brigade: There is no curl line. {error.message}", err=True)
        curl = None

    if as_json:
        emit({**issued.model_dump(exclude={"address"}), "url": str(address), "curl": curl})
        return
    expires = when(issued.expires_at)
    heading = f"{issued.token_id} for {issued.member}, expires {expires}."
    say(f"{heading} It is shown only once:", err=True)
    say(f"BRIGADE_URL={address}")
    say(f"BRIGADE_TOKEN={issued.token}")
    if issued.gateway:
        say(f"With those set, run `brigade gateway {issued.gateway} --config FILE`.", err=True)
    elif curl:
        say(f"With those set, this sends you a note:\n{curl}", err=True)


async def _id_of(client: RelayClient, wanted: str) -> str:
    """An id as it is, or the id of the one token with that name."""
    if wanted.startswith("brg_"):
        raise InvalidInput(
            "That is the token itself. Give its id, which `brigade token list` shows."
        )
    found = await client.call(api.TOKENS, Empty())
    named = [each.token_id for each in found.tokens if fold(wanted) == fold(each.name)]
    if len(named) > 1:
        raise InvalidInput(f"Several tokens have that name. Give one of: {', '.join(named)}.")
    return named[0] if named else fold(wanted)


def _kind(info: TokenInfo) -> str:
    if info.gateway:
        return f"{info.gateway} gateway"
    return "send-only" if info.send_only else info.kind


@token.command("list")
@team_option
@json_option
def list_tokens(team: str | None, as_json: bool) -> None:
    """List tokens with their last use: an admin sees the team's, a member their own."""
    found = call(team, api.TOKENS, Empty())
    if as_json:
        emit(found)
        return
    rows = [
        (
            each.token_id,
            each.member,
            each.name,
            _kind(each),
            when(each.last_used_at),
            when(each.expires_at),
        )
        for each in found.tokens
    ]
    say(table(["token", "member", "name", "kind", "last use", "expires"], rows, empty=""))


@token.command()
@click.argument("name")
@click.option("--expires", type=Duration(), default="90d", show_default=True)
@click.option("--send-only", is_flag=True, help="It can send, and can read nothing.")
@click.option(
    "--gateway",
    type=click.Choice(get_args(Gateway)),
    help="Give it the rights that this `brigade gateway` needs.",
)
@team_option
@json_option
def create(
    name: str,
    expires: int,
    send_only: bool,
    gateway: Gateway | None,
    team: str | None,
    as_json: bool,
) -> None:
    """Create a token for CI or a bot, which sends as NAME."""
    request = NewToken(name=name, send_only=send_only, gateway=gateway, expires_seconds=expires)

    async def work(client: RelayClient) -> None:
        if gateway:
            me = await client.call(api.ME, Empty())
            features.require(features.GATEWAYS, me.features)
        issued = await client.call(api.NEW_TOKEN, request)
        await _show(issued, client, as_json=as_json)

    with_client(team, work)


async def _rotate_own(client: RelayClient, *, as_json: bool) -> None:
    token_id = await membership.rotate(client, joined(client))
    if as_json:
        emit({"token_id": token_id})
    else:
        say(f"This device now uses {token_id}. The old token is revoked.")


@token.command()
@click.argument("bot_token", metavar="[ID_OR_NAME]", required=False)
@click.option(
    "--grace",
    type=Duration(),
    default="24h",
    show_default=True,
    help="How long a bot's old token goes on.",
)
@team_option
@json_option
def rotate(bot_token: str | None, grace: int, team: str | None, as_json: bool) -> None:
    """Replace this device's token, or a bot's. Running sessions carry on."""

    async def work(client: RelayClient) -> None:
        if bot_token:
            token_id = await _id_of(client, bot_token)
            me = await client.call(api.ME, Empty())
            if token_id != me.token_id:
                rotation = Rotation(token_id=token_id, grace_seconds=grace)
                issued = await client.call(api.ROTATE, rotation)
                await _show(issued, client, as_json=as_json)
                return
        await _rotate_own(client, as_json=as_json)

    with_client(team, work)


@token.command()
@click.argument("wanted", metavar="ID_OR_NAME")
@team_option
def revoke(wanted: str, team: str | None) -> None:
    """Revoke a token. Its streams end at once."""

    async def work(client: RelayClient) -> None:
        token_id = await _id_of(client, wanted)
        await client.call(api.REVOKE, TokenRef(token_id=token_id))

    with_client(team, work)
    say("Revoked.")
