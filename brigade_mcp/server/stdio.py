"""The stdio transport: the two streams of messages that the SDK's server reads and writes.

The SDK's own transport costs three thread hops a call, reads a line of any length, and cannot say
when a result has left the process. Mail may be recorded as delivered only after that, or a kill in
between would lose it.
"""

import logging
from collections import deque
from typing import Self

import anyio
from anyio import to_thread
from mcp import types
from mcp.shared.message import SessionMessage

from brigade_mcp.local.system.pipes import StandardStreams
from brigade_mcp.server.first_answers import Json
from brigade_mcp.server.head_start import HeadStart
from brigade_mcp.server.lines import BadLine, LineReader
from brigade_mcp.server.replies import Replies

log = logging.getLogger(__name__)

_LAST_REPLIES_SECONDS = 0.02
_CATCH_UP_STEPS = 20
_CATCH_UP_STEP_SECONDS = 0.001


class _Stream:
    """The SDK closes each stream by itself, but the two share files that outlive them both."""

    async def aclose(self) -> None:
        pass

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        pass


class Outgoing(_Stream):
    """Writes the server's messages, and tells `Replies` of each result that has left.

    `given_early` holds the results that a head start has already written, by request id.
    """

    def __init__(
        self,
        streams: StandardStreams,
        replies: Replies,
        *,
        given_early: dict[int | str, Json] | None = None,
    ) -> None:
        self._streams = streams
        self._replies = replies
        self._given_early = given_early or {}

    async def send(self, item: SessionMessage) -> None:
        message = item.message
        is_reply = isinstance(message, types.JSONRPCResponse | types.JSONRPCError)
        request_id = getattr(message, "id", None)
        if is_reply and request_id in self._given_early:
            self._drop_second_answer(request_id, message)
            return
        if is_reply and self._replies.is_watched(request_id):
            await self._catch_up_on_input()
        line = message.model_dump_json(by_alias=True, exclude_unset=True) + "\n"
        try:
            await self._streams.write(line.encode())
        except OSError:
            # The client has gone, and the end of its input will stop the server.
            return
        if is_reply:
            self._replies.written(request_id, has_result=isinstance(message, types.JSONRPCResponse))

    def _drop_second_answer(self, request_id: int | str, message: types.JSONRPCMessage) -> None:
        first = self._given_early.pop(request_id)
        if getattr(message, "result", None) != first:
            log.warning("the early answer to request %r was not the SDK's own", request_id)
        # The client never sees this answer, so whatever it carries must come again.
        self._replies.written(request_id, has_result=False)

    async def _catch_up_on_input(self) -> None:
        """Let a cancellation that is already in the pipe be read, as it came before the result."""
        for _ in range(_CATCH_UP_STEPS):
            if not self._streams.has_input():
                return
            await anyio.sleep(_CATCH_UP_STEP_SECONDS)


class Incoming(_Stream):
    """Yields the client's messages, and itself answers each line that cannot be served."""

    def __init__(
        self,
        streams: StandardStreams,
        replies: Replies,
        outgoing: Outgoing,
        *,
        allows_discovery: bool = True,
        head_start: HeadStart | None = None,
    ) -> None:
        self._head_start = head_start
        self._allows_discovery = allows_discovery
        self._streams = streams
        self._replies = replies
        self._outgoing = outgoing
        self._reader = LineReader()
        self._unread: deque[types.JSONRPCMessage | BadLine] = deque()

    async def receive(self) -> SessionMessage:
        while True:
            while not self._unread:
                await self._read()
            item = self._unread.popleft()
            match item:
                case BadLine():
                    await self._outgoing.send(SessionMessage(item.reply()))
                case types.JSONRPCRequest(method="server/discover") if not self._allows_discovery:
                    # The SDK must not see it, or it would refuse the `initialize` that follows.
                    error = types.ErrorData(code=types.METHOD_NOT_FOUND, message="Method not found")
                    refusal = types.JSONRPCError(jsonrpc="2.0", id=item.id, error=error)
                    await self._outgoing.send(SessionMessage(refusal))
                case _:
                    return SessionMessage(item)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        try:
            return await self.receive()
        except anyio.EndOfStream:
            raise StopAsyncIteration from None

    async def _next_chunk(self) -> bytes:
        if self._head_start:
            chunk = await to_thread.run_sync(self._head_start.take_input, abandon_on_cancel=True)
            if chunk:
                return chunk
            self._head_start = None
        return await self._streams.read()

    async def _read(self) -> None:
        chunk = await self._next_chunk()
        if not chunk:
            # A script may close its end right after its last request. Quick ones still get a reply.
            await anyio.sleep(_LAST_REPLIES_SECONDS)
            raise anyio.EndOfStream
        # Every cancellation in this read is noted before any call in it can start.
        for item in self._reader.feed(chunk):
            self._unread.append(item)
            match item:
                case types.JSONRPCRequest(method="tools/call"):
                    self._replies.begin(item.id)
                case types.JSONRPCNotification(
                    method="notifications/cancelled", params={"requestId": request_id}
                ):
                    self._replies.cancel(request_id)
