"""The bounds on one connection, which no middleware can keep.

An ASGI application sees a request only once its headers are whole, and never sees the socket. So
these bounds extend uvicorn's protocol class, which by itself takes endless headers and waits for
ever. They use no clock and start no timer: `Connections` visits each connection in turn and tells
it how much time has passed. That costs a request nothing, and a jump of the clock cannot upset it.
"""

import asyncio
import logging
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from brigade_mcp.relay.http import codec
from brigade_mcp.relay.http.reader import STATE_KEY, WRITE_BUFFER_BYTES, is_body_streamed
from brigade_mcp.wire.errors import BrigadeError, HeadersTooLarge, InvalidInput, Unavailable
from brigade_mcp.wire.limits import Limits

log = logging.getLogger(__name__)

# However short a header or a queued request is on the wire, it takes far more room in memory.
MOST_HEADERS = 500
MOST_PIPELINED = 32

# A body must grow by this much in each `request_seconds`.
LEAST_PROGRESS_BYTES = 4096

# What all half-sent requests together may hold. A small one is let in even then.
UNFINISHED_BYTES = 64 * 1024 * 1024
_SMALL_REQUEST_BYTES = 4096

_RESET_ON_CLOSE = struct.pack("ii", 1, 0)


class Connections:
    """All connections of one server."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.open: set[BoundedProtocol] = set()
        self.unfinished_bytes = 0

    def new_protocol(self, **options: Any) -> "BoundedProtocol":
        """uvicorn calls this in place of a protocol class."""
        return BoundedProtocol(self, **options)

    async def close_stalled(self) -> None:
        """Close each connection that runs out of time, until cancelled."""
        interval = min(self.limits.request_seconds, self.limits.drain_seconds) / 10
        while True:
            await asyncio.sleep(interval)
            for connection in list(self.open):
                try:
                    connection.pass_time(interval)
                except Exception:
                    # One connection must not lift the limits from all the others.
                    log.exception("connection check crashed")
                    self.open.discard(connection)


class _HeadWithBody:
    """Stands in for one response's transport, and makes its two writes one.

    Each write is a system call and a packet, and wakes the client.
    """

    __slots__ = ("_head", "_transport", "close", "is_closing")

    def __init__(self, transport: asyncio.Transport) -> None:
        self.close = transport.close
        self.is_closing = transport.is_closing
        self._transport = transport
        self._head: bytes | None = None

    def write(self, data: bytes) -> None:
        if self._head is None:
            self._head = data
        else:
            self._transport.write(self._head + data)


class BoundedProtocol(HttpToolsProtocol):
    """HTTP/1.1 with bounds on what a client may send, and on how long it may stall.

    It is also the `Reader` of each of its requests.

    The parser's callbacks run for every request. They name the base class, because `super()`
    costs more than all else that they do.
    """

    # A node holds thousands of connections, and slots take less room than a larger dictionary.
    __slots__ = (
        "_body_bytes",
        "_connections",
        "_header_bytes",
        "_limits",
        "_owes_request",
        "_refusal",
        "_seconds_sending",
        "_seconds_unread",
        "_unfinished_bytes",
        "_unread_bytes",
        "on_drained",
    )

    def __init__(self, connections: Connections, **options: Any) -> None:
        super().__init__(**options)
        self.on_drained: Callable[[], None] | None = None
        self._connections = connections
        self._limits = connections.limits
        # These are the bytes since the last request or piece of body: headers, or trailers.
        self._header_bytes = 0
        self._body_bytes = 0
        self._unfinished_bytes = 0
        self._owes_request = True
        self._seconds_sending = 0.0
        self._unread_bytes = 0
        self._seconds_unread = 0.0
        self._refusal: BrigadeError | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        transport.set_write_buffer_limits(high=WRITE_BUFFER_BYTES)
        # uvicorn copies this into the scope of each request.
        self.app_state = {**self.app_state, STATE_KEY: self}
        self._connections.open.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._connections.open.discard(self)
        self._release_unfinished()
        # Both would otherwise keep this object in a cycle, and the relay seldom collects those.
        self.app_state = {}
        if self.scope:
            self.scope["state"].pop(STATE_KEY, None)
        if self.on_drained:
            self.on_drained()

    # What the client sends

    def data_received(self, data: bytes) -> None:
        if self._refusal:
            return
        if self._header_bytes + len(data) > self._limits.header_bytes:
            self._receive_in_slices(data)
            return
        self._header_bytes += len(data)
        HttpToolsProtocol.data_received(self, data)
        if self._header_bytes or self._owes_request:
            self._hold_unfinished(len(data))

    def _receive_in_slices(self, data: bytes) -> None:
        """Never give the parser more than would fit if it all turned out to be headers."""
        while data and not self._refusal and not self.transport.is_closing():
            room = self._limits.header_bytes - self._header_bytes
            if room == 0:
                self._refuse(
                    HeadersTooLarge(
                        "The request's line and headers are larger than "
                        f"{self._limits.header_bytes} bytes (header_bytes). Send less."
                    )
                )
                return
            self.data_received(data[:room])
            data = data[room:]

    def on_headers_complete(self) -> None:
        if len(self.headers) > MOST_HEADERS or len(self.pipeline) >= MOST_PIPELINED:
            # This stops the parser, and uvicorn then calls `send_400_response`.
            raise OverflowError
        self._header_bytes = 0
        self._owes_request = True
        self._seconds_sending = 0.0
        HttpToolsProtocol.on_headers_complete(self)

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        self._body_bytes += len(body)
        HttpToolsProtocol.on_body(self, body)

    def on_message_complete(self) -> None:
        self._header_bytes = 0
        self._body_bytes = 0
        self._seconds_sending = 0.0
        # After a request that was answered early, uvicorn sets no limit on the idle connection.
        self._owes_request = self.cycle.response_complete
        if self._unfinished_bytes:
            self._release_unfinished()
        HttpToolsProtocol.on_message_complete(self)

    def send_400_response(self, msg: str) -> None:
        if len(self.headers or ()) > MOST_HEADERS:
            self._refuse(_too_many_headers())
        else:
            self._refuse(InvalidInput("That is not a valid HTTP request."))

    def _hold_unfinished(self, size: int) -> None:
        if self._refusal or (self._is_answered() and not self._header_bytes):
            # The rest of a refused body is thrown away as it comes.
            return
        if not self._header_bytes and is_body_streamed(self.scope):
            # uvicorn stops reading while the route is behind, so next to none of it is held.
            self._release_unfinished()
            return
        self._unfinished_bytes += size
        self._connections.unfinished_bytes += size
        is_crowded = self._connections.unfinished_bytes > UNFINISHED_BYTES
        if len(self.headers or ()) > MOST_HEADERS:
            self._refuse(_too_many_headers())
        elif is_crowded and self._unfinished_bytes > _SMALL_REQUEST_BYTES:
            self._refuse(Unavailable("The relay holds too many half-sent requests. Try again."))

    def _release_unfinished(self) -> None:
        self._connections.unfinished_bytes -= self._unfinished_bytes
        self._unfinished_bytes = 0

    def _is_answered(self) -> bool:
        return self.cycle is not None and self.cycle.response_complete

    def _refuse(self, error: BrigadeError) -> None:
        """Answer, and ignore whatever else comes.

        The connection stays open for a moment. To close it with input unread would reset it, and
        the client might never see the answer.
        """
        self._refusal = error
        self._log("refused", code=error.code, status=error.http_status)
        # The client has the last tenth of the usual time in which to read the answer.
        self._seconds_sending = 0.9 * self._limits.request_seconds
        if self.cycle is not None and not self.cycle.response_complete:
            if self.cycle.response_started or self.pipeline:
                self.abort()
                return
            # The application is told that the client has gone, and its own answer is dropped.
            self.cycle.disconnected = True
            self.cycle.message_event.set()
        self.transport.write(_raw_response(error))
        if self.transport.can_write_eof():
            self.transport.write_eof()

    # What the client reads

    @property
    def is_congested(self) -> bool:
        return self.flow.write_paused

    def resume_writing(self) -> None:
        super().resume_writing()
        self._seconds_unread = 0.0
        if self.on_drained:
            self.on_drained()

    def join_head_and_body(self) -> None:
        # With requests in the pipeline, `cycle` is the last of those, and not this one.
        if not self.pipeline:
            self.cycle.transport = cast(asyncio.Transport, _HeadWithBody(self.transport))

    def abort(self) -> None:
        # A reset also frees what the kernel has queued. The shutdown is for a transport that is
        # already closing, which uvloop would go on flushing.
        raw = self.transport.get_extra_info("socket")
        if raw is not None:
            with suppress(OSError):
                raw.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
                if self.transport.is_closing():
                    with raw.dup() as duplicate:
                        duplicate.shutdown(socket.SHUT_RDWR)
        self._connections.open.discard(self)
        if self.cycle is not None:
            self.cycle.disconnected = True
        self.transport.abort()

    # Time

    def pass_time(self, seconds: float) -> None:
        """Close the connection if it has now stalled for longer than a limit allows."""
        if self._owes_request or self._header_bytes or self._refusal:
            if self._body_bytes >= LEAST_PROGRESS_BYTES and not self._is_answered():
                self._body_bytes = 0
                self._seconds_sending = 0.0
            # The first interval is only partly the client's, so it is added after the comparison.
            if self._seconds_sending >= self._limits.request_seconds:
                self._give_up("request_seconds")
                return
            self._seconds_sending += seconds

        unread = self.transport.get_write_buffer_size()
        is_stuck = self.is_congested or 0 < self._unread_bytes <= unread
        self._unread_bytes = unread
        if not is_stuck:
            self._seconds_unread = 0.0
        elif self._seconds_unread >= self._limits.drain_seconds:
            self._give_up("drain_seconds")
        else:
            self._seconds_unread += seconds

    def _give_up(self, limit: str) -> None:
        if not self._refusal:
            self._log("closed", limit=limit)
        self.abort()

    def _log(self, event: str, **fields: object) -> None:
        client = self.client[0] if self.client else ""
        log.info(event, extra={"fields": {**fields, "client": client}})


def _too_many_headers() -> HeadersTooLarge:
    return HeadersTooLarge(f"The request has more than {MOST_HEADERS} headers. Send fewer.")


def _raw_response(error: BrigadeError) -> bytes:
    status = HTTPStatus(error.http_status)
    body = codec.encode(codec.error_reply(error))
    head = (
        f"HTTP/1.1 {status.value} {status.phrase}\r\n"
        "content-type: application/json\r\n"
        f"content-length: {len(body)}\r\n"
        "connection: close\r\n\r\n"
    )
    return head.encode() + body
