"""Streams that wake together share one read. None of them must be able to tell."""

import asyncio
import gc
import weakref

import pytest

from brigade_mcp.relay.http.feed import Position, Subscription
from brigade_mcp.relay.hub import Hub
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import streams
from brigade_mcp.relay.services.sending import Draft
from brigade_mcp.relay.store.lookup import Memory
from brigade_mcp.relay.store.shared_reads import MOST_TOGETHER, SharedReads
from brigade_mcp.wire import api, features
from brigade_mcp.wire.errors import Conflict, Unauthenticated, Unavailable
from brigade_mcp.wire.ids import new_key
from brigade_mcp.wire.messages import Send
from brigade_mcp.wire.sessions import AsSession
from tests.support.rules import DirectTeam
from tests.support.team import UNLIMITED

READERS = 6


class Room:
    """Members who each have a session, with the ticket for its stream."""

    def __init__(self, store):
        self.team = DirectTeam(store, **UNLIMITED, unread_posts=2, event_bytes=2000)
        self.node = Node(store, self.team.limits)
        self.callers = [self.team.add(f"member{number}") for number in range(READERS)]
        self.sessions = [self.team.session(caller, shows=features.SHOWN) for caller in self.callers]
        self.tickets = [self.open_stream(number) for number in range(READERS)]

    def open_stream(self, number, shows=features.SHOWN):
        session = AsSession(session_id=self.sessions[number], epoch=1, shows=shows)
        return self.team.write(streams.open_stream, self.callers[number], session)

    def send(self, to, body):
        self.team.send(self.team.alice, to, body=body)

    def look(self, tickets):
        """Have these streams look at once. Return each one's event, or its error."""

        async def look(ticket, bell):
            subscription = Subscription(self.node, ticket, receive=None)
            subscription.bell = bell
            bell.take_status()
            return (await subscription.look(Position())).event

        async def together():
            hub = Hub()
            bells = [hub.subscribe(*ticket.topics) for ticket in tickets]
            hub.wake([ticket.session_id for ticket in tickets])
            return await asyncio.gather(*map(look, tickets, bells), return_exceptions=True)

        return asyncio.run(together())


@pytest.fixture
def room(store):
    return Room(store)


@pytest.fixture
def statements(store, monkeypatch):
    """For each reading transaction from now on, the number of its statements."""
    counts = []
    read = store.read

    def counting(job):
        def run(tx):
            counts.append(0)
            # `all_of` may be made of `all`, so it is replaced by what it stands for.
            query = tx.all

            def counted(sql, *values):
                counts[-1] += 1
                return query(sql, *values)

            tx.all = counted
            tx.all_of = lambda queries: [counted(sql, *values) for sql, values in queries]
            return job(tx)

        return read(run)

    monkeypatch.setattr(store, "read", counting)
    return counts


def bodies(event):
    return [mail.body for mail in event.messages]


def test_each_stream_gets_what_it_would_have_got_alone(room):
    room.tickets[5] = room.open_stream(5, shows=None)
    for number in range(3):
        room.send("#general", f"post {number}")
    room.send("@member0,@member1", "group")
    room.send("@member2", "x" * 1500)
    room.send("@member2", "y" * 1500)
    room.send("@all", "all")

    events = room.look(room.tickets)
    assert events == [room.look([ticket])[0] for ticket in room.tickets]
    assert bodies(events[0]) == ["post 1", "post 2", "group", "all"]
    assert events[0].messages[0].skipped == 1
    assert events[0].messages[2].group == ["alice", "member0", "member1"]
    assert bodies(events[2]) == ["post 1", "post 2"]
    assert bodies(events[3]) == ["post 1", "post 2", "all"]
    assert bodies(events[5]) == ["all"]


def test_many_streams_cost_no_more_statements_than_one(room, statements):
    room.send("#general", "post")
    room.send(",".join(f"@member{number}" for number in range(READERS)), "group")
    room.look(room.tickets[:1])
    events = room.look(room.tickets)
    assert [bodies(event) for event in events] == [["post", "group"]] * READERS
    assert statements == [6, 6]


def test_a_stream_that_must_end_gets_no_mail_and_spoils_nothing_for_the_others(room):
    team = room.team
    room.send("@all", "all")
    team.call(api.REVOKE, team.alice, token_id=room.callers[0].token_id)
    room.open_stream(1)
    team.session(room.callers[2], room.sessions[2], epoch=2)
    team.write(streams.close_stream, room.tickets[3])

    events = room.look(room.tickets)
    assert list(map(type, events[:4])) == [Unauthenticated, Unavailable, Conflict, Unavailable]
    assert [bodies(event) for event in events[4:]] == [["all"], ["all"]]


def answer_with(value):
    def steps(tx):
        yield
        return tx.number("SELECT CAST(? AS INTEGER)", value)

    return steps


def test_a_long_queue_is_read_in_parts_and_survives_a_reader_that_leaves(store, statements):
    async def read_all():
        reads = SharedReads(store)
        waiters = [reads.together("team", answer_with(n)) for n in range(MOST_TOGETHER + 2)]
        waiters[0].cancel()
        return await asyncio.gather(*waiters[1:])

    assert asyncio.run(read_all()) == list(range(1, MOST_TOGETHER + 2))
    assert statements == [MOST_TOGETHER, 2]


def test_a_failure_of_the_database_reaches_every_reader_and_the_next_read_works(store):
    def broken(tx):
        yield
        tx.all("SELECT * FROM no_such_table")

    async def read_twice():
        reads = SharedReads(store)
        first = [reads.together("team", steps) for steps in (answer_with(1), broken)]
        errors = await asyncio.gather(*first, return_exceptions=True)
        return list(map(type, errors)), await reads.together("team", answer_with(2))

    assert asyncio.run(read_twice()) == ([Unavailable, Unavailable], 2)


def test_neither_a_batch_nor_a_shared_read_leaves_its_memory_to_the_collector(room, monkeypatch):
    memories = []
    start = Memory.__init__

    def watched(memory, *arguments):
        memories.append(weakref.ref(memory))
        start(memory, *arguments)

    monkeypatch.setattr(Memory, "__init__", watched)
    request = Send(idempotency_key=new_key(), to="@member0,@member1", body="group")
    gc.disable()
    try:
        room.team.write(Draft(room.team.alice, request).send)
        assert bodies(room.look(room.tickets)[0]) == ["group"]
        # PostgreSQL's threads may still hold their last transactions.
        room.team.store.close()
        assert [memory() for memory in memories] == [None, None]
    finally:
        gc.enable()
