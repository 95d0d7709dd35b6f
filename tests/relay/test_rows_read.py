"""On PostgreSQL, no everyday rule reads through the relay's history.

Tables have no statistics after a move or a restore, and that is when the planner guesses worst.
"""

from contextlib import closing

import pytest

from brigade_mcp.relay.services import inbox, search_indexing, sessions, spreading
from brigade_mcp.relay.services.sending import Draft
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.wire import api, features
from brigade_mcp.wire.ids import new_key
from brigade_mcp.wire.messages import Ack, Send
from brigade_mcp.wire.sessions import Presence
from tests.support.rules import DirectTeam
from tests.support.team import UNLIMITED

pytestmark = pytest.mark.slow

HISTORY = 20_000
MEMBERS = 100

# The rows and index entries that this connection has lately read, of every table.
ROWS_READ = """
SELECT sum(pg_stat_get_xact_tuples_returned(oid))::int FROM pg_class
WHERE relnamespace = current_schema()::regnamespace
"""
# These repeat the relay's first message, and its copy as a settled one.
MORE_MESSAGES = f"""
INSERT INTO messages (
    id, from_session_id, from_member_id, from_name, address, kind, wake, created_at, fingerprint,
    echo, body
)
SELECT 'msg_' || n, from_session_id, from_member_id, from_name, address, kind, wake, created_at, n,
    n, body
FROM messages, generate_series(1, {HISTORY}) n
"""
MORE_COPIES = """
INSERT INTO deliveries (seq, lane, inbox, member_id, sender, movable, status, created_at)
SELECT m.seq, lane, inbox, member_id, sender, 0, 'delivered', m.created_at
FROM deliveries d, messages m WHERE m.seq <> d.seq
"""


@pytest.fixture(scope="module", params=["without_statistics", "with_statistics"])
def team(postgres, request):
    """Each member has missed a post, and has so many unread that the next one withdraws another."""
    with closing(open_store(postgres.new_schema())) as store:
        team = DirectTeam(store, **UNLIMITED, lease_seconds=3600)
        for table in ("messages", "deliveries", "sessions", "members"):
            team.write(Batch.run, f"ALTER TABLE {table} SET (autovacuum_enabled = false)")
        for number in range(MEMBERS):
            team.bob = team.add(f"member{number}")
            team.bobs = team.session(team.bob, shows=features.SHOWN)
        team.send(team.alice, team.bobs)
        team.write(Batch.run, MORE_MESSAGES)
        team.write(Batch.run, MORE_COPIES)
        for _ in range(team.limits.unread_posts + 1):
            team.call(
                api.SEND, team.alice, idempotency_key=new_key(), to="#general", body=new_key()
            )
        if request.param == "with_statistics":
            team.write(Batch.run, "ANALYZE messages, deliveries, sessions, members")
        yield team


def give_one_part_of_a_post(tx, team):
    request = Send(idempotency_key=new_key(), to="#general", body=new_key())
    spread = Draft(team.alice, request).send(tx)
    assert spreading.give_part(tx, team.limits, team.id, spread.seq)


def prompt(tx, team):
    fields = {"name": "work", "delivery": "socket", "shows": features.SHOWN, "prompted": True}
    sessions.report(tx, team.bob, Presence(session_id=team.bobs, epoch=1, **fields))


def read_and_acknowledge(tx, team):
    waiting = inbox.waiting(tx, [team.bobs], shows=-1)
    page = inbox.page(tx, [team.bobs], list(waiting.values()), max_bytes=10**6)
    ids = [mail.message_id for mail in page]
    ack = Ack(session_id=team.bobs, epoch=1, shows=features.SHOWN, message_ids=ids)
    assert inbox.acknowledge(tx, team.bob, ack).count == len(waiting) > 0


def find_what_to_index(tx, team):
    behind = search_indexing.senders_behind(tx, team.id, through=2 * HISTORY)
    assert [sender.id for sender in behind] == [team.alice.member_id]


@pytest.mark.parametrize(
    "rule", [give_one_part_of_a_post, prompt, read_and_acknowledge, find_what_to_index]
)
def test_a_rule_and_its_writes_read_few_rows(team, rule):
    def rows_read(tx):
        before = tx.number(ROWS_READ)
        rule(tx, team)
        return tx.number(ROWS_READ) - before

    assert 0 < team.write(rows_read) < HISTORY / 10
