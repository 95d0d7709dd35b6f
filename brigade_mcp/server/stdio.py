"""Standard input and output, in the shape that the SDK's stdio transport reads and writes.

The SDK's own files cost three thread hops a call, read a line of any length, and cannot say when a
result has left the process. Mail may be recorded as delivered only after that, or a kill in between
would lose it.
"""

import json
from collections.abc import AsyncIterator

import anyio

from brigade_mcp.local.system.pipes import StandardStreams
from brigade_mcp.server.lines import BadLine, LineReader, Message
from brigade_mcp.server.replies import Replies

_CATCH_UP_STEPS = 20
_CATCH_UP_STEP_SECONDS = 0.001


class Stdio:
    """An async iterator of the client's lines, with a `write` for the server's."""

    def __init__(self, replies: Replies) -> None:
        self._replies = replies
        self._streams = StandardStreams()
        self._writing = anyio.Lock(fast_acquire=True)

    async def __aiter__(self) -> AsyncIterator[str]:
        reader = LineReader()
        while chunk := await self._streams.read():
            items = list(reader.feed(chunk))
            # Every cancellation in this read is noted before any call in it can start.
            for item in items:
                if isinstance(item, Message):
                    self._note(item.value)
            for item in items:
                if isinstance(item, BadLine):
                    await self._send(item.reply())
                else:
                    yield item.line

    def _note(self, message: object) -> None:
        match message:
            case {"method": "tools/call", "id": int() | str() as request_id}:
                self._replies.begin(request_id)
            case {"method": "notifications/cancelled", "params": {"requestId": request_id}}:
                self._replies.cancel(request_id)

    async def write(self, line: str) -> None:
        if self._replies.any_is_watched():
            await self._catch_up_on_input()
        if not await self._send(line):
            return
        # The line is parsed only now, so that the client does not wait for that.
        message = json.loads(line)
        if "method" not in message:
            self._replies.written(message.get("id"), has_result="result" in message)

    async def _catch_up_on_input(self) -> None:
        """Let a cancellation that is already in the pipe be read, as it came before the result."""
        for _ in range(_CATCH_UP_STEPS):
            if not self._streams.has_input():
                return
            await anyio.sleep(_CATCH_UP_STEP_SECONDS)

    async def _send(self, line: str) -> bool:
        """Write a line. False means that the client has gone, and the end of input will follow."""
        async with self._writing:
            try:
                await self._streams.write(line.encode())
            except OSError:
                return False
        return True

    async def flush(self) -> None:
        """Nothing is buffered."""

    def close(self) -> None:
        self._streams.close()
