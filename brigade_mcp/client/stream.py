"""Reading one connection of an event stream."""

from collections.abc import AsyncGenerator, AsyncIterator

import anyio
import httpx
from httpx_sse import EventSource, ServerSentEvent
from pydantic import ValidationError

from brigade_mcp.client import transport
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.errors import Unavailable
from brigade_mcp.wire.messages import StreamEvent

# A relay writes the first event at once, and writes each event whole.
PAUSE_SECONDS = 12.0
# A relay of the first release may put 100 bodies of 32 KiB in an event, with every byte escaped.
LARGEST_EVENT_BYTES = 32 * 1024 * 1024


class FellSilent(Unavailable):
    """No byte came for longer than the relay would have been silent."""


class EventStream:
    """One connection's events.

    httpx-sse parses them. It has no limit on silence or on an event's size, so it is given the
    response's bytes through `_Body`, which has both.
    """

    def __init__(self, http: httpx.AsyncClient, address: RelayAddress) -> None:
        self.bytes_received = 0
        self.is_mid_event = False
        self._http = http
        self._address = address
        self._response: httpx.Response | None = None
        self._events: AsyncGenerator[ServerSentEvent] | None = None
        self._event_started_at_byte = 0
        self._silence_between_events = PAUSE_SECONDS

    async def open(self, request: httpx.Request) -> None:
        """Send the request, and raise if it is refused."""
        try:
            with anyio.fail_after(PAUSE_SECONDS):
                response = await self._http.send(request, stream=True)
            self._response = response
            assert isinstance(response.stream, httpx.AsyncByteStream)
            response.stream = _Body(response.stream, self)
            media_type = response.headers.get("content-type", "")
            if response.status_code != 200 or "text/event-stream" not in media_type:
                await response.aread()
                raise transport.refusal(response, self._address)
        except TimeoutError:
            raise self._fell_silent() from None
        except httpx.HTTPError as failure:
            raise transport.translate(failure, self._address) from None
        self._events = EventSource(response).aiter_sse()

    async def next_event(self) -> StreamEvent:
        """The next event. At the stream's end it raises the relay's reason, or `Unavailable`."""
        assert self._events is not None
        try:
            data = ""
            while not data:
                data = (await anext(self._events)).data
            error = transport.relay_error(data) if data.startswith('{"error"') else None
            if error:
                raise error
            event = StreamEvent.model_validate_json(data)
        except httpx.HTTPError as failure:
            raise transport.translate(failure, self._address) from None
        except (StopAsyncIteration, ValidationError):
            raise Unavailable(f"The stream from {self._address.url} was cut.") from None
        self._event_started_at_byte = self.bytes_received
        if event.heartbeat_seconds:
            self._silence_between_events = 1.5 * event.heartbeat_seconds + 1
        return event

    async def aclose(self) -> None:
        with anyio.CancelScope(shield=True):
            if self._events is not None:
                await self._events.aclose()
            if self._response is not None:
                await self._response.aclose()

    async def read_chunk(self, chunks: AsyncIterator[bytes]) -> bytes:
        """The next bytes of the response, within the limits."""
        limit = PAUSE_SECONDS if self.is_mid_event else self._silence_between_events
        try:
            with anyio.fail_after(limit):
                chunk = await anext(chunks)
        except TimeoutError:
            raise self._fell_silent() from None
        self.bytes_received += len(chunk)
        self.is_mid_event = not chunk.endswith(b"\n")
        if self.bytes_received - self._event_started_at_byte > LARGEST_EVENT_BYTES:
            raise Unavailable(
                f"An event from {self._address.url} is larger than {LARGEST_EVENT_BYTES} bytes, "
                "so the stream was dropped."
            )
        return chunk

    def _fell_silent(self) -> FellSilent:
        return FellSilent(f"The stream from {self._address.url} fell silent.")


class _Body(httpx.AsyncByteStream):
    """A response's body, each chunk of which is read through `EventStream.read_chunk`."""

    def __init__(self, body: httpx.AsyncByteStream, stream: EventStream) -> None:
        self._body = body
        self._chunks = aiter(body)
        self._stream = stream

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self

    async def __anext__(self) -> bytes:
        return await self._stream.read_chunk(self._chunks)

    async def aclose(self) -> None:
        await self._body.aclose()
