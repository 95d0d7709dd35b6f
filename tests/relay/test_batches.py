"""Sends that share a commit also share their statements. Nobody must be able to tell."""

import asyncio
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pytest

from brigade_mcp.relay.services import control, meta, sending
from brigade_mcp.relay.store.group_commit import Job, run_jobs
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.relay.store.tables import DeliveryRow
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.ids import message_id
from brigade_mcp.wire.messages import Inbound, Mute, Send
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
    """Callers with their sessions: alice has two, bob mutes carol, and carol holds her mail."""
    team = DirectTeam(store, **LIMITS)
    bob = team.add("bob")
    carol = team.add("carol")
    team.write(control.mute, bob, Mute(member="carol"))
    team.write(control.set_inbound, carol, Inbound(policy="hold"))
    return [(caller, team.session(caller)) for caller in (team.alice, team.alice, bob, carol)]


def random_drafts(seed, speakers):
    chance = random.Random(seed)
    sent = []
    addresses = [session for _, session in speakers] * 4 + ["@bob", "@all", "nobody"]
    for number in range(70):
        caller, session = chance.choice(speakers)
        if sent and chance.random() < 0.1:
            # This is a retry, or another message under an old key.
            caller, request = chance.choice(sent)
            request = request.model_copy(update={"body": chance.choice([request.body, "changed"])})
        else:
            request = Send(
                idempotency_key=str(number),
                from_session_id=session,
                to=chance.choice(addresses),
                body=chance.choice(["same", "same", str(number)]),
                prompted=chance.random() < 0.15,
                for_person=chance.random() < 0.05,
            )
            if sent and chance.random() < 0.15:
                _, parent = chance.choice(sent)
                request.reply_to = message_id(parent.from_session_id, parent.idempotency_key)
                request.to = None
        sent.append((caller, request))
        yield sending.Draft(caller, request)


def outcome(store, run):
    """What `run` answers and leaves in the database, which is then put back."""
    started = asyncio.run(store.read(lambda tx: tx.value("SELECT created_at FROM teams")))

    def job(tx):
        tx.now = started
        answers = run(tx)
        raise Undo(answers, [sorted(map(repr, tx.all(query))) for query in STATE])

    with pytest.raises(Undo) as caught:
        asyncio.run(store.write(job))
    return caught.value.args


def together(drafts, tx):
    jobs = [Job(draft.send, draft.prefetch, None) for draft in drafts]
    assert run_jobs(tx, jobs, SystemError)
    return [str(job.error or job.result) for job in jobs]


def one_by_one(drafts, tx):
    answers = []
    for draft in drafts:
        try:
            answers.append(str(draft.send(tx)))
        except BrigadeError as error:
            answers.append(str(error))
        # After a direct write, everything is read afresh.
        tx.run("DELETE FROM meta WHERE key = ''")
    return answers


def test_a_batch_of_sends_does_what_the_same_sends_do_one_by_one(store, speakers):
    answers = ""
    for seed in range(25):
        drafts = list(random_drafts(seed, speakers))
        batched = outcome(store, partial(together, drafts))
        assert batched == outcome(store, partial(one_by_one, drafts)), seed
        answers += " ".join(batched[0])
    every_outcome = [*LIMITS, "conflict", "'held'", "'refused'"]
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
