"""Sends that share a commit also share their statements. Nobody must be able to tell."""

import asyncio
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from brigade_mcp.relay.services import control, meta, receipts, rules, sending
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.group_commit import Job, run_jobs
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.relay.store.tables import DeliveryRow
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.ids import message_id
from brigade_mcp.wire.messages import Ack, Inbound, Mute, Send
from tests.support.rules import DirectTeam

LIMITS = {
    "session_sends_per_minute": 9,
    "member_sends_per_minute": 15,
    "backlog_per_sender": 4,
    "backlog_per_recipient": 8,
    "automatic_replies": 1,
    "identical_per_minute": 2,
}
# PostgreSQL does not take numbers back at a rollback, so messages are compared by their places.
PLACE = "(SELECT count(*) FROM messages earlier WHERE earlier.seq < t.seq)"
STATE = [
    f"SELECT {PLACE}, from_session_id, address, kind, reply_to, thread_id, body FROM messages t",
    f"SELECT {PLACE}, lane, inbox, sender, stage, status, reason FROM deliveries t",
    "SELECT inbox, sender, waiting, turn FROM lanes WHERE waiting > 0 OR turn > 0",
    "SELECT id, window_at, window_sends FROM sessions",
    "SELECT id, window_at, window_sends FROM members",
]
MISCOUNTED_LANES = (
    "SELECT * FROM lanes l WHERE waiting <> (SELECT count(*) FROM deliveries d "
    "WHERE d.lane = l.inbox AND d.sender = l.sender AND d.stage IS NOT NULL)"
)
# After a direct write, everything is read afresh.
NO_CHANGE = "DELETE FROM meta WHERE key = ''"
ADDRESSES = [
    *("@alice", "@bob", "@dave", "@erin", "@all", "nobody", "work1", "bob/work2"),
    *("@alice/cart", "@erin/shop", "repo:shop", "repo:attic", "d@example.com"),
    *("@bob,@dave", "@alice,carol,d@example.com", "@erin,@alice/shop"),
]
DELIVERY = DeliveryRow(
    seq=1,
    lane="lane",
    inbox="inbox",
    member_id="member",
    sender="sender",
    movable=0,
    repo=None,
    stage="ready",
    status="accepted",
    reason=None,
    created_at=0.0,
    settled_at=None,
)


class Undo(Exception):
    """Carries a job's results out of the transaction that it rolls back."""


@pytest.fixture
def speakers(store):
    """Callers with their sessions.

    Alice has two, bob mutes carol, and carol holds her mail. Dave has an alias, a session that is
    online and one whose lease has run out with mail in it. Erin has none.
    """
    team = DirectTeam(store, **LIMITS)
    alice = team.alice
    bob, carol, dave, erin = map(team.add, ("bob", "carol", "dave", "erin"))
    team.write(control.mute, bob, Mute(member="carol"))
    team.write(control.set_inbound, carol, Inbound(policy="hold"))
    team.call(api.ALIAS, dave, member="dave", alias="d@example.com")
    team.session(dave, repo="attic", later=-600)
    team.send(erin, "@dave", later=-600)
    places = [(alice, "shop"), (alice, "cart"), (bob, "shop"), (carol, "cart"), (dave, "shop")]
    return [
        (caller, team.session(caller, name=f"work{number}", repo=repo, later=-10))
        for number, (caller, repo) in enumerate(places)
    ]


def random_send(chance, key, session, addresses, earlier):
    request = Send(
        idempotency_key=key,
        from_session_id=session,
        to=chance.choice(addresses),
        body=chance.choice(["same", "same", key]),
        prompted=chance.random() < 0.15,
        for_person=chance.random() < 0.05,
    )
    if earlier and chance.random() < 0.3:
        request.reply_to = chance.choice(earlier[-8:])
        request.reply_all = chance.random() < 0.4
        request.to = chance.choice([None, None, None, request.to])
    return request


def random_requests(seed, speakers):
    """Sends, replies and receipts, each with its endpoint and caller."""
    chance = random.Random(seed)
    sent = []
    message_ids = []
    addresses = [session for _, session in speakers] * 3 + ADDRESSES
    for number in range(110):
        caller, session = chance.choice(speakers)
        if sent and chance.random() < 0.25:
            ack = Ack(
                session_id=session,
                epoch=1,
                # Some are of messages that are yet to be sent, if this session sends them.
                message_ids=[*message_ids[-6:], message_id(session, str(number + 1))],
                status=chance.choice(["delivered", "delivered", "posted", "waiting"]),
            )
            yield api.ACK, caller, ack
            continue
        if sent and chance.random() < 0.1:
            # This is a retry, or another message under an old key.
            caller, request = chance.choice(sent)
            request = request.model_copy(update={"body": chance.choice([request.body, "changed"])})
        else:
            request = random_send(chance, str(number), session, addresses, message_ids)
        sent.append((caller, request))
        message_ids.append(message_id(request.from_session_id, request.idempotency_key))
        yield api.SEND, caller, request


class Recorder:
    """Takes a store's place, to get the job that a request would give it."""

    def write(self, work, team_id, prefetch=None):
        return Job(work, prefetch, None)


def job_of(endpoint, caller, request):
    if endpoint is api.SEND:
        draft = sending.Draft(caller, request)
        return Job(draft.send, draft.prefetch, None)
    return rules.run(Recorder(), endpoint, caller, request)


def jobs_of(requests):
    return [job_of(*request) for request in requests]


def outcome(store, run):
    """What `run` answers and leaves in the database, which is then put back."""
    started = asyncio.run(store.read(lambda tx: tx.value("SELECT max(created_at) FROM members")))

    def job(tx):
        tx.now = started
        answers = run(tx)
        raise Undo(answers, [sorted(map(repr, tx.all(query))) for query in STATE])

    with pytest.raises(Undo) as caught:
        asyncio.run(store.write(job))
    return caught.value.args


def run_all(tx, jobs):
    """A job that fails after it has written keeps its writes here, as it does in `one_by_one`."""
    while not run_jobs(tx, jobs, SystemError):
        failed = next(job for job in jobs if job.failed_after_writing)
        jobs = jobs[jobs.index(failed) + 1 :]


def together(requests, size, tx):
    """Each batch starts with nothing in memory, and reads ahead what the last one wrote."""
    jobs = jobs_of(requests)
    for start in range(0, len(jobs), size):
        run_all(tx, jobs[start : start + size])
        tx.run(NO_CHANGE)
    return [str(job.error or job.result) for job in jobs]


def each_from_the_last(requests, size, tx):
    """Each batch starts from what the last one knew, as on SQLite."""
    jobs = jobs_of(requests)
    # The outer batch is rolled back only if it has written.
    tx.run(NO_CHANGE)
    batch = None
    for start in range(0, len(jobs), size):
        batch = Batch(tx._tx, size, after=batch)
        batch.now = tx.now
        run_all(batch, jobs[start : start + size])
        batch.close()
    return [str(job.error or job.result) for job in jobs]


def one_by_one(requests, tx):
    answers = []
    for (_, caller, _), job in zip(requests, jobs_of(requests), strict=True):
        stored_before = tx.number("SELECT count(*) FROM messages")
        try:
            answer = job.work(tx)
        except BrigadeError as error:
            answer = error
        answers.append(str(answer))
        tx.run(NO_CHANGE)
        if tx.number("SELECT count(*) FROM messages") > stored_before:
            stored = receipts.recipients_of(tx, caller, answer.message_id)
            assert sorted(map(str, answer.recipients)) == sorted(map(str, stored))
    assert tx.all(MISCOUNTED_LANES) == []
    return answers


@pytest.mark.slow
def test_a_batch_of_sends_and_receipts_does_what_they_do_one_by_one(store, speakers):
    answers = ""
    for seed in range(12):
        requests = list(random_requests(seed, speakers))
        expected = outcome(store, partial(one_by_one, requests))
        for size in (7, len(requests)):
            assert outcome(store, partial(together, requests, size)) == expected, (seed, size)
        assert outcome(store, partial(each_from_the_last, requests, 3)) == expected, seed
        answers += " ".join([*expected[0], *expected[1][1]])
    every_outcome = [*LIMITS, "conflict", "'held'", "'refused'", "'answered'", "'delivered'"]
    assert [word for word in every_outcome if word not in answers] == []


@pytest.mark.parametrize("met_by", ["the commit", "a later job"])
def test_a_deferred_write_that_fails_is_never_reported_as_done(store, met_by):
    def defer_twice(tx):
        tx.add_delivery(DELIVERY)
        tx.add_delivery(DELIVERY)

    jobs = [defer_twice]
    if met_by == "a later job":
        jobs.append(lambda tx: tx.all("SELECT 1"))

    async def batch():
        return await asyncio.gather(*map(store.write, jobs), return_exceptions=True)

    assert asyncio.run(batch())[0].code == "unavailable"
    assert not asyncio.run(store.read(lambda tx: tx.exists("SELECT 1 FROM deliveries")))


@pytest.mark.slow
@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_a_node_that_freezes_among_its_deferred_writes_does_not_keep_the_others_out(database):
    frozen = threading.Event()
    thawed = threading.Event()

    class Freezing(bytes):
        def hex(self):
            frozen.set()
            thawed.wait(60)
            return super().hex()

    def freeze(tx):
        for seq in range(100):
            tx.add_delivery(DELIVERY._replace(seq=seq))
        tx.add_delivery(DELIVERY._replace(seq=100, reason=Freezing(b"late")))

    with (
        closing(open_store(database)) as store,
        closing(open_store(database)) as other,
        ThreadPoolExecutor() as pool,
    ):
        stuck = pool.submit(asyncio.run, store.write(freeze))
        assert frozen.wait(60)
        try:
            asyncio.run(other.write(partial(meta.put, key="other", value="")))
        finally:
            thawed.set()
        assert stuck.exception().code == "unavailable"
