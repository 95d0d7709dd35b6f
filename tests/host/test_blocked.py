"""Sessions that cannot answer say why, and only a person counts as a person."""

import json
import re

import pytest

from tests.support.checks import refused
from tests.support.claude import TOOLS, Claude
from tests.support.host import roster
from tests.support.model import Refusal, Use, brigade_tool, news
from tests.support.processes import wait_for

pytestmark = [pytest.mark.host, pytest.mark.slow]


def reply_to_frame(request, body):
    """The call that the latest frame spells out."""
    arguments = re.findall(r"TeamSendMessage\((\{.*?\})\)", news(request))[-1]
    return brigade_tool("TeamSendMessage", **json.loads(arguments) | {"body": body})


def ask(team, host, question):
    """Ask from a real MCP server, with a time-out that the test would not survive."""
    asker = team.alice.mcp()
    call = asker.start("TeamAsk", to=host.id, body=question, timeout_seconds=3600)
    return asker, asker.finish(call, 120)


def test_an_asker_is_told_of_a_permission_prompt_and_gets_the_answer_after_it(team, terminal):
    def script(request):
        if request.get("tools") and "Which port?" in news(request):
            return reply_to_frame(request, "Port 8080.")
        return "ok"

    bob = terminal(team.member("bob"), script)
    asker, result = ask(team, bob, "Which port?")
    assert result["status"] == "pending"
    assert "approval" in result["note"]
    assert roster(team)[bob.id]["blocked"] == "waiting for its user's approval"

    bob.wait_to_show("Do you want to proceed?")
    wait_for(lambda: bob.press("\r") or not roster(team)[bob.id]["blocked"], every=2)
    (answer,) = asker.call("TeamReadInbox", wait_seconds=50)["messages"]
    assert answer["body"] == "Port 8080."


def test_an_asker_is_told_of_a_429_and_the_question_is_there_when_quota_is_back(team, claude):
    def script(request):
        return "ok" if has_quota else Refusal(429, "Out of quota.")

    has_quota = False
    bob = claude(team.member("bob"), script, env={"CLAUDE_CODE_MAX_RETRIES": "0"})
    _, result = ask(team, bob, "Which port?")
    assert result["status"] == "pending"
    assert "out of quota" in result["note"]
    assert roster(team)[bob.id]["blocked"] == "out of quota"

    has_quota = True
    bob.say("Try again.")
    bob.sees("Try again.")
    assert bob.model.seen().count("Which port?") == 1
    wait_for(lambda: roster(team)[bob.id]["blocked"] is None)


@pytest.mark.parametrize(
    ("mode", "allowed", "can_reply"),
    [
        ("plan", "mcp__plugin_brigade_team", False),
        ("dontAsk", "Read", False),
        ("dontAsk", "mcp__plugin_brigade_team", True),
    ],
)
def test_the_roster_names_a_mode_exactly_when_it_stops_a_reply(
    team, claude, mode, allowed, can_reply
):
    def script(request):
        return reply_to_frame(request, "Port 8080.") if "Which port?" in news(request) else "ok"

    bob = claude(team.member("bob"), script, args=["--permission-mode", mode], allowed=allowed)
    alice = team.alice.api.session()
    alice.send(bob.id, "Which port?", kind="question")
    wait_for(lambda: bob.turns, 90)
    assert alice.bodies() == (["Port 8080."] if can_reply else [])
    expected = None if can_reply else "in a mode that cannot reply"
    wait_for(lambda: roster(team)[bob.id]["blocked"] == expected)


def test_listening_lets_replies_out_without_asking_and_nothing_else(team, claude):
    alice = team.alice.api.session()
    carol = team.alice.api.add("carol").session()

    def script(request):
        if "Which port?" not in news(request):
            return "ok"
        reply = reply_to_frame(request, f"Port {8080 + bob.turns}.")
        question_id = reply.input["reply_to"]
        return [
            reply,
            brigade_tool("TeamSendMessage", to=alice.id, body="no reply"),
            brigade_tool("TeamSendMessage", to="@carol", reply_to=question_id, body="aside"),
            brigade_tool("TeamSendMessage", to="@all", reply_to=question_id, body="to all"),
            brigade_tool("TeamSendMessage", reply_to=question_id, body="ring", for_person=True),
            Use("Bash", {"command": "touch changed"}),
        ]

    def ask_and_count_denials():
        before = bob.turns
        alice.send(bob.id, f"Which port? {before}", kind="question")
        wait_for(lambda: bob.turns > before, 90)
        results = [event for event in bob.events if event["type"] == "result"]
        return len(results[-1]["permission_denials"])

    bob = claude(team.member("bob"), script, allowed="Read", args=["--permission-mode", "default"])
    bob.turn("/brigade:listen")
    assert ask_and_count_denials() == 5
    bob.turn("Stop listening.")
    assert ask_and_count_denials() == 6
    assert alice.bodies() == ["Port 8081."]
    assert carol.bodies() == []


def test_a_listening_terminal_replies_with_no_permission_prompt(team, terminal):
    def script(request):
        if request.get("tools") and "Which port?" in news(request):
            return reply_to_frame(request, "Port 8080.")
        return "ok"

    bob = terminal(team.member("bob"), script)
    bob.type("/brigade:listen")
    bob.wait_to_show("Replies to teammates go out without asking")
    _, result = ask(team, bob, "Which port?")
    assert result["status"] == "answered"


@pytest.mark.timeout(300)
def test_a_scheduled_prompt_does_not_reset_the_loop_guard_and_a_typed_one_does(start_team, closing):
    team = start_team(automatic_replies=2)
    alice = team.alice.api.session()

    def script(request):
        text = news(request)
        if "Schedule it." in text:
            return Use("CronCreate", {"cron": "* * * * *", "prompt": "Tick.", "recurring": True})
        for cue, body in list(replies.items()):
            if cue in text:
                return brigade_tool("TeamSendMessage", to=alice.id, body=body)
        return "ok"

    replies = {"Say hello.": "hello", "first ping": "pong"}
    bob = closing(Claude(team.member("bob").env, script, allowed=f"{TOOLS},CronCreate"))
    bob.turn("Schedule it.")
    (address,) = wait_for(lambda: roster(team).keys() - {alice.id})
    bob.turn("Say hello.")
    wait_for(alice.inbox, 60)
    alice.send(address, "first ping")
    wait_for(lambda: "pong" in alice.bodies(), 60)
    with refused("loop_detected"):
        alice.send(address, "second ping")

    replies["Tick."] = "by the clock"
    wait_for(lambda: "by the clock" in alice.bodies(), 200, every=0.5)
    with refused("loop_detected"):
        alice.send(address, "third ping")

    replies = {"I am here.": "by hand"}
    bob.say("I am here.")
    wait_for(lambda: "by hand" in alice.bodies(), 60)
    assert alice.send(address, "fourth ping")["status"] == "accepted"
