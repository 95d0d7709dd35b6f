"""One client's connection, as the server sees it."""

import itertools
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Protocol

import anyio
from anyio.abc import ByteStream
from anyio.streams.buffered import BufferedByteReceiveStream
from anyio.streams.memory import MemoryObjectSendStream

from brigade_mcp.local.hook_command import MOST_LINE_BYTES, Message, decode, encode
from brigade_mcp.wire.messages import Mail

log = logging.getLogger(__name__)

_ERROR_CHARS = 300
_BROKEN = (anyio.BrokenResourceError, anyio.ClosedResourceError)


class Cargo(Protocol):
    """The mail in an answer."""

    @property
    def mails(self) -> Sequence[Mail]:
        """The messages. There are none where the answer only says that some are waiting."""

    @property
    def sent(self) -> Callable[[], None]:
        """Call this once the host has the answer."""

    @property
    def lost(self) -> Callable[[], None]:
        """Call this if the host will never have it."""


Outcome = Awaitable[tuple[Mapping[str, Any], Cargo | None]]
Handler = Callable[[Mapping[str, Any]], Outcome]
Interceptor = Callable[[Handler, Mapping[str, Any]], Outcome]


class Peer:
    """Answers a client's events in order, and passes pushes to it."""

    def __init__(self, stream: ByteStream) -> None:
        self._stream = stream
        self._lines = BufferedByteReceiveStream(stream)
        self._writing = anyio.Lock(fast_acquire=True)
        self._unpassed: dict[str, Cargo] = {}
        self._push_numbers = itertools.count(1)
        self._pushes: dict[str, MemoryObjectSendStream[Message]] = {}

    async def receive(self, most_bytes: int = MOST_LINE_BYTES) -> Message:
        """Raise ConnectionError at the end, and at a line that is too long or no JSON object."""
        try:
            return decode(await self._lines.receive_until(b"\n", most_bytes))
        except (anyio.IncompleteRead, *_BROKEN):
            raise ConnectionError("The client has gone.") from None
        except (anyio.DelimiterNotFound, ValueError):
            log.warning("a hook's line is too long, or is no JSON object")
            raise ConnectionError("The client sent a bad line.") from None

    async def send(self, message: Message) -> None:
        try:
            async with self._writing:
                await self._stream.send(encode(message))
        except _BROKEN:
            raise ConnectionError("The client has gone.") from None

    async def serve(self, handle: Handler) -> None:
        """Run until the client goes. The mail in answers that it did not pass on is then lost."""
        queue, events = anyio.create_memory_object_stream[Message](float("inf"))

        async def answer_in_order() -> None:
            with events:
                async for request in events:
                    await self._answer(request, handle)

        try:
            # Reading goes on during an event, because its handler may wait for a push's result.
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(answer_in_order)
                with queue:
                    await self._read_all(queue)
        finally:
            while self._unpassed:
                self._unpassed.popitem()[1].lost()

    async def _read_all(self, events: MemoryObjectSendStream[Message]) -> None:
        try:
            while True:
                message = await self.receive()
                if isinstance(message.get("event"), dict):
                    events.send_nowait(message)
                elif "passed" in message:
                    self._settle(str(message.get("id")), is_passed=message["passed"] is True)
                elif waiting := self._pushes.pop(str(message.get("push")), None):
                    waiting.send_nowait(message)
        except ConnectionError:
            for waiting in self._pushes.values():
                waiting.close()

    async def _answer(self, request: Message, handle: Handler) -> None:
        answer: Mapping[str, Any] = {}
        try:
            answer, cargo = await handle(request["event"])
        except Exception:
            log.exception("a hook's event failed")
        else:
            if cargo:
                self._settle(str(request.get("id")), is_passed=False)  # In case an id comes twice.
                self._unpassed[str(request.get("id"))] = cargo
        try:
            await self.send({"id": request.get("id"), "answer": answer})
        except ConnectionError:
            log.info("a hook has gone before its answer")

    def _settle(self, request_id: str, *, is_passed: bool) -> None:
        cargo = self._unpassed.pop(request_id, None)
        if cargo and is_passed:
            cargo.sent()
        elif cargo:
            cargo.lost()

    async def push(self, message: Mapping[str, Any]) -> Any:
        """Return the client's result. Raise OSError if it reports an error, or goes."""
        number = next(self._push_numbers)
        waiting, replies = anyio.create_memory_object_stream[Message](1)
        self._pushes[str(number)] = waiting
        try:
            with waiting, replies:
                await self.send({"push": number, "message": message})
                reply = await replies.receive()
        except anyio.EndOfStream:
            raise ConnectionError("The plugin has gone.") from None
        finally:
            self._pushes.pop(str(number), None)
        if "error" in reply:
            raise OSError(f"The plugin failed: {str(reply['error'])[:_ERROR_CHARS]}")
        return reply.get("result")
