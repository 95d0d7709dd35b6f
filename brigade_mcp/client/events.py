"""Following a stream of events, by long polls where a proxy holds streams back.

Such a proxy passes a response on only when it has ended, or has filled a buffer. The sign of one
is that the relay answers an ordinary request while a stream that owes bytes stays silent.
"""

from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any, Protocol

import anyio

from brigade_mcp.client.stream import EventStream, FellSilent
from brigade_mcp.wire import api, features, polling
from brigade_mcp.wire.api import Endpoint, Q, R
from brigade_mcp.wire.errors import BrigadeError, Unavailable
from brigade_mcp.wire.messages import StreamEvent
from brigade_mcp.wire.model import Empty, Model

# How long a first event may be overdue before the relay is asked something else, and how long
# the stream then has left.
SUSPECT_AFTER_SECONDS = 3.0
LAST_CHANCE_SECONDS = 1.5
RETRY_STREAMS_AFTER_SECONDS = 600.0

# A link that dies also leaves a stream silent, but seldom twice with no heartbeat in between.
_SILENCES_THAT_MEAN_BUFFERING = 2


class Relay(Protocol):
    """What following needs of `RelayClient`."""

    async def call(
        self, endpoint: Endpoint[Q, R], request: Q, *, attempts: int = ..., wait: float = ...
    ) -> R: ...

    def new_stream(self) -> EventStream: ...

    async def open_stream(
        self, stream: EventStream, endpoint: Endpoint[Q, Any], request: Q
    ) -> None: ...


class _Yielded:
    """The mail that the reader has been given, so that a change of transport repeats none."""

    def __init__(self) -> None:
        self.ids: set[str] = set()
        self._has_begun = False

    def add(self, event: StreamEvent) -> StreamEvent:
        """Record the event, and return it as the next one of a single unbroken stream."""
        if self._has_begun and event.waiting is not None:
            event.gone = sorted(self.ids.difference(event.waiting))
            event.waiting = None
        self._has_begun = True
        self.ids.difference_update(event.gone)
        event.messages = [mail for mail in event.messages if mail.message_id not in self.ids]
        self.ids.update(mail.message_id for mail in event.messages)
        return event


class Follower:
    """Chooses between streams and polls for one client, and remembers what it has learned."""

    def __init__(self, relay: Relay) -> None:
        self.is_polling = False
        self._relay = relay
        self._retry_streams_at = 0.0
        self._silences = 0

    async def follow(
        self, endpoint: Endpoint[Q, StreamEvent], request: Q
    ) -> AsyncGenerator[StreamEvent]:
        yielded = _Yielded()
        while True:
            async with aclosing(self._polls(endpoint, request, yielded.ids)) as events:
                async for event in events:
                    yield yielded.add(event)
            async with aclosing(self._relay.new_stream()) as stream:
                first = await self._first_event(stream, endpoint, request)
                if first is None:
                    self._start_polling()
                    continue
                self.is_polling = False
                yield yielded.add(first)
                while True:
                    yield yielded.add(await self._next_event(stream))

    def _start_polling(self) -> None:
        self.is_polling = True
        self._silences = 0
        self._retry_streams_at = anyio.current_time() + RETRY_STREAMS_AFTER_SECONDS

    async def _polls(
        self, endpoint: Endpoint[Any, StreamEvent], request: Model, known: set[str]
    ) -> AsyncGenerator[StreamEvent]:
        """Events by long polls, until it is time to try a stream."""
        cursor = None
        while anyio.current_time() < self._retry_streams_at:
            wait = polling.LONGEST_WAIT_SECONDS
            if endpoint is api.CHANGES:
                poll = polling.Poll(cursor=cursor)
                polled = await self._relay.call(polling.POLL_CHANGES, poll, attempts=1, wait=wait)
            else:
                poll = polling.SessionPoll(**request.model_dump(), cursor=cursor, known=list(known))
                polled = await self._relay.call(polling.POLL, poll, attempts=1, wait=wait)
            cursor = polled.cursor
            yield polled.event

    async def _first_event(
        self, stream: EventStream, endpoint: Endpoint[Q, StreamEvent], request: Q
    ) -> StreamEvent | None:
        """Open the stream. None means that it is held back, and that the relay offers polls."""
        offered: list[str] = []

        async def cancel_if_held_back(opening: anyio.CancelScope) -> None:
            offered.extend(await self._features_once_held_back(stream))
            opening.cancel()

        failure = None
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(cancel_if_held_back, tasks.cancel_scope)
            try:
                await self._relay.open_stream(stream, endpoint, request)
                return await stream.next_event()
            except BrigadeError as error:
                # Raised in here, it would reach the caller inside an exception group.
                failure = error
            finally:
                tasks.cancel_scope.cancel()
        if failure:
            raise failure
        if features.LONG_POLL not in offered:
            raise Unavailable(
                "The relay answers, but its event stream does not arrive: a proxy seems to buffer "
                "it. Ask your admin to upgrade the relay, which adds long polls, or to turn "
                "buffering off."
            )
        return None

    async def _features_once_held_back(self, stream: EventStream) -> list[str]:
        """Return the relay's features, once it has answered while the stream stood still."""
        while True:
            received = stream.bytes_received
            await anyio.sleep(SUSPECT_AFTER_SECONDS)
            if stream.bytes_received > received:
                continue
            try:
                me = await self._relay.call(api.ME, Empty(), attempts=1)
            except BrigadeError:
                continue
            # With no polls to fall back on, a relay that is merely slow deserves more time.
            has_polls = features.LONG_POLL in me.features
            await anyio.sleep(LAST_CHANCE_SECONDS if has_polls else 2 * SUSPECT_AFTER_SECONDS)
            if stream.bytes_received == received:
                return me.features

    async def _next_event(self, stream: EventStream) -> StreamEvent:
        """A backlog can fill a proxy's buffer, so that only a later event is held back."""
        try:
            event = await stream.next_event()
        except FellSilent:
            self._silences += 1
            if stream.is_mid_event or self._silences >= _SILENCES_THAT_MEAN_BUFFERING:
                with suppress(BrigadeError):
                    me = await self._relay.call(api.ME, Empty(), attempts=1)
                    if features.LONG_POLL in me.features:
                        self._start_polling()
            raise
        if not event.model_fields_set:
            self._silences = 0
        return event
