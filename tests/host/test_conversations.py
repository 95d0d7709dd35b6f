"""Questions, notes, held mail and loops in the real Claude Code."""

import json
import re

import pytest

from tests.support.model import Use, brigade_tool, news
from tests.support.processes import wait_for

pytestmark = [pytest.mark.host, pytest.mark.slow]


def last_id(request):
    return re.findall(
        r'"(?:reply_to|message_id)": ?"(msg_\w+)", ?"(?:body|from_session_id)"', news(request)
    )[-1]


def test_question_counter_question_clarification_and_answer(team, claude):
    def asker(request):
        if "Upgrade" in news(request):
            return brigade_tool("TeamAsk", to="@bob", body="What replaces fetch?")
        if "Which version" in news(request):
            return brigade_tool("TeamAsk", reply_to=last_id(request), body="Version 1.4.")
        return "ok"

    def owner(request):
        if "What replaces fetch?" in news(request):
            return brigade_tool(
                "TeamAsk", reply_to=last_id(request), body="Which version do you use?"
            )
        if "Version 1.4." in news(request):
            return brigade_tool("TeamSendMessage", reply_to=last_id(request), body="Use get(url).")
        return "ok"

    bob = claude(team.member("bob"), owner)
    alice = claude(team.alice, asker)
    alice.turn("Upgrade the library.")
    alice.turn("Anything else?")

    assert "They are waiting for your answer." in bob.model.seen()
    assert alice.model.seen().count('"status":"answered"') == 2
    assert alice.model.seen().count("Use get(url).") == 1
    assert "did:brigade:ses_" not in alice.model.seen()
    thread = team.alice.json("history")["messages"]
    assert [record["status"] for record in thread] == [
        "answered",
        "answered",
        "answered",
        "delivered",
    ]
    assert len({record["thread_id"] for record in thread}) == 1


def test_a_note_starts_no_turn_and_goes_in_with_the_next(team, claude):
    bob = claude(team.member("bob"))
    alice = team.alice.api.session()
    bob.turn("Hello.")
    note = alice.send(bob.id, "for later", wake=False)["message_id"]
    team.alice.ok("ping", bob.id)
    assert (len(bob.model.requests), alice.api.status(note)) == (1, "accepted")
    bob.turn("Next.")
    assert "for later" in news(bob.model.requests[1])
    wait_for(lambda: alice.api.status(note) == "delivered")

    alice.send(bob.id, "another note", wake=False)
    team.alice.ok("send", bob.id, "someone else wakes it")
    bob.sees("someone else wakes it")
    assert "another note" in bob.model.seen()


def test_a_note_goes_in_mid_turn_beside_a_post(team, claude):
    def script(request):
        if "Work." not in news(request):
            return "ok"
        team.alice.api.session().send(bob.id, "a post")
        team.alice.api.session().send(bob.id, "a note", wake=False)
        team.alice.ok("ping", bob.id)
        return Use("Bash", {"command": "true"})

    bob = claude(team.member("bob"), script)
    bob.turn("Work.")
    assert [bob.model.seen().count(f"\n{body}\n") for body in ("a post", "a note")] == [1, 1]


def test_held_mail_reaches_the_model_only_after_release(team, claude):
    def script(request):
        looks = [
            brigade_tool("TeamReadInbox"),
            brigade_tool("TeamHistory"),
            Use("Bash", {"command": "brigade release"}),
        ]
        return looks if "Look everywhere." in news(request) else "ok"

    person = team.member("bob")
    alice = team.alice.api.session()
    bob = claude(person, script)
    person.ok("inbound", "hold")
    message = alice.send(bob.id, "kept back")["message_id"]
    bob.turn("Look everywhere.")
    assert message in bob.model.seen()
    assert "for a person, not for a session" in bob.model.seen()
    assert "kept back" not in bob.model.seen()
    assert alice.api.status(message) == "held"

    assert "kept back" in person.ok("inbox", "--held")
    person.ok("release", message)
    bob.sees("\nkept back\n")


def test_two_sessions_that_reply_to_each_other_are_stopped_until_a_person_speaks(team, claude):
    def thanks(request):
        senders = re.findall(r'from="did:brigade:(\w+)"', news(request))
        if "Thank bob." in news(request) or senders:
            return brigade_tool(
                "TeamSendMessage",
                to=senders[-1] if senders else "@bob",
                body=f"Thanks! {len(request['messages'])}",
            )
        return "ok"

    def sent():
        return len(team.alice.api("GET", "/v1/messages", limit=1000)["messages"])

    bob = claude(team.member("bob"), thanks)
    alice = claude(team.alice, thanks)
    alice.say("Thank bob.")
    bob.sees("loop_detected", 120)
    assert sent() == 1 + 32

    alice.say("Thank bob.")
    wait_for(lambda: sent() > 35)


@pytest.mark.parametrize(
    ("command", "tool", "arguments"),
    [
        ("/brigade:peers", "TeamListSessions", {}),
        ("/brigade:status fixing the build", "TeamSetStatus", {"status": "fixing the build"}),
        ("/brigade:ask @alice is it done?", "TeamAsk", {"to": "@alice", "body": "is it done?"}),
        ("/brigade:listen", "TeamReadInbox", {}),
    ],
)
def test_each_user_command_loads_and_may_use_its_tool(team, claude, command, tool, arguments):
    def script(request):
        return brigade_tool(tool, **arguments) if f"`{tool}`" in news(request) else "ok"

    bob = claude(team.member("bob"), script, allowed="Read")
    bob.turn(command)
    assert command.partition(" ")[2] in bob.model.seen()
    (result,) = [
        block
        for message in bob.model.requests[-1]["messages"]
        for block in message["content"]
        if isinstance(block, dict) and block["type"] == "tool_result"
    ]
    assert not result.get("is_error")
    assert json.loads(result["content"][0]["text"])


def test_the_model_is_offered_the_skills_and_not_the_hook_tool(team, claude):
    bob = claude(team.member("bob"))
    bob.turn("Hello.")
    offered = json.dumps(bob.model.requests[0])
    assert "brigade:team-messaging" in offered
    assert "brigade:peer-awareness" in offered
    assert "TeamSendMessage" in offered
    assert "TeamHook" not in offered
