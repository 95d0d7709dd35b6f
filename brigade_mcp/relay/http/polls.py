"""Long polls. Each waits like a stream, and replies with the first event that has news.

A cursor is two words with a dot between them. The first is the digest of the overview. The second
is the digest of the open questions, or for /v1/changes a mark from `ChangeMarks`.
"""

import asyncio
import secrets
from dataclasses import dataclass, field

from brigade_mcp.relay.http.feed import Position, Subscription
from brigade_mcp.relay.hub import Bell, Hub
from brigade_mcp.relay.services.streams import Ticket
from brigade_mcp.wire.messages import StreamEvent
from brigade_mcp.wire.polling import LONGEST_WAIT_SECONDS, Poll, Polled, SessionPoll

_COUNTER_LIFE_SECONDS = 2 * LONGEST_WAIT_SECONDS
_FOREIGN_MARK_WAIT_SECONDS = 2


@dataclass
class _Counter:
    bell: Bell
    name: str = field(default_factory=lambda: secrets.token_hex(4))
    changes: int = 0
    expiry: asyncio.TimerHandle | None = None
    # A bell can have only one sleeper.
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class ChangeMarks:
    """Counts each polling member's ticks, so that one that falls between two polls is not missed.

    Mail needs nothing of the kind, since the database says what is waiting.
    """

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._counters: dict[str, _Counter] = {}

    async def current(self, ticket: Ticket) -> str:
        """The counter's name and its count, with a hyphen between them."""
        member_id = ticket.caller.member_id
        counter = self._counters.get(member_id)
        if counter is None:
            counter = _Counter(self._hub.subscribe(*ticket.topics, team_id=ticket.caller.team_id))
            self._counters[member_id] = counter
        if counter.expiry:
            counter.expiry.cancel()
        loop = asyncio.get_running_loop()
        counter.expiry = loop.call_later(_COUNTER_LIFE_SECONDS, self._forget, member_id)
        async with counter.lock:
            if await counter.bell.wait(0):
                counter.changes += 1
        return f"{counter.name}-{counter.changes}"

    def _forget(self, member_id: str) -> None:
        self._hub.unsubscribe(self._counters.pop(member_id).bell)


async def poll_session(subscription: Subscription, request: SessionPoll) -> Polled:
    """Wait for mail that the client does not hold, or for other news."""
    loop = asyncio.get_running_loop()
    deadline = loop.time() + _longest_wait(subscription, request)
    position = None
    if request.cursor:
        overview, _, updates = request.cursor.partition(".")
        position = Position(frozenset(request.known), overview, updates)
    while True:
        event, position, _ = await subscription.look(position)
        if _has_news(event) or subscription.bell.closed or loop.time() >= deadline:
            return Polled(event=event, cursor=f"{position.overview}.{position.updates}")
        await subscription.wait(deadline - loop.time())


async def poll_changes(subscription: Subscription, request: Poll, marks: ChangeMarks) -> Polled:
    """Wait for the roster or the caller's traffic to change."""
    mark = await marks.current(subscription.ticket)
    position = None
    if request.cursor:
        overview, _, last_mark = request.cursor.partition(".")
        position = Position(overview=overview)
        wait = _longest_wait(subscription, request)
        if last_mark == mark:
            await subscription.wait(wait)
        elif last_mark.partition("-")[0] != mark.partition("-")[0]:
            # Another node made that mark, so there may have been a change. To tick at once
            # would make a client spin between two nodes.
            await subscription.wait(min(wait, _FOREIGN_MARK_WAIT_SECONDS))
        mark = await marks.current(subscription.ticket)
    event, position, _ = await subscription.look(position)
    return Polled(event=event, cursor=f"{position.overview}.{mark}")


def _longest_wait(subscription: Subscription, request: Poll) -> float:
    return min(request.wait_seconds, subscription.node.limits.heartbeat)


def _has_news(event: StreamEvent) -> bool:
    return bool(event.messages or event.gone or event.overview or event.updates)
