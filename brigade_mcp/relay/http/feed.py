"""What streams and long polls share: waiting for news, and working out the next event."""

import asyncio
import hashlib
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import NamedTuple, Self

from pydantic_core import to_json
from starlette.types import Receive

from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import inbox, overview, questions, streams
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.shared_reads import Steps
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.messages import StreamEvent

# How long a terminal stays online between two polls.
_LINGER_SECONDS = 10

# A reader with this many messages unacknowledged would hold up those that it shared a read with.
_LONG_BACKLOG = 100


class Position(NamedTuple):
    """What a reader has been told: the ids of its mail, and digests of the rest."""

    mail: frozenset[str] = frozenset()
    overview: str = ""
    updates: str = ""


class News(NamedTuple):
    """An event, and where it leaves the reader."""

    event: StreamEvent
    position: Position
    has_more: bool


class Subscription:
    """One open stream or poll. It is a context manager, which gives the ticket back at its end."""

    __slots__ = ("_expires_at", "_linger", "_receive", "_watcher", "bell", "node", "ticket")

    def __init__(self, node: Node, ticket: streams.Ticket, receive: Receive) -> None:
        self.node = node
        self.ticket = ticket
        self._receive = receive
        self._expires_at: float | None = None
        self._linger = 0

    async def __aenter__(self) -> Self:
        self.bell = self.node.hub.subscribe(*self.ticket.topics, team_id=self.ticket.caller.team_id)
        self.node.tickets[self.ticket.holder] = self.ticket
        self._watcher = asyncio.create_task(_until_disconnect(self._receive))
        self._watcher.add_done_callback(self.bell.close)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._watcher.cancel()
        self.node.hub.unsubscribe(self.bell)
        del self.node.tickets[self.ticket.holder]
        # If this fails, the ticket's lease runs out instead.
        with suppress(BrigadeError):
            await self.node.close_stream(self.ticket, linger=self._linger)

    def expect_another(self) -> None:
        """Keep the reader online until its next poll, unless it has already gone."""
        if not self.bell.closed:
            self._linger = _LINGER_SECONDS

    async def wait(self, seconds: float) -> None:
        """Sleep until there may be news, the token expires, or the time is up."""
        if self._expires_at is not None:
            seconds = min(seconds, self._expires_at - time.time())
        await self.bell.wait(max(seconds, 0))

    async def check(self) -> None:
        """Raise if the reader may no longer listen."""
        self._expires_at = await self.node.store.read(lambda tx: streams.check(tx, self.ticket))

    async def look(self, position: Position | None, *, with_status: bool = False) -> News:
        """How things differ from what the reader knows. With no position, it is the first event.

        The overview and the open questions are read only if they may have changed, or if
        `with_status` is set, so that plain mail does not wait for them.
        """
        with_status = self.bell.take_status() or with_status
        read = partial(self._read, before=position, with_status=with_status)
        is_small = not with_status and position is not None and len(position.mail) < _LONG_BACKLOG
        self.node.hub.reads += 1
        try:
            if is_small and self.bell.has_company:
                return await self.node.reads.together(self.ticket.caller.team_id, read)
            return await self.node.reads.alone(read)
        finally:
            self.node.hub.reads -= 1

    def _read(self, tx: Tx, before: Position | None, with_status: bool) -> Steps[News]:
        inboxes = self.ticket.inboxes
        streams.expect_check(tx, self.ticket)
        inbox.expect_waiting(tx, inboxes)
        yield
        self._expires_at = streams.check(tx, self.ticket)
        position = before or Position()
        waiting = inbox.waiting(tx, inboxes, self.ticket.shows)
        unsent = [seq for message_id, seq in waiting.items() if message_id not in position.mail]
        inbox.expect_page(tx, inboxes, unsent, self.node.limits.event_bytes)
        yield
        messages = inbox.page(tx, inboxes, unsent, self.node.limits.event_bytes)
        event = StreamEvent(messages=messages, gone=sorted(position.mail.difference(waiting)))
        if before is None:
            event.waiting = list(waiting)
            event.heartbeat_seconds = self.node.limits.heartbeat

        sent = (mail.message_id for mail in messages)
        position = position._replace(mail=position.mail.intersection(waiting).union(sent))
        if with_status:
            position = self._add_status(tx, event, position)
        return News(event, position, has_more=0 < len(messages) < len(unsent))

    def _add_status(self, tx: Tx, event: StreamEvent, before: Position) -> Position:
        caller = self.ticket.caller
        session_id = self.ticket.session_id
        summary = overview.overview(tx, caller, self.node.headcounts)
        updates = questions.updates(tx, caller, session_id) if session_id else []
        after = before._replace(overview=_digest([summary]), updates=_digest(updates))
        if after.overview != before.overview:
            event.overview = summary
        if after.updates != before.updates:
            event.updates = updates
        return after


def _digest(models: Iterable[object]) -> str:
    return hashlib.blake2b(to_json(models), digest_size=8).hexdigest()


async def _until_disconnect(receive: Receive) -> None:
    # A request with an oversized body ends here too.
    with suppress(BrigadeError):
        while (await receive())["type"] != "http.disconnect":
            pass
