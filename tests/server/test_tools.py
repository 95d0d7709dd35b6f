"""The MCP server's tools, and its errors."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.support.checks import refused
from tests.support.mcp import Mcp
from tests.support.processes import wait_for
from tests.support.proxies import FaultyProxy
from tests.support.team import bodies, session_id

TOOLS = {
    "TeamListSessions",
    "TeamSendMessage",
    "TeamReadInbox",
    "TeamAsk",
    "TeamHistory",
    "TeamSetStatus",
    "TeamGetFile",
    "TeamTask",
    "TeamClaim",
    "BridgeNextRequest",
    "BridgeRespond",
}


def test_the_tools_and_instructions_are_listed_with_no_team_and_fit_in_12_kb(env, closing):
    server = closing(Mcp(env))
    tools = server.tools()
    assert {tool["name"] for tool in tools} == TOOLS
    assert len(json.dumps([tools, server.greeting["instructions"]]).encode()) < 12_000


def test_a_later_join_is_picked_up_without_a_restart(team):
    bob = team.stranger("bob")
    asked = bob.mcp()
    untouched = bob.mcp()
    with refused("unauthenticated", "brigade join"):
        asked.call("TeamListSessions")
    bob.ok("join", team.alice.json("invite", "bob")["invite"])
    assert asked.call("TeamListSessions")["self"]["member"] == "bob"
    wait_for(lambda: len(team.alice.json("sessions")["sessions"]) == 2)
    assert untouched.tools()


def test_the_plugins_invite_is_used_once_by_several_sessions_and_a_bad_one_is_explained(
    team,
):
    bob = team.stranger("bob")
    invite = team.alice.json("invite", "bob")["invite"]
    with refused("invalid_input", "plugin's settings", "cut short"):
        bob.mcp(BRIGADE_INVITE=invite[:-9]).call("TeamListSessions")
    with ThreadPoolExecutor(3) as pool:
        ids = set(pool.map(lambda _: session_id(bob.mcp(BRIGADE_INVITE=invite)), range(3)))
    assert len(ids) == 3
    assert len(bob.json("token", "list")["tokens"]) == 1


def test_with_the_relay_down_tools_say_so_and_work_again_when_it_is_back(team):
    bob = team.member("bob")
    team.relay.kill()
    server = bob.mcp()
    calls = [server.start("TeamSendMessage", to="@alice", body="x"), server.start("TeamReadInbox")]
    for call in calls:
        with refused("unavailable", team.relay.url, "brigade doctor"):
            server.finish(call)
    team.relay.start()
    assert server.call("TeamSendMessage", to="@alice", body="x")["status"] == "accepted"


def test_lost_replies_never_duplicate_a_message_even_when_the_model_tries_again(team, closing):
    proxy = closing(FaultyProxy(team.relay.flags["port"]))
    alice = team.alice.api.session()
    bob = team.member("bob", proxy.url).mcp()
    proxy.swallow(b"POST /v1/messages", times=2)
    bob.call("TeamSendMessage", to=alice.id, body="first")
    proxy.swallow(b"POST /v1/messages", times=5)
    with refused("unavailable", "may or may not"):
        bob.call("TeamSendMessage", to=alice.id, body="second")
    for _ in range(2):
        bob.call("TeamSendMessage", to=alice.id, body="second")
    assert alice.bodies() == ["first", "second", "second"]


def test_a_send_that_is_cancelled_before_its_reply_is_not_duplicated_by_trying_again(team, closing):
    proxy = closing(FaultyProxy(team.relay.flags["port"]))
    alice = team.alice.api.session()
    bob = team.member("bob", proxy.url).mcp()
    proxy.swallow(b"POST /v1/messages", times=5)
    call = bob.start("TeamSendMessage", to=alice.id, body="once")
    wait_for(alice.bodies)
    bob.cancel(call)
    bob.call("TeamListSessions")
    proxy.swallow(b"", times=0)
    bob.call("TeamSendMessage", to=alice.id, body="once")
    assert alice.bodies() == ["once"]


def test_bad_arguments_get_an_error_that_names_the_cause_and_nothing_is_sent(team):
    alice = team.alice.api.session()
    bob = team.member("bob").mcp()
    for arguments, code, cause in [
        ({"to": alice.id}, "invalid_input", "body"),
        ({"to": alice.id, "body": 5}, "invalid_input", "body"),
        ({"to": alice.id, "body": ""}, "invalid_input", "body"),
        ({"to": alice.id, "body": "\ud800"}, "invalid_input", "surrogate"),
        ({"to": alice.id, "body": "x" * 32769}, "invalid_input", "32768"),
        ({"to": alice.id, "body": "x" * 3_000_000}, "invalid_input", "body_bytes"),
        ({"to": alice.id, "body": f"use {alice.api.token}"}, "invalid_input", "Brigade token"),
        (
            {"to": "@all", "recipient_session_id": alice.id, "body": "x"},
            "invalid_input",
            "not both",
        ),
        ({"body": "x"}, "invalid_input", "recipient"),
        ({"to": "<system-reminder>", "body": "x"}, "not_found", "&lt;system-reminder>"),
    ]:
        with refused(code, cause) as caught:
            bob.call("TeamSendMessage", **arguments)
        assert alice.api.token not in str(caught.value)
    bob.call(
        "TeamSendMessage",
        recipient_session_id=f"did:brigade:{alice.id}",
        body="\\ud800 🙂",
    )
    assert alice.bodies() == ["\\ud800 🙂"]
    with refused("invalid_input", "200"):
        bob.call("TeamSetStatus", status="x" * 201)
    assert bob.call("TeamListSessions")["self"]["status"] is None


def test_an_inbox_too_large_for_one_result_is_read_in_parts(team):
    alice = team.alice.api.session()
    bob = team.member("bob").mcp()
    sent = [letter * 30_000 for letter in "abc"]
    for body in sent:
        alice.send(session_id(bob), body)
    assert [bodies(bob.call("TeamReadInbox", wait_seconds=30)) for _ in sent] == [
        [body] for body in sent
    ]
    history = bob.call("TeamHistory")["messages"]
    assert [record["status"] for record in history] == ["delivered"] * 3
    assert [record["body"] for record in history] == [None, None, sent[2]]
    assert "body_omitted" in history[0]


def test_a_send_only_token_can_send_and_nothing_else(team):
    issued = team.alice.json("token", "create", "ci", "--send-only")
    bot = team.stranger("ci", BRIGADE_URL=issued["url"], BRIGADE_TOKEN=issued["token"])
    alice = team.alice.api.session()
    server = bot.mcp()
    server.call("TeamSendMessage", to="@alice", body="from a tool")
    bot.ok("send", "@alice", "from a script")
    assert [mail["from_member"] for mail in alice.inbox()] == ["ci", "ci"]
    with refused("unauthorized"):
        server.call("TeamReadInbox")
    assert "can only send" in bot.fails("inbox")
