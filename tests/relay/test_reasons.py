"""A sender can see why mail has not arrived, or why no answer comes."""

import typing

from brigade_mcp.wire import api, reasons
from brigade_mcp.wire.messages import Obstacle, why_no_answer_soon
from brigade_mcp.wire.sessions import Blocked
from tests.support.rules import DirectTeam


def test_a_blocked_session_says_why_in_the_roster_in_receipts_and_in_history(direct):
    seen = set()
    for code in [*typing.get_args(Blocked), "a_code_from_the_future"]:
        bobs = direct.session(direct.bob, blocked=code)
        sent = direct.send(direct.alice, bobs)
        roster = direct.call(api.ROSTER, direct.alice).sessions
        (words,) = [each.blocked for each in roster if each.session_id == bobs]
        assert sent.recipients[0].blocked == direct.recipient(direct.alice, sent).blocked == words
        assert f"bob's session is {words}" in why_no_answer_soon(sent.recipients)
        assert direct.recipient(direct.alice, sent, later=1000).blocked is None
        seen.add(words)
    assert len(seen - {None}) == 5


def test_a_waiting_asker_is_told_at_once_each_time_that_its_recipient_cannot_answer(start):
    # With no heartbeat, only a wake-up can bring the news.
    team = start(heartbeat_seconds=3600, lease_seconds=10800)
    with team.a.stream() as events:
        next(events)
        asked = team.a.send(team.b, kind="question")["message_id"]

        def next_update():
            (update,) = next(event for event in events if "updates" in event)["updates"]
            assert update["message_id"] == asked
            return update["recipients"][0]

        team.b.report(blocked="approval")
        assert next_update()["blocked"] == "waiting for its user's approval"
        team.b.report(blocked="quota")
        assert next_update()["blocked"] == "out of quota"
        team.b.leave()
        assert next_update()["state"] == "offline"
        team.b.api("PUT", "/v1/inbound", policy="hold")
        assert next_update()["status"] == "held"


def test_an_answered_question_has_no_updates(direct):
    alices = direct.session(direct.alice)
    bobs = direct.session(direct.bob, blocked="approval")
    asked = direct.send(direct.alice, bobs, from_session_id=alices, kind="question")
    direct.send(direct.alice, bobs, from_session_id=alices)
    assert [each.message_id for each in direct.updates(direct.alice, alices)] == [asked.message_id]
    direct.send(direct.bob, None, from_session_id=bobs, reply_to=asked.message_id)
    assert direct.updates(direct.alice, alices) == []


def test_waiting_mail_stays_accepted_and_in_the_inbox_with_its_obstacle_as_the_reason(direct):
    bobs = direct.session(direct.bob)
    sent = direct.send(direct.alice, bobs, body="waits")
    seen = set()
    for obstacle in [*typing.get_args(Obstacle), "a_code_from_the_future"]:
        direct.ack(direct.bob, bobs, sent, status="waiting", obstacle=obstacle)
        recipient = direct.recipient(direct.alice, sent)
        assert recipient.status == "accepted"
        seen.add(recipient.reason)
    assert len(seen - {None}) == 6
    assert direct.bodies(direct.bob, bobs) == ["waits"]
    direct.ack(direct.bob, bobs, sent)
    assert direct.recipient(direct.alice, sent).reason is None


def test_the_users_hold_and_the_hosts_refusal_read_differently_and_name_no_host(direct):
    bobs = direct.session(direct.bob)
    sent = direct.send(direct.alice, bobs)

    def told():
        recipient = direct.recipient(direct.alice, sent)
        assert recipient.status == "held"
        return f"{recipient.reason} {why_no_answer_soon([recipient])}"

    for obstacle in (None, "unconfirmed", "host_setting"):
        direct.ack(direct.bob, bobs, sent, status="held", obstacle=obstacle)
        assert "coding agent" in told()
        assert "review" not in told()
    direct.call(api.INBOUND, direct.bob, policy="hold")
    assert "review" in told()
    assert "coding agent" not in told()


def test_mail_to_a_send_only_bot_is_refused_until_it_has_a_token_that_reads(direct):
    bot = direct.add_bot("ci", send_only=True)
    from_bot = direct.send(bot, "@alice")
    for address in ("@ci", "ci/terminal", from_bot.message_id):
        (recipient,) = direct.send(direct.alice, address).recipients
        assert (recipient.status, recipient.reason) == ("refused", reasons.SEND_ONLY)
    direct.add_bot("ci")
    assert direct.send(direct.alice, "@ci").recipients[0].status == "accepted"


def test_an_admin_sees_counts_and_stuck_mail_but_no_text(direct):
    carol = direct.add("carol")
    direct.call(api.INBOUND, carol, policy="hold")
    bobs = direct.session(direct.bob, name="private", status="private")
    text = {"body": "private", "summary": "private"}
    direct.send(direct.alice, bobs, **text)
    direct.ack(direct.bob, bobs, direct.send(direct.alice, bobs, later=-500))
    held = direct.send(direct.bob, "@carol", **text, later=-400)
    unread = direct.send(direct.bob, "@alice", **text, later=-300)
    other_team = DirectTeam(direct.store, "other")
    other_team.send(other_team.alice, "@alice", later=-300)

    activity = direct.call(api.ACTIVITY, direct.alice)
    counts = [(each.member, each.sent, each.received) for each in activity.members]
    assert counts == [("alice", 2, 1), ("bob", 2, 2), ("carol", 0, 1)]
    assert [(each.message_id, each.to_member, each.reason) for each in activity.stuck] == [
        (held.message_id, "carol", reasons.HELD),
        (unread.message_id, "alice", reasons.NO_SESSION),
    ]
    assert "private" not in str(activity)
    recent = direct.call(api.ACTIVITY, direct.alice, since_seconds=200)
    assert [each.sent for each in recent.members] == [1, 0, 0]


def test_stuck_mail_beyond_the_oldest_hundred_is_counted(store):
    team = DirectTeam(store, session_sends_per_minute=200)
    team.add("bob")
    for _ in range(103):
        team.send(team.alice, "@bob", later=-100)
    activity = team.call(api.ACTIVITY, team.alice)
    assert (len(activity.stuck), activity.stuck_left_out) == (100, 3)
