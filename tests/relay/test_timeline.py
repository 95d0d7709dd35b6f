"""Counting a team's messages period by period, and member by member."""

import time

import pytest

from brigade_mcp.wire import api
from brigade_mcp.wire.activity import TIMELINE
from brigade_mcp.wire.errors import Unauthorized
from tests.support.rules import DirectTeam

HOUR = 3600


def counts(team, **query):
    periods = team.call(TIMELINE, team.alice, **query).periods
    return [(period.messages, period.questions, period.posts) for period in periods]


def test_each_message_counts_once_in_its_period_and_by_its_kind(direct):
    direct.add("carol")
    start = int(time.time()) + HOUR // 2
    direct.send(direct.alice, "@bob")
    direct.send(direct.alice, "@bob,@carol", later=HOUR)
    direct.send(direct.bob, "@alice", kind="question", later=HOUR)
    direct.send(direct.bob, "#general", later=3 * HOUR)
    direct.send(direct.bob, "#general", pin_seconds=60, later=3 * HOUR)
    direct.send(direct.alice, "@bob", later=4 * HOUR)

    assert counts(direct, start=start, periods=3) == [(1, 1, 0), (0, 0, 0), (0, 0, 2)]


def test_with_no_start_the_last_period_is_the_present(direct):
    before = time.time()
    periods = direct.call(TIMELINE, direct.alice).periods
    assert len(periods) == 24
    assert before - HOUR < periods[-1].start <= time.time()


def test_only_an_admin_counts_and_only_their_own_team(direct):
    other = DirectTeam(direct.store, "other")
    other.send(other.add("carol"), "@alice")
    assert sum(map(sum, counts(other))) == 1
    assert sum(map(sum, counts(direct))) == 0
    with pytest.raises(Unauthorized):
        direct.call(TIMELINE, direct.bob)


def test_members_counts_go_by_time_even_after_the_clock_has_stepped_back(direct):
    direct.send(direct.alice, "@bob", later=-3 * HOUR)
    direct.send(direct.alice, "@bob")
    direct.send(direct.alice, "@bob", later=-3 * HOUR)
    direct.send(direct.bob, "@alice")
    direct.send(direct.bob, "@alice")

    members = direct.call(api.ACTIVITY, direct.alice, since_seconds=HOUR).members
    tallies = [(each.member, each.sent, each.received) for each in members]
    assert tallies == [("alice", 1, 2), ("bob", 2, 1)]
