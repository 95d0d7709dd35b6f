"""Who gets which text through a tool: subagents, history, and mail that is meant for the person."""

import json
import uuid
from pathlib import Path

import pytest

from tests.support.processes import wait_for
from tests.support.team import bodies, session_id


@pytest.fixture
def alice(shared_team):
    return shared_team.alice.api.session()


def start_as_subagent(host, agent_id, tool, **arguments):
    """Begin a call as Claude Code does for a subagent: its hook first, then the call."""
    use_id = str(uuid.uuid4())
    host.mcp.call("TeamHook", event="PreToolUse", agent_id=agent_id, tool_use_id=use_id)
    params = {"name": tool, "arguments": arguments, "_meta": {"claudecode/toolUseId": use_id}}
    return host.mcp.request("tools/call", params)


def call_as_subagent(host, agent_id, tool, **arguments):
    return host.mcp.finish(start_as_subagent(host, agent_id, tool, **arguments))


def test_a_subagent_reads_only_the_answers_to_its_own_questions(alice, new_member):
    bob = new_member().host(socket=False)
    asked = call_as_subagent(bob, "one", "TeamAsk", to=alice.id, body="well?", timeout_seconds=0)
    alice.send(bob.id, "for the main conversation")
    alice.send(None, "the answer", reply_to=asked["message_id"])

    other = call_as_subagent(bob, "another", "TeamReadInbox")
    asker = call_as_subagent(bob, "one", "TeamReadInbox", wait_seconds=30)

    assert asked["status"] == "pending"
    assert bodies(other) == []
    assert "main conversation" in other["note"]
    assert bodies(asker) == ["the answer"]
    assert bodies(bob.mcp.call("TeamReadInbox", wait_seconds=30)) == ["for the main conversation"]


def test_mail_for_the_person_never_reaches_their_model_even_once_it_is_read(
    shared_team, new_member
):
    bob = new_member()
    server = bob.mcp()
    session_id(server)
    sent = shared_team.alice.mcp().call(
        "TeamSendMessage",
        to=f"@{bob.name}",
        body="PRIVATE body",
        summary="PRIVATE summary",
        for_person=True,
    )
    seen = [server.call("TeamReadInbox"), server.call("TeamHistory")]
    assert shared_team.alice.api.status(sent["message_id"]) == "accepted"

    assert "PRIVATE body" in bob.ok("inbox")
    history = server.call("TeamHistory")

    (record,) = history["messages"]
    assert record["status"] == "delivered"
    assert "meant for your user" in record["body_omitted"]
    assert "PRIVATE" not in json.dumps([*seen, history])


def test_history_shows_no_text_of_held_mail(alice, new_member):
    bob = new_member()
    server = bob.mcp()
    bob.api("PUT", "/v1/inbound", policy="hold")
    alice.send(session_id(server), "HELD body", summary="HELD summary")
    history = server.call("TeamHistory")
    assert [record["status"] for record in history["messages"]] == ["held"]
    assert "HELD" not in json.dumps(history)


def test_history_does_not_go_round_the_hosts_own_refusal(alice, new_member):
    bob = new_member()
    elsewhere = bob.api.session()
    elsewhere.ack(alice.send(elsewhere, "KEPT OUT")["message_id"])
    server = bob.host().mcp
    assert bodies(server.call("TeamHistory")) == ["KEPT OUT"]

    settings = Path(bob.env["HOME"]) / ".claude" / "settings.json"
    settings.parent.mkdir(exist_ok=True)
    settings.write_text('{"crossSessionInbound": "refuse"}')

    (record,) = server.call("TeamHistory")["messages"]
    assert record["body"] is None
    assert "settings" in record["body_omitted"]


def test_history_and_the_inbox_share_the_hourly_limit(alice, new_member):
    bob = new_member()
    elsewhere = bob.api.session()
    elsewhere.ack(alice.send(elsewhere, "x" * 4000)["message_id"])
    server = bob.mcp(BRIGADE_INTAKE_HOURLY_CHARS="10000")
    server.call("TeamSendMessage", to=alice.id, body="my own words")

    readings = [server.call("TeamHistory") for _ in range(3)]
    assert [bodies(each)[0] for each in readings] == ["x" * 4000, "x" * 4000, None]
    assert "intake limit" in readings[2]["messages"][0]["body_omitted"]
    assert bodies(readings[2])[1] == "my own words"

    sent = alice.send(session_id(server), "y" * 4000)
    inbox = server.call("TeamReadInbox")
    assert bodies(inbox) == []
    assert inbox["more"] == 1
    assert "hourly limit" in inbox["note"]
    wait_for(lambda: "hourly limit" in json.dumps(alice.api.record(sent["message_id"])))
