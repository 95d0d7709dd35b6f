"""The socket on which Slack sends its events."""

import logging
from collections.abc import Callable
from typing import Any

import anyio
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from brigade_mcp import Unauthorized
from brigade_mcp.gateways.slack.patience import growing_waits, patiently
from brigade_mcp.gateways.slack.web_api import SILENT, SlackRefusal, WebApi

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 20
_CLOSE_SECONDS = 3
_CHECK_SECONDS = 0.25
# A socket that lasted this long starts the waits afresh.
_STEADY_SECONDS = 10


class _OneSocket(SocketModeClient):
    """A client that ends where the SDK's would connect again.

    The SDK's would try one address for ever, though each serves only once, and would go on after
    its token was revoked.
    """

    is_over = False

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        self.is_over = True


class Socket:
    """Keeps one socket open.

    `on_event` must store the event and return at once, as Slack allows 3 s for the acknowledgement.
    If it returns False, none is sent. `on_hello` is called for each new socket.
    """

    def __init__(
        self, app_api: WebApi, *, on_event: Callable[[object], bool], on_hello: Callable[[], None]
    ) -> None:
        self._api = app_api
        self._on_event = on_event
        self._on_hello = on_hello

    async def new_address(self) -> str:
        try:
            return str((await self._api.write("apps.connections.open"))["url"])
        except SlackRefusal as refusal:
            raise Unauthorized(
                f"Slack opens no socket for SLACK_APP_TOKEN ({refusal.code}). "
                "The app needs Socket Mode on, and the token the scope connections:write."
            ) from None

    async def run(self, address: str) -> None:
        waits = growing_waits()
        while True:
            opened = anyio.current_time()
            await self._follow(address)
            log.info("The socket to Slack has closed. Opening another.")
            if anyio.current_time() > opened + _STEADY_SECONDS:
                waits = growing_waits()
            await anyio.sleep_until(opened + next(waits))
            address = await patiently(self.new_address)

    async def _follow(self, address: str) -> None:
        client = _OneSocket(
            app_token=self._api.client.token or "", web_client=self._api.client, logger=SILENT
        )
        client.wss_uri = address
        client.message_listeners.append(self._receive)
        try:
            with anyio.move_on_after(_CONNECT_SECONDS):
                await client.connect()  # type: ignore[no-untyped-call]
            while not client.is_over and await client.is_connected():
                await anyio.sleep(_CHECK_SECONDS)
        finally:
            await _close(client)

    async def _receive(self, client: Any, envelope: dict[str, Any], raw: str | None) -> None:
        if envelope.get("type") == "hello":
            self._on_hello()
        if "envelope_id" not in envelope:
            return
        is_event = envelope.get("type") == "events_api"
        if not is_event or self._on_event(envelope["payload"].get("event")):
            await client.send_socket_mode_response({"envelope_id": envelope["envelope_id"]})


async def _close(client: SocketModeClient) -> None:
    # A dead peer never answers the goodbye. The second call ends the client's tasks in any case.
    with anyio.move_on_after(_CLOSE_SECONDS, shield=True):
        await client.disconnect()  # type: ignore[no-untyped-call]
    with anyio.move_on_after(_CLOSE_SECONDS, shield=True):
        await client.close()  # type: ignore[no-untyped-call]
