"""Sending, reading and acknowledging."""

from concurrent.futures import ThreadPoolExecutor

from brigade_mcp.wire.address import Invite
from tests.support.checks import refused
from tests.support.processes import wait_for


def test_mail_stays_until_it_is_acknowledged_and_arrives_unchanged(team):
    body = "nul \x00, separator \u2028, emoji 🙂, '; DROP TABLE messages; -- %s ?\r\n"
    sent = team.a.send(
        team.b, body, summary="nul \x00 too", from_member="forged", from_the_future=[1]
    )
    assert sent["status"] == "accepted"
    assert sent["recipients"][0]["state"] == "idle"
    for _ in range(2):
        (mail,) = team.b.inbox()
        assert mail["body"] == body
        assert mail["summary"] == "nul \x00 too"
        assert mail["from_member"] == "alice"
    with team.b.stream() as events:
        assert next(events)["messages"][0]["body"] == body
    assert [team.b.ack(mail["message_id"])["count"] for _ in range(2)] == [1, 0]
    assert team.b.inbox() == []


def test_a_key_sends_once_however_often_and_however_concurrently_it_is_used(team):
    with ThreadPoolExecutor(8) as pool:
        replies = list(
            pool.map(lambda _: team.a.send(team.b, "once", idempotency_key="k"), range(16))
        )
    assert all(reply == replies[0] for reply in replies)
    assert team.b.bodies() == ["once"]
    for change in ({"body": "other"}, {"summary": "other"}, {"wake": False}):
        with refused("conflict"):
            team.a.send(team.b, **{"body": "once", "idempotency_key": "k"} | change)
    team.b.send(team.a, "another sender's key", idempotency_key="k")


def test_a_stream_wakes_only_for_its_own_mail_and_takes_back_what_is_gone(team):
    other = team.b.api.session()
    backlog = [team.a.send(team.b)["message_id"] for _ in range(3)]
    with team.b.stream() as events:
        assert next(events)["waiting"] == backlog
        team.a.send(other)
        team.a.send(team.b, "for this one")
        assert [mail["body"] for mail in next(events)["messages"]] == ["for this one"]
        team.b.api("PUT", "/v1/inbound", policy="hold")
        gone = next(event for event in events if event)["gone"]
        assert len(gone) == 4
        assert set(backlog) < set(gone)


def test_a_large_backlog_streams_whole_and_in_order(start):
    team = start(session_sends_per_minute=200)
    sent = [team.a.send(team.b)["message_id"] for _ in range(130)]
    with team.b.stream() as events:
        assert [mail["message_id"] for _ in range(2) for mail in next(events)["messages"]] == sent


def test_a_status_only_moves_forward(team):
    message = team.a.send(team.b)["message_id"]
    for reported, shown in [
        ("posted", "posted"),
        ("waiting", "posted"),
        ("held", "held"),
        ("delivered", "delivered"),
        ("posted", "delivered"),
    ]:
        team.b.ack(message, status=reported)
        assert team.a.api.status(message) == shown
    reply = team.b.send(None, reply_to=message.upper())
    assert reply["recipients"][0]["session_id"] == team.a.id
    team.b.ack(message)
    assert team.a.api.status(message) == "answered"


def test_a_reply_can_leave_its_parent_unread_until_that_is_acknowledged_as_answered(direct):
    bobs = direct.session(direct.bob)
    sent = direct.send(direct.alice, bobs, body="task")
    direct.send(direct.bob, None, from_session_id=bobs, reply_to=sent.message_id, keep_unread=True)
    assert direct.bodies(direct.bob, bobs) == ["task"]
    direct.ack(direct.bob, bobs, sent, answered=True)
    assert direct.recipient(direct.alice, sent).status == "answered"


def test_history_shows_threads_and_filters_by_member(team):
    carol = team.alice.api.add("carol").session()
    first = team.a.send(team.b)["message_id"]
    aside = team.a.send(carol)["message_id"]
    reply = team.b.send(None, reply_to=first)["message_id"]

    def ids(**query):
        records = team.a.api("GET", "/v1/messages", **query)["messages"]
        return [record["message_id"] for record in records]

    assert ids() == [first, aside, reply]
    assert ids(message_id=reply) == ids(member="BOB") == [first, reply]
    assert ids(limit=1) == [reply]
    assert team.a.api("GET", "/v1/messages", limit=1)["more"]
    assert team.a.api.record(reply)["body"] is None
    team.a.ack(reply)
    assert team.a.api.record(reply)["body"]


def test_a_member_cannot_read_acknowledge_or_send_as_another(team):
    carol = team.alice.api.add("carol", "admin").session()
    message = team.a.send(team.b)["message_id"]
    for method, path, fields in [
        ("GET", f"{team.b.path}/inbox", {"epoch": 1}),
        ("GET", f"{team.b.path}/stream", {"epoch": 1}),
        ("POST", f"{team.b.path}/ack", {"epoch": 1, "message_ids": [message]}),
        ("PUT", team.b.path, {"epoch": 2, "name": "mine"}),
        ("DELETE", team.b.path, {"epoch": 1}),
    ]:
        with refused("unauthorized"):
            carol.api(method, path, **fields)
    with refused("unauthorized"):
        carol.send(team.b, from_session_id=team.a.id)
    with refused("not_found"):
        carol.api.record(message)
    with refused("not_found"):
        carol.send(team.a, reply_to=message)
    assert carol.ack(message)["count"] == 0
    assert carol.api("GET", "/v1/messages")["messages"] == []
    assert len(team.b.inbox()) == 1


def test_one_team_neither_sees_nor_reaches_another(team):
    invite = Invite.parse(team.operator("team", "create", "other", "--admin", "eve")["invite"])
    eve = team.alice.api.join(invite.secret).session()
    team.b.report(repo="shop")
    message = team.a.send(team.b)["message_id"]
    roster = eve.api("GET", "/v1/sessions", include_offline=True)["sessions"]
    assert [each["member"] for each in roster] == ["eve"]
    for to in (team.b.id, "@bob", "bobs", "repo:shop", "@all", message):
        with refused("not_found") as caught:
            eve.send(to)
        assert "alice" not in str(caught.value)
    for method, path in [
        ("GET", f"{team.b.path}/inbox"),
        ("DELETE", "/v1/members/bob"),
        ("DELETE", f"/v1/tokens/{team.b.api('GET', '/v1/me')['token_id']}"),
    ]:
        with refused("not_found"):
            eve.api(method, path)
    for what in ("audit", "members", "tokens", "invites", "activity"):
        assert "bob" not in str(eve.api("GET", f"/v1/{what}"))


def test_accepted_mail_survives_kill_9(team):
    sent = [team.a.send(team.b)["message_id"] for _ in range(20)]
    team.relay.kill()
    team.relay.start()
    assert [mail["message_id"] for mail in team.b.inbox()] == sent


def test_unread_mail_expires_and_its_sender_is_told_without_being_woken(start):
    team = start(retention_seconds=1, backlog_per_sender=1)
    message = team.a.send(team.b)["message_id"]
    (notice,) = wait_for(team.a.inbox)
    assert (notice["kind"], notice["wake"]) == ("notice", False)
    assert message in notice["body"]
    assert team.a.api.status(message) == "expired"
    assert team.b.inbox() == []
    team.a.send(team.b, "there is room again")


def test_an_old_process_can_neither_close_nor_drain_its_successor(team):
    message = team.a.send(team.b)["message_id"]
    with team.b.stream() as events:
        next(events)
        team.b.report(epoch=2)
        assert list(events)[-1]["error"]["code"] == "conflict"
    for action in (team.b.leave, team.b.inbox, team.b.report, lambda: team.b.ack(message)):
        with refused("conflict"):
            action()
    (recipient,) = team.a.api.record(message)["recipients"]
    assert (recipient["state"], recipient["status"]) == ("idle", "accepted")


def test_a_silent_session_goes_offline_when_its_lease_ends(start):
    team = start(lease_seconds=1)
    wait_for(lambda: team.a.api("GET", "/v1/sessions")["sessions"] == [])
    assert team.b.report()["session"]["state"] == "idle"
