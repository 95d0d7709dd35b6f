"""Sends that share a commit also share their statements. That must change nothing that anyone can see."""

import asyncio
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import psycopg
import pytest

from brigade_mcp.relay.services import access, control, invites, sending, sessions, teams
from brigade_mcp.relay.store.batch import Job, run_jobs
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.relay.store.writes import Write
from brigade_mcp.wire.admin import Join, NewInvite
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.ids import message_id, new_id, new_token
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.messages import Inbound, Mute, Send
from brigade_mcp.wire.sessions import Presence

LIMITS = Limits(
    session_sends_per_minute=9,
    member_sends_per_minute=15,
    backlog_per_sender=4,
    backlog_per_recipient=8,
    automatic_replies=1,
    identical_per_minute=2,
)
META = Write("insert", "meta", ("key", "value"))
STATE = [
    "SELECT seq, from_session_id, address, kind, reply_to, thread_id, body FROM messages",
    "SELECT seq, lane, inbox, sender, stage, status, reason FROM deliveries",
    "SELECT inbox, sender, waiting, turn FROM lanes WHERE waiting > 0 OR turn > 0",
    "SELECT id, window_at, window_sends FROM sessions",
    "SELECT id, window_at, window_sends FROM members",
]


class Undo(Exception):
    pass


@pytest.fixture
def speakers(store):
    """Callers with their sessions: alice has two, bob mutes carol, and carol holds her mail."""

    def enrol(tx, invite):
        invites.join(
            tx, LIMITS, Join(secret=invite.secret, token=(token := new_token()), device="test")
        )
        return access.authenticate(tx, token, LIMITS)

    def set_up(tx):
        alice = enrol(tx, teams.create(tx, LIMITS, "team", "alice"))
        bob, carol = (
            enrol(tx, invites.create(tx, alice, NewInvite(member=name)))
            for name in ("bob", "carol")
        )
        control.mute(tx, bob, Mute(member="carol"))
        control.set_inbound(tx, carol, Inbound(policy="hold"))
        pairs = [(caller, new_id("ses")) for caller in (alice, alice, bob, carol)]
        for caller, session in pairs:
            sessions.report(
                tx, caller, Presence(session_id=session, epoch=1, name="work", delivery="socket")
            )
        return pairs

    return asyncio.run(store.write(set_up))


def random_drafts(seed, speakers):
    chance, sent = random.Random(seed), []
    addresses = [session for _, session in speakers] * 4 + ["@bob", "@all", "nobody"]
    for number in range(70):
        caller, session = chance.choice(speakers)
        if sent and chance.random() < 0.1:  # a retry, or another message under an old key
            caller, request = chance.choice(sent)
            request = request.model_copy(update={"body": chance.choice([request.body, "changed"])})
        else:
            request = Send(
                idempotency_key=str(number),
                from_session_id=session,
                to=chance.choice(addresses),
                body=chance.choice(["same", "same", str(number)]),
                prompted=chance.random() < 0.15,
            )
            if sent and chance.random() < 0.15:
                parent = chance.choice(sent)[1]
                request.reply_to, request.to = (
                    message_id(parent.from_session_id, parent.idempotency_key),
                    None,
                )
        sent.append((caller, request))
        yield sending.Draft(caller, request)


def outcome(store, run):
    """What `run` answers and leaves in the database, which is then put back."""

    def job(tx):
        tx.now = float(int(started))
        raise Undo(run(tx), [sorted(map(repr, map(tuple, tx.all(query)))) for query in STATE])

    started = asyncio.run(store.read(lambda tx: tx.value("SELECT created_at FROM teams")))
    with pytest.raises(Undo) as caught:
        asyncio.run(store.write(job))
    return caught.value.args


def together(drafts, tx):
    jobs = [Job(draft.send, draft.foresee, None) for draft in drafts]
    assert run_jobs(tx, jobs, SystemError)
    return [str(job.error or job.result) for job in jobs]


def one_by_one(drafts, tx):
    answers = []
    for draft in drafts:
        try:
            answers.append(str(draft.send(tx)))
        except BrigadeError as error:
            answers.append(str(error))
        tx.run(
            "DELETE FROM meta WHERE key = ''"
        )  # a direct write, after which everything is read afresh
    return answers


def test_a_batch_of_sends_does_what_the_same_sends_do_one_by_one(store, speakers):
    answers = ""
    for seed in range(25):
        drafts = list(random_drafts(seed, speakers))
        batched = outcome(store, partial(together, drafts))
        assert batched == outcome(store, partial(one_by_one, drafts)), seed
        answers += " ".join(batched[0])
    met = "session_sends member_sends backlog_per_sender backlog_per_recipient automatic_replies identical_per conflict"
    assert [word for word in [*met.split(), "'held'", "'refused'"] if word not in answers] == []


@pytest.mark.parametrize("met_by", ["the commit", "a later job"])
def test_a_deferred_write_that_fails_is_never_reported_as_done(store, met_by):
    def defer(tx):
        tx.defer(META, "half", "")
        tx.defer(META, "half", "")

    async def batch():
        jobs = [defer] if met_by == "the commit" else [defer, lambda tx: tx.all("SELECT 1")]
        return await asyncio.gather(*map(store.write, jobs), return_exceptions=True)

    assert asyncio.run(batch())[0].code == "unavailable"
    assert (
        asyncio.run(store.read(lambda tx: tx.one("SELECT 1 FROM meta WHERE key = 'half'"))) is None
    )


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_a_node_that_freezes_among_its_deferred_writes_does_not_keep_the_others_out(
    store, database
):
    frozen, thawed = threading.Event(), threading.Event()

    class Freezes(psycopg.adapt.Dumper):
        def dump(self, value):
            frozen.set()
            thawed.wait(60)
            return b"late"

    def freeze(tx):
        tx.cursor.connection.adapters.register_dumper(threading.Event, Freezes)
        for number in range(100):
            tx.defer(META, str(number), "")
        tx.defer(META, "last", frozen)

    with closing(open_store(database)) as other, ThreadPoolExecutor() as pool:
        stuck = pool.submit(asyncio.run, store.write(freeze))
        assert frozen.wait(60)
        try:
            asyncio.run(other.write(lambda tx: tx.insert("meta", key="other", value="")))
        finally:
            thawed.set()
        assert stuck.exception().code == "unavailable"
