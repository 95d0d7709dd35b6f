"""On SQLite a batch starts from what the last one knew. That must never be out of date."""

import asyncio
from contextlib import closing

import pytest

from brigade_mcp.relay.store import batch
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import RateLimited, Unauthenticated
from tests.support.rules import DirectTeam


@pytest.fixture
def database(tmp_path):
    return tmp_path / "relay.db"


@pytest.fixture
def team(store):
    team = DirectTeam(store, member_sends_per_minute=3, backlog_per_sender=2)
    team.bob = team.add("bob")
    team.bobs = team.session(team.bob)
    team.alices = team.session(team.alice)
    return team


def reads_the_token(team):
    """Whether bob's next send has to look his token up."""
    statements = []
    team.store._writer.set_trace_callback(statements.append)
    team.send(team.bob, team.alices)
    return any("FROM tokens" in statement for statement in statements)


def test_a_second_send_does_not_read_its_sender_again(team):
    assert [reads_the_token(team), reads_the_token(team)] == [True, False]


def test_only_so_much_is_kept(team, monkeypatch):
    monkeypatch.setattr(batch, "_MOST_KEPT", 2)
    assert [reads_the_token(team), reads_the_token(team)] == [True, True]


def test_a_revocation_counts_at_once(team):
    team.send(team.bob, team.alices)
    team.call(api.REVOKE, team.alice, token_id=team.bob.token_id)
    with pytest.raises(Unauthenticated):
        team.send(team.bob, team.alices)


def test_so_does_one_by_another_program(team, database):
    team.send(team.bob, team.alices)
    with closing(open_store(str(database))) as operators:
        asyncio.run(operators.write(lambda tx: tx.run("UPDATE tokens SET revoked_at = 1")))
    with pytest.raises(Unauthenticated):
        team.send(team.bob, team.alices)


def test_what_was_rolled_back_is_not_counted(team):
    def count_sends_and_fail(tx):
        tx.set_member_window(team.bob.member_id, (tx.now, 3))
        raise ZeroDivisionError

    team.send(team.bob, team.alices)
    with pytest.raises(ZeroDivisionError):
        team.write(count_sends_and_fail)
    assert team.send(team.bob, team.alices).status == "accepted"


def test_the_limits_stay_exact_from_batch_to_batch(team):
    first = team.send(team.bob, team.alices)
    second = team.send(team.bob, team.alices)
    with pytest.raises(RateLimited, match="backlog_per_sender"):
        team.send(team.bob, team.alices)
    assert [team.ack(team.alice, team.alices, sent) for sent in (first, second)] == [1, 1]
    team.send(team.bob, team.alices)
    with pytest.raises(RateLimited, match="member_sends_per_minute"):
        team.send(team.bob, team.alices)


def test_a_session_was_last_active_when_it_sent_and_not_when_a_later_batch_runs(team):
    team.send(team.bob, team.alices, from_session_id=team.bobs)
    kept = team.write(lambda tx: tx.active_at(tx.party(team.bobs)), later=30)
    assert kept == team.write(
        lambda tx: tx.value("SELECT active_at FROM sessions WHERE id = ?", team.bobs)
    )
