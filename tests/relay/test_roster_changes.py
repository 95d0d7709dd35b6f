"""A roster's changes are merged into few ticks, and sent as differences."""

import asyncio
import random

import pytest

from brigade_mcp.client.roster_copy import RosterCopy
from brigade_mcp.relay.hub import Hub
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import roster_changes, sessions, topics
from brigade_mcp.relay.services.roster_changes import Rosters
from brigade_mcp.wire import api, features
from brigade_mcp.wire.sessions import RosterCursor, RosterQuery


def ask(direct, rosters, cursor=None, caller=None):
    rosters.expire(direct.id)
    return direct.write(rosters.changes, caller or direct.alice, RosterCursor(cursor=cursor))


def test_only_the_sessions_that_changed_are_sent(direct):
    rosters = Rosters()
    ids = [direct.session(direct.bob) for _ in range(6)]
    first = ask(direct, rosters)
    assert (first.is_whole, len(first.sessions)) == (True, 6)
    direct.session(direct.bob, ids[0])
    direct.session(direct.bob, ids[1], status="first")
    direct.session(direct.bob, ids[1], status="second")
    direct.call(api.DEPART, direct.bob, session_id=ids[2], epoch=1)
    changes = ask(direct, rosters, first.cursor)
    assert [(each.session_id, each.status) for each in changes.sessions] == [(ids[1], "second")]
    assert (changes.gone, changes.is_whole) == ([ids[2]], False)


def test_another_node_goes_on_from_a_roster_that_it_has_seen_and_else_sends_all(direct):
    direct.session(direct.bob)
    cursor = ask(direct, Rosters()).cursor
    assert not ask(direct, Rosters(), cursor).is_whole
    direct.session(direct.bob)
    for unknown in (cursor, "nonsense", "."):
        changes = ask(direct, Rosters(), unknown)
        assert (changes.is_whole, len(changes.sessions)) == (True, 2)


def test_all_who_follow_a_team_share_one_reading_but_not_their_controls(direct, monkeypatch):
    monkeypatch.setattr(roster_changes, "_SHARED_SECONDS", 3600)
    direct.session(direct.bob, status="bob's words")
    direct.call(api.MUTE, direct.alice, member="bob")
    rosters = Rosters()
    assert ask(direct, rosters, caller=direct.bob).sessions[0].status == "bob's words"
    monkeypatch.delattr(sessions, "listings")
    (row,) = direct.write(rosters.changes, direct.alice, RosterCursor()).sessions
    assert (row.hidden, row.status) == (True, None)


class DirectClient:
    """Calls the rules as alice. An old relay lacks both the feature and its route."""

    def __init__(self, direct, is_old):
        self._direct = direct
        self._is_old = is_old
        self._rosters = Rosters()

    async def call(self, endpoint, request):
        direct = self._direct
        if endpoint is api.ROSTER_CHANGES:
            assert not self._is_old
            return await asyncio.to_thread(ask, direct, self._rosters, request.cursor)
        reply = await asyncio.to_thread(direct.call, endpoint, direct.alice)
        if endpoint is api.ME and self._is_old:
            reply.features.remove(features.ROSTER_CHANGES)
        return reply


@pytest.mark.parametrize("is_old", [False, True], ids=["new relay", "old relay"])
def test_a_copy_always_equals_the_roster(direct, is_old):
    chance = random.Random(1)
    client = DirectClient(direct, is_old)
    copy = RosterCopy()
    asyncio.run(copy.connect(client))
    online = []
    for _ in range(30):
        step = chance.random()
        if step < 0.3 or not online:
            online.append(direct.session(direct.bob))
        elif step < 0.7:
            direct.session(direct.bob, chance.choice(online), busy=chance.random() < 0.5)
        elif step < 0.85:
            direct.call(api.DEPART, direct.bob, session_id=online.pop(0), epoch=1)
        else:
            direct.call(api.MUTE, direct.alice, member="bob", muted=chance.random() < 0.5)
        before = copy.sessions
        changed = asyncio.run(copy.update(client))
        roster = direct.write(sessions.roster, direct.alice, RosterQuery())
        now = {each.session_id: each for each in roster.sessions}
        assert copy.sessions == now
        differing = {key for key in before | now if before.get(key) != now.get(key)}
        assert {each.session_id for each in changed} == differing


def test_a_burst_of_changes_rings_once_at_its_start_and_once_after_it(direct):
    async def burst():
        node = Node(direct.store, direct.limits)
        topic = topics.roster(direct.id)
        bell = node.hub.subscribe(topic)
        rings = 0
        for _ in range(100):
            direct.store.on_wake({topic})
            # Nothing suspends here, so the pause cannot end in the middle of the burst.
            rings += bell._rung
            bell._rung = False
        return rings, await bell.wait(30)

    assert asyncio.run(burst()) == (1, True)


def test_one_teams_crowd_of_streams_does_not_keep_anothers_waiting():
    async def wake_both():
        hub = Hub()
        crowd = [hub.subscribe("crowd", team_id="large") for _ in range(300)]
        few = [hub.subscribe("few", team_id="small") for _ in range(20)]
        hub.wake(["crowd", "few"])
        while not all(bell._rung for bell in few):
            await asyncio.sleep(0)
        rung_meanwhile = sum(bell._rung for bell in crowd)
        assert await crowd[-1].wait(30)
        return rung_meanwhile

    assert asyncio.run(wake_both()) < 50
