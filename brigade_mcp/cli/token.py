"""`brigade token`."""

import click

from brigade_mcp.cli.common import Duration, call, joined, json_option, team_option, with_client
from brigade_mcp.cli.output import emit, say, table, when
from brigade_mcp.client import membership
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.wire import api
from brigade_mcp.wire.admin import IssuedToken, NewToken, Rotation, TokenRef
from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.text import fold


@click.group()
def token() -> None:
    """List, create, rotate and revoke tokens."""


def _show(issued: IssuedToken, client: RelayClient, as_json: bool) -> None:
    url = issued.address or str(client.credentials.address)
    if as_json:
        emit({**issued.model_dump(exclude={"address"}), "url": url})
    else:
        say(
            f"{issued.token_id} for {issued.member}, expires {when(issued.expires_at)}. It is shown only once:",
            err=True,
        )
        say(f"BRIGADE_URL={url}\nBRIGADE_TOKEN={issued.token}")


async def _id_of(client: RelayClient, wanted: str) -> str:
    """An id as it is, or the id of the one token with that name."""
    if wanted.startswith("brg_"):
        raise InvalidInput(
            "That is the token itself. Give its id, which `brigade token list` shows."
        )
    tokens = (await client.call(api.TOKENS, Empty())).tokens
    named = [each.token_id for each in tokens if fold(wanted) == fold(each.name)]
    if len(named) > 1:
        raise InvalidInput(f"Several tokens have that name. Give one of: {', '.join(named)}.")
    return named[0] if named else fold(wanted)


@token.command("list")
@team_option
@json_option
def list_tokens(team: str | None, as_json: bool) -> None:
    """List tokens with their last use: an admin sees the team's, a member their own."""
    found = call(team, api.TOKENS, Empty())
    rows = (
        (
            t.token_id,
            t.member,
            t.name,
            "send-only" if t.send_only else t.kind,
            when(t.last_used_at),
            when(t.expires_at),
        )
        for t in found.tokens
    )
    emit(found) if as_json else say(
        table(["token", "member", "name", "kind", "last use", "expires"], rows, empty="")
    )


@token.command()
@click.argument("name")
@click.option("--expires", type=Duration(), default="90d", show_default=True)
@click.option("--send-only", is_flag=True, help="It can send, and can read nothing.")
@team_option
@json_option
def create(name: str, expires: int, send_only: bool, team: str | None, as_json: bool) -> None:
    """Create a token for CI or a bot, which sends as NAME."""

    async def work(client: RelayClient) -> None:
        request = NewToken(name=name, send_only=send_only, expires_seconds=expires)
        _show(await client.call(api.NEW_TOKEN, request), client, as_json)

    with_client(team, work)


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
        token_id = bot_token and await _id_of(client, bot_token)
        if token_id and token_id != (await client.call(api.ME, Empty())).token_id:
            _show(
                await client.call(api.ROTATE, Rotation(token_id=token_id, grace_seconds=grace)),
                client,
                as_json,
            )
        else:
            token_id = await membership.rotate(client, joined(client))
            emit({"token_id": token_id}) if as_json else say(
                f"This device now uses {token_id}. The old token is revoked."
            )

    with_client(team, work)


@token.command()
@click.argument("wanted", metavar="ID_OR_NAME")
@team_option
def revoke(wanted: str, team: str | None) -> None:
    """Revoke a token. Its streams end at once."""

    async def work(client: RelayClient) -> None:
        await client.call(api.REVOKE, TokenRef(token_id=await _id_of(client, wanted)))

    with_client(team, work)
    say("Revoked.")
