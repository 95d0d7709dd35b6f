"""Asking a relay about its web app."""

from brigade_mcp.client.relay import RelayClient
from brigade_mcp.wire import api, web
from brigade_mcp.wire.errors import InvalidInput, NotFound
from brigade_mcp.wire.model import Empty


async def require(client: RelayClient) -> None:
    """Refuse to go on with a relay that serves no web app."""
    try:
        await client.call(web.IS_ON, Empty())
    except NotFound:
        # If the address leads to no relay at all, this raises the error that says so.
        await client.call(api.ME, Empty())
        raise InvalidInput(
            "This relay serves no web app: it runs with --no-web, or is too old. "
            "Ask your admin to turn it on, or to upgrade the relay."
        ) from None


async def new_link(client: RelayClient) -> web.SignInLink:
    await require(client)
    return await client.call(web.NEW_LINK, Empty())
