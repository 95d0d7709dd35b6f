"""The rules that need a clock moved."""

from brigade_mcp.relay.services import inbox, leases, retention, sessions
from brigade_mcp.wire import reasons
from brigade_mcp.wire.limits import DAY, HOUR
from brigade_mcp.wire.messages import Ack
from brigade_mcp.wire.sessions import RosterQuery
from tests.support.checks import refused
from tests.support.rules import DirectTeam


def sweep(team, days):
    """Run the retention chores, and return the statuses of what is left."""
    later = days * DAY
    team.write(retention.expire, team.limits, team.id, later=later)
    old, _ = team.write(retention.old_messages, team.limits, 0, later=later)
    if old:
        team.write(retention.forget_messages, team.limits, old[team.id], later=later)
    team.write(retention.forget_sessions, team.limits, team.id, later=later)
    sql = "SELECT status FROM deliveries d JOIN messages m ON m.seq = d.seq WHERE kind = 'message'"
    return team.write(lambda tx: tx.texts(sql))


def test_allowances_return_after_a_minute_and_history_goes_a_retention_after_expiry(store):
    team = DirectTeam(store, session_sends_per_minute=1, identical_per_minute=1)
    team.add("bob")
    team.send(team.alice, "@bob", body="same")
    with refused("rate_limited"):
        team.send(team.alice, "@bob", body="other", later=30)
    team.send(team.alice, "@bob", body="same", later=61)

    assert sweep(team, 29) == ["accepted"] * 2
    assert sweep(team, 31) == ["expired"] * 2
    assert sweep(team, 60) == ["expired"] * 2
    assert sweep(team, 62) == []
    sweep(team, 93)
    assert team.write(lambda tx: tx.value("SELECT count(*) FROM messages")) == 0
    assert team.write(lambda tx: tx.value("SELECT sum(waiting) FROM lanes")) == 0


def test_a_send_while_the_clock_is_a_day_ahead_blocks_nobody_for_more_than_a_minute(store):
    team = DirectTeam(store, session_sends_per_minute=1, identical_per_minute=1)
    team.add("bob")
    team.send(team.alice, "@bob", body="same", later=DAY)
    team.send(team.alice, "@bob", body="same")
    with refused("rate_limited") as caught:
        team.send(team.alice, "@bob")
    assert caught.value.retry_after <= 60


def test_a_session_last_seen_while_the_clock_was_a_day_ahead_goes_offline_within_a_lease(store):
    team = DirectTeam(store)
    bob = team.add("bob")
    team.session(bob, later=DAY)
    assert team.write(leases.teams_ahead_of_the_clock, team.limits) == [team.id]
    team.write(leases.correct_times, team.limits, team.id)
    assert team.write(leases.teams_ahead_of_the_clock, team.limits) == []

    newer = team.session(bob, later=1)
    assert team.send(team.alice, "@bob").recipients[0].session_id == newer
    assert team.write(sessions.roster, bob, RosterQuery(), later=92).sessions == []


def test_the_count_of_automatic_replies_ends_after_a_long_pause(store):
    team = DirectTeam(store, automatic_replies=1)
    bob = team.add("bob")
    alices = team.session(team.alice)
    bobs = team.session(bob)
    team.send(team.alice, bobs, from_session_id=alices)
    team.send(bob, alices, from_session_id=bobs)
    with refused("loop_detected", "a pause of 3600 s"):
        team.send(team.alice, bobs, from_session_id=alices, later=HOUR / 2)

    team.send(team.alice, bobs, from_session_id=alices, later=HOUR)
    team.send(bob, alices, from_session_id=bobs, later=HOUR)
    with refused("loop_detected"):
        team.send(team.alice, bobs, from_session_id=alices, later=HOUR)


def test_mail_that_is_still_accepted_after_a_minute_always_has_a_reason(store):
    team = DirectTeam(store)
    bob = team.add("bob")

    def reason(to, later=61, **fields):
        sent = team.send(team.alice, to, **fields)
        assert team.recipient(team.alice, sent, later=30).reason is None
        recipient = team.recipient(team.alice, sent, later=later)
        assert recipient.status == "accepted"
        return recipient.reason

    def session(**fields):
        return team.session(bob, later=60, **fields)

    assert reason("@bob") == reasons.NO_SESSION
    assert reason("bob/terminal") == reasons.AT_TERMINAL
    assert reason("@bob", for_person=True) == reasons.FOR_PERSON
    assert reason(session()) == reasons.NOT_TAKEN
    assert reason(session(), wake=False) == reasons.NOTE
    assert reason(session(busy=True)) == reasons.BUSY
    assert reason(session(delivery="hooks")) == reasons.NOT_WOKEN
    assert reason(session(delivery="inbox")) == reasons.NOT_PUSHED
    assert reason(session(blocked="quota")) == "that session is out of quota"
    assert reason(session(repo="shop"), later=HOUR) == reasons.OFFLINE
    assert reason("repo:shop", later=HOUR) == reasons.OFFLINE_IN_REPOSITORY


def test_a_sessions_obstacle_is_no_longer_the_reason_once_it_has_gone(store):
    team = DirectTeam(store)
    bob = team.add("bob")
    bobs = team.session(bob)
    sent = team.send(team.alice, bobs)
    waiting = Ack(
        session_id=bobs,
        epoch=1,
        message_ids=[sent.message_id],
        status="waiting",
        obstacle="request_full",
    )
    team.write(inbox.acknowledge, bob, waiting)
    assert "request is full" in team.recipient(team.alice, sent).reason
    assert team.recipient(team.alice, sent, later=HOUR).reason == reasons.OFFLINE
