"""TeamAsk, between real processes."""

import pytest

from tests.support.processes import wait_for
from tests.support.team import bodies, session_id


@pytest.fixture
def pair(team):
    """alice answers through the API; bob asks from an MCP server."""
    return team.alice.api.session(), team.member("bob").host()


def question(session):
    return wait_for(session.inbox)[0]["message_id"]


def test_the_answer_is_the_result_and_is_not_injected_again(pair):
    alice, bob = pair
    call = bob.mcp.start("TeamAsk", to="@alice", body="well?")
    wait_for(lambda: "notifications/progress" in [each["method"] for each in bob.mcp.notifications])
    alice.send(bob.id, "unrelated")
    alice.send(None, "the answer", reply_to=question(alice))
    result = bob.mcp.finish(call)
    assert result["status"] == "answered"
    assert bodies(result) == ["the answer"]
    alice.send(bob.id, "afterwards")
    assert ["unrelated" in bob.take(), "the answer" in bob.take()] == [True, False]


@pytest.mark.parametrize(
    "ending", ["timeout", "cancellation", "cancellation that crosses the result"]
)
def test_a_late_answer_arrives_as_ordinary_mail(pair, ending):
    alice, bob = pair
    seconds = 0.2 if ending == "timeout" else 90
    call = bob.mcp.start("TeamAsk", to="@alice", body="well?", timeout_seconds=seconds)
    asked = question(alice)
    if ending == "timeout":
        assert bob.mcp.finish(call)["status"] == "pending"
    elif ending == "cancellation":
        bob.mcp.cancel(call)
        bob.mcp.tools()
    alice.send(None, "the answer", reply_to=asked)
    if ending.endswith("result"):
        bob.mcp.finish(call)
        bob.mcp.cancel(call)
    post = bob.take()
    assert "the answer" in post
    assert f"replies to {asked}" in post


def test_with_the_recipient_offline_or_holding_it_is_pending_at_once(pair):
    alice, bob = pair
    alice.api("PUT", "/v1/inbound", policy="hold")
    held = bob.mcp.call("TeamAsk", to="@alice", body="well?", timeout_seconds=3600)
    alice.api("PUT", "/v1/inbound", policy="accept")
    alice.leave()
    offline = bob.mcp.call("TeamAsk", to="@alice", body="well?", timeout_seconds=3600)
    assert held["status"] == offline["status"] == "pending"
    assert "holds mail" in held["note"]
    assert "offline" in offline["note"]


def test_two_sessions_that_ask_each_other_do_not_deadlock(team):
    servers = [team.alice.mcp(), team.member("bob").mcp()]
    ids = [session_id(server) for server in servers]
    calls = [
        server.start("TeamAsk", to=to, body=f"to {to}")
        for server, to in zip(servers, reversed(ids), strict=True)
    ]
    for server, call, own in zip(servers, calls, ids, strict=True):
        result = server.finish(call)
        assert result["status"] == "interrupted"
        assert bodies(result) == [f"to {own}"]
    for server, other in zip(servers, reversed(calls), strict=True):
        asked = server.finish(other)["message_id"]
        server.call("TeamSendMessage", reply_to=asked, body="an answer")
    for server in servers:
        assert bodies(server.call("TeamReadInbox", wait_seconds=30)) == ["an answer"]


def test_twenty_concurrent_asks_each_get_their_own_answer_ahead_of_a_waiting_read(pair):
    alice, bob = pair
    reading = bob.mcp.start("TeamReadInbox", wait_seconds=600)
    calls = [
        bob.mcp.start("TeamAsk", to="@alice", body=f"question {number}") for number in range(20)
    ]
    wait_for(lambda: len(alice.inbox()) == 20)
    for mail in reversed(alice.inbox()):
        alice.send(None, mail["body"].replace("question", "answer"), reply_to=mail["message_id"])
    for number, call in enumerate(calls):
        assert bodies(bob.mcp.finish(call)) == [f"answer {number}"]
    assert not reading.done()
    assert bob.inbox.posts.empty()


@pytest.mark.parametrize("when", ["before the send", "during the wait"])
def test_an_asker_is_told_at_once_that_the_recipient_is_blocked(pair, when):
    alice, bob = pair
    if when == "before the send":
        alice.report(blocked="approval")
    call = bob.mcp.start("TeamAsk", to="@alice", body="well?", timeout_seconds=3600)
    asked = question(alice)
    alice.report(blocked="approval")

    result = bob.mcp.finish(call)
    assert result["status"] == "pending"
    assert "alice's session is waiting for its user's approval" in result["note"]
    assert result["recipients"][0]["blocked"] == "waiting for its user's approval"

    alice.report()
    alice.send(None, "the answer", reply_to=asked)
    assert "the answer" in bob.take()


def test_a_question_to_many_waits_while_any_of_them_can_answer(team, pair):
    alice, bob = pair
    team.alice.api.add("carol").session(blocked="quota")
    call = bob.mcp.start("TeamAsk", to="@all", body="well?", timeout_seconds=3600)
    wait_for(lambda: bob.mcp.notifications)
    alice.send(None, "the answer", reply_to=question(alice))
    assert bodies(bob.mcp.finish(call)) == ["the answer"]


def test_the_user_gets_a_receipt_for_a_send_an_answered_ask_and_a_cancelled_one(pair):
    alice, bob = pair

    def shown():
        return bob.hook("Stop").get("systemMessage", "")

    call = bob.mcp.start("TeamAsk", to="@alice", body="well?")
    alice.send(None, "the answer", reply_to=question(alice))
    bob.mcp.finish(call)
    assert "alice" in shown()

    bob.mcp.call("TeamSendMessage", to="@alice", body="thanks")
    assert "alice" in shown()

    call = bob.mcp.start("TeamAsk", to="@alice", body="and then?")
    bob.mcp.notifications.clear()
    wait_for(lambda: bob.mcp.notifications)
    bob.mcp.cancel(call)
    assert "alice" in wait_for(shown)
