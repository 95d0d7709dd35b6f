"""A relay client for programs that run for a long time."""

from typing import Any

from anyio import to_thread

from brigade_mcp.client.relay import RelayClient
from brigade_mcp.local.credentials import Credentials, find_credentials
from brigade_mcp.wire.api import Endpoint, Q, R
from brigade_mcp.wire.errors import NotFound, Unauthenticated


async def reload_token(client: RelayClient, rejected: Credentials) -> bool:
    """Pick up the token that `brigade token rotate` has saved. False if there is no newer one."""
    if client.credentials.token != rejected.token:
        return True
    if rejected.membership is None:
        return False
    try:
        saved = await to_thread.run_sync(find_credentials, None, rejected.membership.team_id)
    except NotFound:
        return False
    # After a new join or `team set-url`, the saved token is not meant for this connection.
    same_place = saved.scope == rejected.scope and saved.address == rejected.address
    if not same_place or saved.token == rejected.token:
        return False
    client.credentials = saved
    return True


class Connection(RelayClient):
    """A client that carries on when the saved token is rotated under it."""

    async def call(self, endpoint: Endpoint[Q, R], request: Q, **options: Any) -> R:
        credentials = self.credentials
        try:
            return await super().call(endpoint, request, **options)
        except Unauthenticated:
            if not await reload_token(self, credentials):
                raise
        return await super().call(endpoint, request, **options)
