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
    wait_for(
        lambda: any(each["method"] == "notifications/progress" for each in bob.mcp.notifications)
    )
    alice.send(bob.id, "unrelated")
    alice.send(None, "the answer", reply_to=question(alice))
    result = bob.mcp.finish(call)
    assert (result["status"], bodies(result)) == ("answered", ["the answer"])
    alice.send(bob.id, "afterwards")
    assert ["unrelated" in bob.take(), "the answer" in bob.take()] == [True, False]


@pytest.mark.parametrize(
    "ending", ["timeout", "cancellation", "cancellation that crosses the result"]
)
def test_a_late_answer_arrives_as_ordinary_mail(pair, ending):
    alice, bob = pair
    call = bob.mcp.start(
        "TeamAsk", to="@alice", body="well?", timeout_seconds=0.2 if ending == "timeout" else 90
    )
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
    assert "the answer" in post and f"replies to {asked}" in post


def test_with_the_recipient_offline_or_holding_it_is_pending_at_once(pair):
    alice, bob = pair
    alice.api("PUT", "/v1/inbound", policy="hold")
    held = bob.mcp.call("TeamAsk", to="@alice", body="well?", timeout_seconds=3600)
    alice.api("PUT", "/v1/inbound", policy="accept")
    alice.leave()
    offline = bob.mcp.call("TeamAsk", to="@alice", body="well?", timeout_seconds=3600)
    assert held["status"] == offline["status"] == "pending"
    assert "holds mail" in held["note"] and "offline" in offline["note"]


def test_two_sessions_that_ask_each_other_do_not_deadlock(team):
    servers = [team.alice.mcp(), team.member("bob").mcp()]
    ids = [session_id(server) for server in servers]
    calls = [
        server.start("TeamAsk", to=to, body=f"to {to}")
        for server, to in zip(servers, reversed(ids), strict=True)
    ]
    for server, call, own in zip(servers, calls, ids, strict=True):
        result = server.finish(call)
        assert (result["status"], bodies(result)) == ("interrupted", [f"to {own}"])
    for server, other in zip(servers, reversed(calls), strict=True):
        server.call(
            "TeamSendMessage", reply_to=server.finish(other)["message_id"], body="an answer"
        )
    assert [bodies(server.call("TeamReadInbox", wait_seconds=30)) for server in servers] == [
        ["an answer"]
    ] * 2


def test_twenty_concurrent_asks_each_get_their_own_answer_ahead_of_a_waiting_read(pair):
    alice, bob = pair
    reading = bob.mcp.start("TeamReadInbox", wait_seconds=600)
    calls = [
        bob.mcp.start("TeamAsk", to="@alice", body=f"question {number}") for number in range(20)
    ]
    wait_for(lambda: len(alice.inbox()) == 20)
    for mail in reversed(alice.inbox()):
        alice.send(None, mail["body"].replace("question", "answer"), reply_to=mail["message_id"])
    assert [bodies(bob.mcp.finish(call)) for call in calls] == [
        [f"answer {number}"] for number in range(20)
    ]
    assert not reading.done() and bob.inbox.posts.empty()
