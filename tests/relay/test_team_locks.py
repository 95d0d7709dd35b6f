"""On PostgreSQL, writes are ordered for each team and not for the whole relay."""

import asyncio
from contextlib import closing

import psycopg
import pytest

from brigade_mcp.relay.chores import Chores
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import meta
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.wire import api
from brigade_mcp.wire.admin import Join
from brigade_mcp.wire.ids import new_token
from brigade_mcp.wire.messages import Inbound, Send
from tests.support.rules import DirectTeam

pytestmark = pytest.mark.parametrize("database", ["postgres"], indirect=True)

WAITING_FOR_A_LOCK = (
    "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
)


def test_a_write_that_is_stuck_in_one_team_delays_no_other_team(direct, database):
    other = DirectTeam(direct.store, "other")
    invite = other.call(api.INVITE, other.alice, member="bob")
    node = Node(direct.store, direct.limits)

    def stick(tx):
        # With no time limit, this write lasts until the test lets it go.
        tx.run("SET LOCAL lock_timeout = 0")
        tx.all("SELECT pg_advisory_xact_lock(1)")

    async def scenario(blocker):
        stuck = asyncio.ensure_future(direct.store.write(stick, direct.id))
        try:
            while not await direct.store.read(lambda tx: tx.exists(WAITING_FOR_A_LOCK)):
                await asyncio.sleep(0.01)
            behind = asyncio.ensure_future(
                node.call(api.INBOUND, direct.bob, Inbound(policy="hold"))
            )
            sweep = asyncio.ensure_future(Chores(direct.store, direct.limits, {}).sweep())

            await node.join(Join(secret=invite.secret, token=new_token(), device="test"))
            await node.call(api.SEND, other.alice, Send(idempotency_key="1", to="@bob", body="1"))
            await direct.store.write(lambda tx: meta.put(tx, "probed_at", "now"))
            with closing(open_store(database)) as second_node:
                send = Send(idempotency_key="2", to="@bob", body="2")
                await Node(second_node, direct.limits).call(api.SEND, other.alice, send)
            assert not stuck.done()
            assert not behind.done()
        finally:
            blocker.execute("SELECT pg_advisory_unlock(1)")
        await asyncio.gather(stuck, behind, sweep)

    with psycopg.connect(database, autocommit=True) as blocker:
        blocker.execute("SELECT pg_advisory_lock(1)")
        asyncio.run(asyncio.wait_for(scenario(blocker), 120))


def test_no_wake_up_is_skipped_when_teams_commit_side_by_side(store, database):
    expected = {f"{team}:{number}" for team in range(8) for number in range(25)}
    heard = []

    async def write_in_turn(team):
        for number in range(25):
            await store.write(lambda tx, topic=f"{team}:{number}": tx.wake(topic), str(team))

    async def until(condition):
        while not condition():
            await asyncio.sleep(0.01)

    async def scenario(listener):
        listener.on_wake = lambda topics: heard.extend(topics or [None])
        listening = asyncio.create_task(listener.listen())
        await until(lambda: heard)
        await asyncio.gather(*map(write_in_turn, range(8)))
        await until(lambda: expected <= set(heard))
        listening.cancel()

    with closing(open_store(database)) as listener:
        asyncio.run(asyncio.wait_for(scenario(listener), 120))
    assert len(heard) == len(expected) + 1


def test_messages_are_numbered_after_those_that_an_older_node_stored(direct):
    direct.send(direct.alice, "@bob", body="first")
    for table in ("messages", "deliveries"):
        direct.write(lambda tx, table=table: tx.run(f"UPDATE {table} SET seq = 500"))
    direct.send(direct.alice, "@bob", body="second")
    assert direct.bodies(direct.bob, direct.session(direct.bob)) == ["first", "second"]
