"""Sending a large reply no faster than it is read."""

from collections import Counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.http.reader import WRITE_BUFFER_BYTES, Reader, reader_of
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import topics
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.wire.errors import BrigadeError, RateLimited

UNREAD_BYTES_PER_MEMBER = 16 * 1024 * 1024


class SlowReaderMiddleware:
    """Writes a large reply in pieces, and bounds what one member can leave unread.

    Each piece that is read shows the connection to be alive, so a slow link gets as long as it
    needs. A reply that is waiting for its reader is dropped when their token stops working.
    """

    def __init__(self, app: ASGIApp, *, node: Node) -> None:
        self.app = app
        self._node = node
        self._unread_bytes: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_at_readers_pace(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._check_room(scope)
            body = message.get("body", b"")
            if len(body) > WRITE_BUFFER_BYTES and not message.get("more_body"):
                await self._send_large(scope, body, send)
            else:
                await send(message)

        await self.app(scope, receive, send_at_readers_pace)

    def _check_room(self, scope: Scope) -> None:
        """Refuse a read. A write has taken effect by now, and its reply is small."""
        caller: Caller | None = scope.get(codec.CALLER)
        if caller is None or scope["method"] != "GET":
            return
        if self._unread_bytes[caller.member_id] >= UNREAD_BYTES_PER_MEMBER:
            raise RateLimited(
                f"You have left {UNREAD_BYTES_PER_MEMBER} bytes of replies unread. "
                "Read them, or close those connections."
            )

    async def _send_large(self, scope: Scope, body: bytes, send: Send) -> None:
        caller: Caller | None = scope.get(codec.CALLER)
        # A download has no caller, and all its readers share one copy of it.
        member_id = caller.member_id if caller else ""
        reader = reader_of(scope)
        self._unread_bytes[member_id] += len(body)
        try:
            for start in range(0, len(body), WRITE_BUFFER_BYTES):
                if caller and reader.is_congested:
                    await self._wait_while_allowed(scope, caller, reader)
                end = start + WRITE_BUFFER_BYTES
                piece = body[start:end]
                await send(
                    {"type": "http.response.body", "body": piece, "more_body": end < len(body)}
                )
        except BrigadeError:
            reader.abort()
        finally:
            self._unread_bytes[member_id] -= len(body)
            if not self._unread_bytes[member_id]:
                del self._unread_bytes[member_id]

    async def _wait_while_allowed(self, scope: Scope, caller: Caller, reader: Reader) -> None:
        """Return once the reader has caught up or gone. Raise if their token stops working."""
        token = codec.token_in(scope)
        bell = self._node.hub.subscribe(topics.access(caller.member_id))
        reader.on_drained = bell.close
        try:
            while not bell.closed:
                await self._node.identify(token)
                await bell.wait(self._node.limits.heartbeat)
        finally:
            reader.on_drained = None
            self._node.hub.unsubscribe(bell)
