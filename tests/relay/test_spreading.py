"""A send to many gives out its copies in small transactions, and still keeps the promise."""

import asyncio
import random
import re
from contextlib import closing

import pytest

from brigade_mcp.relay.chores import Chores
from brigade_mcp.relay.services import broadcasts, search_indexing, spreading, spreads
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.sqlite import SqliteStore
from brigade_mcp.wire import api, features
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.ids import new_key
from tests.support.processes import clean_env, wait_for
from tests.support.rules import DirectTeam
from tests.support.team import Relay

PART = 2
LARGE_SENDS = {
    "broadcast": {"to": "@all"},
    "post": {"to": "#general"},
    "pin": {"to": "#general", "pin_seconds": 600},
}


class Crowd(DirectTeam):
    """A team in which each member but alice has one session."""

    def __init__(self, store, size, name="team", **limits):
        super().__init__(store, name, **limits)
        self.members = [self.add(f"m{number}") for number in range(size)]
        self.sessions = [self.session(member, shows=features.SHOWN) for member in self.members]

    def send_whole(self, caller, **fields):
        fields = {"idempotency_key": new_key(), "body": new_key()} | fields
        return self.call(api.SEND, caller, **fields)

    def send_until_stopped(self, **fields):
        """Leave the database as a relay would that was killed after the first part."""
        stored = self.send(self.alice, **fields)
        assert self.write(spreading.give_part, self.limits, self.id, stored.seq)
        return stored

    def finish(self):
        asyncio.run(Chores(self.store, self.limits, {}).finish_spreads())

    def inboxes(self):
        pages = [
            self.call(api.INBOX, member, session_id=session_id, epoch=1, shows=features.SHOWN)
            for member, session_id in zip(self.members, self.sessions, strict=True)
        ]
        return [[mail.body for mail in page.messages] for page in pages]


@pytest.fixture
def crowd(store, monkeypatch):
    monkeypatch.setattr(spreads, "PART_SIZE", PART)
    monkeypatch.setattr(broadcasts, "_RECEIPTS_A_READ", PART)
    return Crowd(store, 5)


@pytest.mark.parametrize("kind", LARGE_SENDS)
def test_no_transaction_gives_out_more_than_a_part(crowd, kind, monkeypatch):
    counts = [0]
    write = crowd.store.write

    async def counting_write(*arguments):
        result = await write(*arguments)
        counts.append(
            await crowd.store.read(lambda tx: tx.number("SELECT count(*) FROM deliveries"))
        )
        return result

    monkeypatch.setattr(crowd.store, "write", counting_write)
    sent = crowd.send_whole(crowd.alice, body="Lunch?", **LARGE_SENDS[kind])
    assert sorted(set(counts)) == [0, 2, 4, 5]
    assert [each.member for each in sent.recipients] == [each.member for each in crowd.members]
    assert crowd.inboxes() == [["Lunch?"]] * 5


@pytest.mark.parametrize("kind", LARGE_SENDS)
def test_a_chore_finishes_what_a_stopped_relay_began(crowd, kind):
    crowd.send_until_stopped(body="Lunch?", **LARGE_SENDS[kind])
    assert crowd.inboxes().count(["Lunch?"]) == PART
    (record,) = crowd.call(api.HISTORY, crowd.alice).messages
    assert (record.status, len(record.recipients)) == ("accepted", PART)
    assert record.recipients_left_out == 5 - PART
    crowd.finish()
    crowd.finish()
    assert crowd.inboxes() == [["Lunch?"]] * 5


@pytest.mark.slow
def test_a_relay_that_starts_finishes_it_unasked(tmp_path, monkeypatch):
    monkeypatch.setattr(spreads, "PART_SIZE", PART)
    database = tmp_path / "relay.db"
    with closing(SqliteStore(database)) as store:
        crowd = Crowd(store, 5)
        crowd.send_until_stopped(to="@all", body="Lunch?")
        with closing(Relay(clean_env(tmp_path / "home"), database=database).start()):
            wait_for(lambda: crowd.inboxes() == [["Lunch?"]] * 5)


@pytest.mark.parametrize("kind", LARGE_SENDS)
def test_a_retry_finishes_it_too_and_names_every_recipient(crowd, kind):
    fields = {"idempotency_key": "once", "body": "Lunch?", **LARGE_SENDS[kind]}
    crowd.send_until_stopped(**fields)
    assert len(crowd.send_whole(crowd.alice, **fields).recipients) == 5
    assert crowd.inboxes() == [["Lunch?"]] * 5


@pytest.mark.parametrize("kind", LARGE_SENDS)
def test_the_senders_next_message_does_not_overtake_it(crowd, kind):
    crowd.send_until_stopped(body="First", **LARGE_SENDS[kind])
    last = crowd.inboxes().index([])
    crowd.send_whole(crowd.alice, to=crowd.sessions[last], body="Second")
    assert crowd.inboxes()[last] == ["First", "Second"]


def test_another_members_mail_does_not_wait_for_it(crowd):
    crowd.send_until_stopped(to="@all")
    last = crowd.inboxes().index([])
    crowd.send_whole(crowd.members[last - 1], to=crowd.sessions[last], body="Mine")
    assert crowd.inboxes()[last] == ["Mine"]


def test_a_post_to_few_waits_for_an_earlier_one_to_many(crowd, monkeypatch):
    crowd.send_until_stopped(to="#general", body="First")
    last = crowd.inboxes().index([])
    monkeypatch.setattr(spreads, "PART_SIZE", 100)
    crowd.send_whole(crowd.members[last - 1], to="#general", body="Second")
    assert crowd.inboxes()[last] == ["First", "Second"]


@pytest.mark.parametrize("kind", LARGE_SENDS)
def test_a_member_who_is_removed_meanwhile_gets_no_copy(crowd, kind):
    crowd.send_until_stopped(**LARGE_SENDS[kind])
    removed = crowd.members[crowd.inboxes().index([])].member
    crowd.call(api.REMOVE, crowd.alice, member=removed)
    crowd.finish()
    (record,) = crowd.call(api.HISTORY, crowd.alice).messages
    reached = {recipient.member for recipient in record.recipients}
    assert reached == {member.member for member in crowd.members} - {removed}


def test_a_pin_that_is_lifted_meanwhile_goes_no_further(crowd):
    crowd.send_until_stopped(**LARGE_SENDS["pin"])
    (record,) = crowd.call(api.HISTORY, crowd.alice).messages
    crowd.call(api.UNPIN, crowd.alice, message_id=record.message_id)
    crowd.finish()
    assert crowd.inboxes() == [[]] * 5


def test_a_session_that_was_offered_the_pin_meanwhile_gets_it_once(crowd):
    crowd.send_until_stopped(**LARGE_SENDS["pin"])
    last = crowd.inboxes().index([])
    member = crowd.members[last]
    session = {"session_id": crowd.sessions[last], "epoch": 1, "shows": features.SHOWN}
    crowd.session(member, repo="shop", **session)
    (pin,) = crowd.call(api.INBOX, member, **session).messages
    crowd.call(api.ACK, member, message_ids=[pin.message_id], **session)
    crowd.finish()
    assert crowd.inboxes()[last] == []


def test_a_broadcast_is_indexed_only_once_it_has_all_its_copies(crowd):
    stored = crowd.send_until_stopped(to="@all", body="Marmalade")
    member = crowd.members[crowd.inboxes().index([])]
    crowd.write(search_indexing.step, crowd.store.text_index, crowd.id, stored.seq)
    crowd.finish()
    assert len(crowd.call(api.SEARCH, member, query="marmalade", unread_bodies=True).matches) == 1


def test_the_rows_that_a_broadcast_reads_do_not_grow_with_earlier_senders(store, monkeypatch):
    monkeypatch.setattr(spreads, "PART_SIZE", 6)
    crowd = Crowd(store, 12)
    rows = []
    read = Batch.all

    def counting_read(tx, *arguments):
        found = read(tx, *arguments)
        rows[-1] += len(found)
        return found

    monkeypatch.setattr(Batch, "all", counting_read)
    for member, session_id in zip(crowd.members, crowd.sessions, strict=True):
        rows.append(0)
        crowd.send_whole(member, from_session_id=session_id, to="@all")
    # Each earlier sender adds their one lane into this sender's inbox, not one for each recipient.
    assert rows[-1] - rows[1] <= 2 * len(rows)


@pytest.mark.parametrize("kind", LARGE_SENDS)
def test_reading_and_acknowledging_cost_the_same_however_many_have_a_copy(tmp_path, kind):
    """The cost is counted in SQLite's own instructions, which show a scan that returns no rows."""

    def instructions(size):
        with closing(SqliteStore(tmp_path / f"{size}.db")) as store:
            crowd = Crowd(store, size, unread_posts=1)
            for _ in range(2):
                sent = crowd.send_whole(crowd.alice, **LARGE_SENDS[kind])
            member = crowd.members[0]
            session = {"session_id": crowd.sessions[0], "epoch": 1, "shows": features.SHOWN}
            steps = []
            for connection in (store._reader, store._writer):
                connection.set_progress_handler(lambda: steps.append(1), 1)
            assert crowd.call(api.INBOX, member, **session).messages
            assert crowd.call(api.ACK, member, message_ids=[sent.message_id], **session).count == 1
            return len(steps)

    assert instructions(30) <= instructions(3) + 20


def _play(crowd, seed):
    """What a seeded run of broadcasts, replies, reading and controls gave, with no ids in it."""
    chance = random.Random(seed)
    crowd.call(api.INBOUND, crowd.members[0], policy="hold")
    crowd.call(api.INBOUND, crowd.members[1], policy="refuse")
    crowd.call(api.MUTE, crowd.members[2], member="m3")
    crowd.add("absent")
    story = []
    for _ in range(40):
        number = chance.randrange(2, 6)
        member = crowd.members[number]
        session = {"session_id": crowd.sessions[number], "epoch": 1}
        if chance.random() < 0.3:
            ids = [mail.message_id for mail in crowd.call(api.INBOX, member, **session).messages]
            status = chance.choice(["delivered", "posted"])
            story.append(crowd.call(api.ACK, member, message_ids=ids, status=status, **session))
            continue
        fields = chance.choice(
            [{}, {}, {}, {}, {"prompted": True}, {"kind": "ping"}, {"for_person": True}]
        )
        to = chance.choice(["@all", "@all", crowd.sessions[number - 1]])
        sender = chance.choice([crowd.sessions[number]] * 5 + [None])
        try:
            sent = crowd.send_whole(member, from_session_id=sender, to=to, **fields)
        except BrigadeError as error:
            story.append(str(error))
            continue
        fates = sorted((each.member, each.status, each.reason) for each in sent.recipients)
        story.append((fates, sent.not_reached))
    lanes = crowd.write(
        lambda tx: tx.all(
            "SELECT m.name, l.waiting, l.turn, l.ring_turns FROM lanes l JOIN sessions s "
            "ON s.id = l.inbox JOIN members m ON m.id = s.member_id WHERE m.team_id = ?",
            crowd.id,
        )
    )
    return story, sorted(lanes)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_a_broadcast_in_parts_has_the_results_of_one_in_a_single_transaction(
    store, monkeypatch, seed
):
    limits = {"backlog_per_sender": 3, "backlog_per_recipient": 6, "automatic_replies": 1}
    at_once = _play(Crowd(store, 6, "one", **limits), seed)
    monkeypatch.setattr(spreads, "PART_SIZE", PART)
    assert _play(Crowd(store, 6, "other", **limits), seed) == at_once
    assert set(re.findall("|".join(limits), str(at_once))) == set(limits)


def test_a_teams_write_does_not_wait_for_another_teams_backlog(tmp_path):
    async def order_of_teams(store):
        order = []
        teams = ["large"] * 200 + ["small"]
        await asyncio.gather(
            *(store.write(lambda _, team=team: order.append(team), team) for team in teams)
        )
        return order

    with closing(SqliteStore(tmp_path / "relay.db")) as store:
        assert asyncio.run(order_of_teams(store)).index("small") == 1
