"""What a batch costs on PostgreSQL while it holds its team's lock: round trips, and rows read."""

import asyncio
from contextlib import closing

import pytest

from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import access, control, rules
from brigade_mcp.relay.store import postgres as postgres_store
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.relay.store.tables import TOKENS
from brigade_mcp.wire import api
from brigade_mcp.wire.ids import new_key
from brigade_mcp.wire.messages import Ack, Mute, Send
from tests.support.distance import DistantDatabase
from tests.support.processes import wait_for
from tests.support.rules import DirectTeam
from tests.support.team import UNLIMITED

MEMBERS = 6
ROUNDS_OF_HISTORY = 100
GROUP = "@member{next},@member{after}"

# The rows and index entries that this connection has lately read of the two tables of mail.
ROWS_READ = """
SELECT sum(pg_stat_get_xact_tuples_returned(oid))::int FROM pg_class
WHERE oid IN ('messages'::regclass, 'deliveries'::regclass) OR oid IN (
    SELECT indexrelid FROM pg_index WHERE indrelid IN ('messages'::regclass, 'deliveries'::regclass)
)
"""

# An address, and the round trips of a batch. Two of them are for the lock and for the commit.
# {id} is the session of the next member in a ring, {next} their number, and {after} the next's.
ROUND_TRIPS = {
    "{id}": 3,
    "work{next}": 4,
    "repo:repo{next}": 4,
    "@member{next}": 5,
    "@member{next}/repo{next}": 5,
    "member{next}@example.com": 5,
    "@member{next},member{after}@example.com": 5,
    "@away{next}": 6,
    "@away{next}/repo{next}": 6,
}


class Ring:
    """Members who each have a session, and as many who have none."""

    def __init__(self, store, proxy):
        self.proxy = proxy
        self.team = DirectTeam(store, **UNLIMITED, lease_seconds=3600)
        self.callers = []
        self.sessions = []
        for number in range(MEMBERS):
            name = f"member{number}"
            caller = self.team.add(name)
            self.team.add(f"away{number}")
            self.team.call(api.ALIAS, caller, member=name, alias=f"{name}@example.com")
            self.callers.append(caller)
            session = self.team.session(caller, name=f"work{number}", repo=f"repo{number}")
            self.sessions.append(session)

    def batch(self, endpoint, requests):
        """Make one request as each member, all at once. Return the round trips and the replies."""

        async def together():
            calls = [
                rules.run(self.team.store, endpoint, caller, request)
                for caller, request in zip(self.callers, requests, strict=True)
            ]
            return await asyncio.gather(*calls)

        before = self.proxy.round_trips
        replies = asyncio.run(together())
        return self.proxy.round_trips - before, replies

    def send_each(self, fields):
        sends = [
            Send(idempotency_key=new_key(), body=new_key(), from_session_id=session, **each)
            for session, each in zip(self.sessions, fields, strict=True)
        ]
        round_trips, receipts = self.batch(api.SEND, sends)
        assert {copy.status for sent in receipts for copy in sent.recipients} == {"accepted"}
        return round_trips, [sent.message_id for sent in receipts]

    def acknowledge_each(self, message_ids):
        """Return the round trips."""
        acks = [
            Ack(session_id=session, epoch=1, message_ids=[message_id])
            for session, message_id in zip(self.sessions, message_ids, strict=True)
        ]
        round_trips, replies = self.batch(api.ACK, acks)
        assert [reply.count for reply in replies] == [1] * MEMBERS
        return round_trips

    def send_round(self, address):
        """Return the round trips, and the id of a message that each member has received."""
        fields = []
        for number in range(MEMBERS):
            following = (number + 1) % MEMBERS
            after = (number + 2) % MEMBERS
            to = address.format(id=self.sessions[following], next=following, after=after)
            fields.append({"to": to})
        round_trips, message_ids = self.send_each(fields)
        return round_trips, [message_ids[-1], *message_ids[:-1]]


@pytest.fixture(scope="module")
def ring(postgres):
    with (
        closing(DistantDatabase(postgres.new_schema())) as proxy,
        closing(open_store(proxy.url)) as store,
    ):
        store._pool.wait()
        yield Ring(store, proxy)


@pytest.mark.parametrize(("address", "expected"), ROUND_TRIPS.items())
def test_the_sends_of_a_batch_share_their_round_trips(ring, address, expected):
    assert ring.send_round(address)[0] == expected


@pytest.mark.parametrize(
    ("address", "reply_all", "expected"), [("{id}", False, 4), (GROUP, True, 5)]
)
def test_so_do_replies(ring, address, reply_all, expected):
    _, received = ring.send_round(address)
    replies = [{"reply_to": message_id, "reply_all": reply_all} for message_id in received]
    assert ring.send_each(replies)[0] == expected


def test_so_do_receipts(ring):
    _, received = ring.send_round("{id}")
    assert ring.acknowledge_each(received) == 3


def is_at_rest(store):
    """A read ends its transaction after it has answered, and the pool may still be growing."""
    pool = store._pool.get_stats()
    return pool["pool_available"] == pool["pool_size"]


def test_so_does_the_record_of_each_tokens_use_once_a_minute(ring, monkeypatch):
    store = ring.team.store
    node = Node(store, ring.team.limits)
    tokens = [
        ring.team.call(api.NEW_TOKEN, ring.team.alice, name=f"bot{number}").token
        for number in range(MEMBERS)
    ]

    async def identify_all():
        return await asyncio.gather(*map(node.identify, tokens))

    first = asyncio.run(identify_all())
    monkeypatch.setattr(access, "MINUTE", 0)
    wait_for(lambda: is_at_rest(store))
    before = ring.proxy.round_trips
    second = asyncio.run(identify_all())
    assert ring.proxy.round_trips - before == 3
    for earlier, caller in zip(first, second, strict=True):
        stored = ring.team.write(TOKENS.only, "WHERE id = ?", caller.token_id)
        assert stored.last_used_at == caller.last_used_at > earlier.last_used_at


def test_mutes_cost_a_batch_one_more(ring):
    for caller in ring.callers:
        ring.team.write(control.mute, caller, Mute(member="alice"))
    try:
        assert ring.send_round("{id}")[0] == ROUND_TRIPS["{id}"] + 1
    finally:
        for caller in ring.callers:
            ring.team.write(control.mute, caller, Mute(member="alice", muted=False))


def test_no_lookup_reads_through_the_teams_history(ring, monkeypatch):
    """The tables have no statistics yet, which is when the planner guesses worst."""
    for _ in range(ROUNDS_OF_HISTORY):
        ring.send_round(GROUP)
    run_jobs = postgres_store.run_jobs
    rows_read = []

    def counting_rows(batch, jobs, fatal):
        # The batch itself would send its deferred writes first. Only its reads count here.
        connection = batch._tx._cursor.connection
        (before,) = connection.execute(ROWS_READ).fetchone()
        is_done = run_jobs(batch, jobs, fatal)
        (after,) = connection.execute(ROWS_READ).fetchone()
        rows_read.append(after - before)
        return is_done

    monkeypatch.setattr(postgres_store, "run_jobs", counting_rows)
    for address in ROUND_TRIPS:
        ring.send_round(address)
    for reply_all in (False, True):
        _, received = ring.send_round(GROUP)
        ring.send_each([{"reply_to": each, "reply_all": reply_all} for each in received])
    _, received = ring.send_round(GROUP)
    ring.acknowledge_each(received)
    assert 0 < max(rows_read) < ROUNDS_OF_HISTORY * MEMBERS / 2
