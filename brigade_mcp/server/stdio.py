"""Standard input and output for the SDK's stdio transport.

The SDK's own files cost three thread hops a call and cannot say when a result has left the process. Mail may be
recorded as handed over only after that, or a kill in between would lose it.
"""

import json
import os
import re
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

import anyio

_REMEMBERED_REPLIES = 64
# A JSON escape of half a surrogate pair. The first two branches only step over what is well formed.
_LONE_SURROGATE = re.compile(
    r"\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|(\\u[dD][89a-fA-F][0-9a-fA-F]{2})"
)
NOT_UNICODE = "\ufdd0"
"""A noncharacter that stands in for a lone surrogate, for which the SDK would reject the call before a tool saw it."""


class Stdio:
    def __init__(self) -> None:
        self._input, self._output = os.dup(0), os.dup(1)
        os.dup2(2, 1)  # a stray print must not land on the wire
        self._output_was_blocking = os.get_blocking(self._output)
        os.set_blocking(self._output, False)
        self._unsent: dict[object, Callable[[], None]] = {}
        self._cancellable: OrderedDict[object, Callable[[], None]] = OrderedDict()

    def on_reply(
        self, request_id: object, sent: Callable[[], None], lost: Callable[[], None]
    ) -> None:
        self._unsent[request_id] = sent
        self._cancellable[request_id] = lost
        while len(self._cancellable) > _REMEMBERED_REPLIES + len(self._unsent):
            self._cancellable.popitem(last=False)

    async def __aiter__(self) -> AsyncIterator[str]:
        partial = bytearray()
        while chunk := await self._read():
            first, *rest = chunk.split(b"\n")
            partial += first
            for piece in rest:
                line, partial = partial.decode(errors="replace"), bytearray(piece)
                self._note_cancellation(line)
                if "\\ud" in line or "\\uD" in line:
                    line = _LONE_SURROGATE.sub(
                        lambda match: NOT_UNICODE if match[1] else match[0], line
                    )
                yield line

    async def _read(self) -> bytes:
        while True:
            with suppress(
                PermissionError
            ):  # a regular file cannot be waited for, and is always ready
                await anyio.wait_readable(self._input)
            try:
                return os.read(self._input, 1 << 18)
            except BlockingIOError:
                continue
            except OSError:
                return b""

    def _note_cancellation(self, line: str) -> None:
        if self._cancellable and "cancelled" in line:
            with suppress(ValueError, LookupError, TypeError):
                message = json.loads(line)
                if message["method"] == "notifications/cancelled":
                    request_id = message["params"]["requestId"]
                    self._unsent.pop(request_id, None)
                    self._cancellable.pop(request_id)()

    async def write(self, line: str) -> None:
        data = memoryview(line.encode())
        while data:
            try:
                data = data[os.write(self._output, data) :]
            except BlockingIOError:
                await anyio.wait_writable(self._output)
            except OSError:
                return  # the client has gone; the end of input stops the server
        if self._unsent:
            message = json.loads(line)
            if "method" not in message and (sent := self._unsent.pop(message.get("id"), None)):
                (sent if "result" in message else self._cancellable.pop(message["id"]))()

    async def flush(self) -> None:
        """Nothing is buffered."""

    def close(self) -> None:
        os.set_blocking(self._output, self._output_was_blocking)
