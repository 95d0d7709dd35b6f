"""Wake-ups within one node. A wake-up carries nothing: it only tells a stream to look."""

import asyncio
from collections import Counter, OrderedDict
from collections.abc import Iterable

from brigade_mcp.relay.services.topics import SESSION_MAIL, STATUS, TEAM_WIDE

# Each stream that wakes reads the database. Hundreds in one turn of the event loop would keep every
# other request waiting, so a team's streams beyond the first few take turns with whatever is ready.
_BELLS_AT_ONCE = 8
# Streams share the read of new mail. Any other read is a stream's own, and counts for more.
_COST_A_TURN = 4
_COST_OF_OWN_READ = 2

# A crowd's reads, and the acknowledgements that follow them, would still leave the relay no idle
# moment. So there is a pause between its turns, and a longer one while reads on PostgreSQL pile up.
_CROWD = 64
_PAUSE_SECONDS = 0.002
_READS_AT_ONCE = 2
_LONG_PAUSE_SECONDS = 0.008


class Bell:
    """What one stream sleeps on. It is as small as it can be, since a node holds thousands."""

    __slots__ = (
        "_has_own_news",
        "_rung",
        "_sleeper",
        "_status_is_stale",
        "closed",
        "has_company",
        "team_id",
        "topics",
    )

    def __init__(self, topics: tuple[str, ...], team_id: str = "") -> None:
        self.team_id = team_id
        self.topics = topics
        self.closed = False
        # Whether other sessions got mail at its last wake-up, and so will be reading too.
        self.has_company = False
        self._rung = False
        self._status_is_stale = True
        self._has_own_news = True
        self._sleeper: asyncio.Future[None] | None = None

    def ring(self, topic: str = "") -> None:
        self._rung = True
        if topic.startswith(STATUS):
            self._status_is_stale = True
        if not topic.startswith(TEAM_WIDE):
            self._has_own_news = True
        self._rouse()

    def close(self, _: object = None) -> None:
        self.closed = True
        self.ring()

    def take_status(self) -> bool:
        """Whether the overview or the open questions may have changed since the last call.

        Plain mail changes neither, so a stream need not read them on a message's way.
        """
        stale = self._status_is_stale
        self._status_is_stale = False
        return stale

    def take_own_news(self) -> bool:
        """Whether it has rung for more than the team-wide topics since the last call."""
        has_news = self._has_own_news
        self._has_own_news = False
        return has_news

    async def wait(self, seconds: float) -> bool:
        """Whether it has rung since the last wait. Any number of rings count as one."""
        if not self._rung:
            loop = asyncio.get_running_loop()
            self._sleeper = loop.create_future()
            timer = loop.call_later(seconds, self._rouse)
            try:
                await self._sleeper
            finally:
                timer.cancel()
        rung = self._rung
        self._rung = False
        if not rung:
            # A wake-up may have been lost, so each heartbeat reads everything again.
            self._status_is_stale = True
            self._has_own_news = True
        return rung

    def _rouse(self) -> None:
        if self._sleeper and not self._sleeper.done():
            self._sleeper.set_result(None)


def _cost(topic: str) -> int:
    return 1 if topic.startswith(SESSION_MAIL) else _COST_OF_OWN_READ


class Hub:
    """The bells of one node's streams, by the topics that they follow."""

    def __init__(self) -> None:
        self.closed = False
        self._bells: dict[str, list[Bell]] = {}
        # What is yet to be rung, by team. Each queue is a set that keeps its order.
        self._queues: dict[str, OrderedDict[tuple[Bell, str], None]] = {}
        # How many streams are reading the database now. They count themselves.
        self.reads = 0

    def subscribe(self, *topics: str, team_id: str = "") -> Bell:
        bell = Bell(topics, team_id)
        bell.closed = self.closed
        for topic in topics:
            self._bells.setdefault(topic, []).append(bell)
        return bell

    def unsubscribe(self, bell: Bell) -> None:
        for topic in bell.topics:
            self._bells[topic].remove(bell)
            if not self._bells[topic]:
                del self._bells[topic]

    def followers(self, topic: str) -> int:
        return len(self._bells.get(topic, ()))

    def wake(self, topics: Iterable[str] | None) -> None:
        """Ring the bells that follow these topics. None rings them all."""
        rung: Counter[str] = Counter()
        if topics is None:
            topics = self._bells
        followed = [topic for topic in topics if topic in self._bells]
        has_company = sum(topic.startswith(SESSION_MAIL) for topic in followed) > 1
        for topic in followed:
            for bell in self._bells[topic]:
                bell.has_company = has_company
                rung[bell.team_id] += 1
                if rung[bell.team_id] <= _BELLS_AT_ONCE:
                    bell.ring(topic)
                else:
                    self._queue(bell, topic)

    def _queue(self, bell: Bell, topic: str) -> None:
        if bell.team_id not in self._queues:
            self._queues[bell.team_id] = OrderedDict()
            asyncio.get_running_loop().call_soon(self._ring_queued, bell.team_id)
        self._queues[bell.team_id][bell, topic] = None

    def _ring_queued(self, team_id: str) -> None:
        queue = self._queues[team_id]
        cost = 0
        while queue and cost < _COST_A_TURN:
            (bell, topic), _ = queue.popitem(last=False)
            cost += _cost(topic)
            bell.ring(topic)
        loop = asyncio.get_running_loop()
        if not queue:
            del self._queues[team_id]
        elif len(queue) < _CROWD:
            loop.call_soon(self._ring_queued, team_id)
        else:
            pause = _PAUSE_SECONDS if self.reads < _READS_AT_ONCE else _LONG_PAUSE_SECONDS
            loop.call_later(pause, self._ring_queued, team_id)

    def close(self) -> None:
        self.closed = True
        for bells in self._bells.values():
            for bell in bells:
                bell.close()
