"""Following one session's stream, and sharing its mail between a loop and waiting questions."""

import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import aclosing, contextmanager
from typing import TypeVar

import anyio

from brigade_mcp.client.connection import reload_token
from brigade_mcp.client.receipts import Receipts
from brigade_mcp.client.relay import RelayClient, backoff
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import (
    BrigadeError,
    NotFound,
    RateLimited,
    Unauthenticated,
    Unavailable,
)
from brigade_mcp.wire.messages import Mail, Sent, StreamEvent

log = logging.getLogger("brigade_mcp")

T = TypeVar("T")

# A stream that lasted this long starts the backoff afresh.
_STEADY_SECONDS = 2
# A proxy may answer `not_found` while the relay behind it restarts.
_PASSING_FAILURES = (Unavailable, RateLimited, NotFound)


class Receiver:
    """Mirrors a session's unacknowledged mail for as long as `run` runs.

    Reading takes nothing out. A message leaves only when it is acknowledged, so one that a
    cancelled question or a broken loop was about to get is still there for the next reader.
    """

    def __init__(self, client: RelayClient, receipts: Receipts, *, attended: bool) -> None:
        self.receipts = receipts
        self.is_connected = False
        self._client = client
        self._attended = attended
        self._has_connected = False
        self._mail: dict[str, Mail] = {}
        # Each question that someone waits on maps to the relay's latest word on it, if any.
        self._questions: dict[str, Sent | None] = {}
        self._failure: BrigadeError | None = None
        self._changed = anyio.Event()

    async def run(self, before_connecting: Callable[[], Awaitable[None]] | None = None) -> None:
        """Follow the stream, and reconnect, until a failure comes that waiting will not mend.

        `wait_for` raises that failure. `before_connecting` is a listener's check-in. Without one,
        nothing has reached the relay yet, so a first connection that fails is not tried again.
        """
        try:
            await self._follow(before_connecting)
        except BrigadeError as error:
            self._failure = error
            self.notify()

    async def _follow(self, before_connecting: Callable[[], Awaitable[None]] | None) -> None:
        waits = backoff()
        while True:
            credentials = self._client.credentials
            started = anyio.current_time()
            try:
                if before_connecting:
                    await before_connecting()
                await self._read_stream()
            except Unauthenticated:
                if not await reload_token(self._client, credentials):
                    raise
            except _PASSING_FAILURES as error:
                if not self._has_connected and before_connecting is None:
                    raise
                if self.is_connected:
                    log.warning("%s Reconnecting.", error.message)
                self.is_connected = False
                # Mail may be held or passed on in the meantime. The next stream repeats the rest.
                self._mail.clear()
                if anyio.current_time() > started + _STEADY_SECONDS:
                    waits = backoff()
                await anyio.sleep(next(waits))

    async def _read_stream(self) -> None:
        async with aclosing(self._client.events(api.STREAM, self.receipts.session)) as events:
            async for event in events:
                self._apply(event)

    def _apply(self, event: StreamEvent) -> None:
        self.is_connected = True
        self._has_connected = True
        if event.waiting is not None:
            waiting = set(event.waiting)
            self._mail = {key: mail for key, mail in self._mail.items() if key in waiting}
        for message_id in event.gone:
            self._mail.pop(message_id, None)
        for mail in event.messages:
            if self._attended or not mail.for_person:
                self._mail[mail.message_id] = mail
        for update in event.updates:
            if update.message_id in self._questions:
                self._questions[update.message_id] = update
        self.notify()

    def notify(self) -> None:
        """Have everyone who waits look again."""
        self._changed.set()
        self._changed = anyio.Event()

    async def wait_for(self, find: Callable[[], T | None]) -> T:
        """Call `find` after each change, until it finds something."""
        while True:
            if self._failure:
                raise self._failure.with_traceback(None)
            found = find()
            if found:
                return found
            await self._changed.wait()

    def unread(self) -> Iterator[Mail]:
        """The mail that nobody has dealt with, oldest first."""
        for message_id in [key for key in self._mail if self.receipts.is_done(key)]:
            del self._mail[message_id]
        return iter(self._mail.values())

    @contextmanager
    def expecting_reply(self, question_id: str) -> Iterator[None]:
        """Reserve the replies to a question for whoever asks it. Late ones are ordinary mail."""
        self._questions[question_id] = None
        try:
            yield
        finally:
            self._questions.pop(question_id, None)
            self.notify()

    def is_reserved(self, mail: Mail) -> bool:
        return mail.reply_to in self._questions

    def news_of(self, question_id: str) -> Mail | Sent | None:
        """A question's reply, else the relay's word that it cannot be answered now."""
        for mail in self.unread():
            # A ping to one's own terminal is its own reply.
            if question_id in (mail.reply_to, mail.message_id):
                return mail
        return self._questions.get(question_id)
