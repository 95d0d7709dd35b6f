"""What a person sees on the screen of the real Claude Code."""

import json

import pytest

from tests.support.model import Use, brigade_tool, news
from tests.support.processes import wait_for

pytestmark = [pytest.mark.host, pytest.mark.slow, pytest.mark.timeout(400)]

SEND_TOOL = "mcp__plugin_brigade_team__TeamSendMessage"


def all_that_the_model_got(screen):
    return json.dumps(screen.model.requests)


def turn(screen, prompt):
    screen.type(prompt)
    wait_for(lambda: prompt in all_that_the_model_got(screen), 60)


def test_someone_who_has_not_joined_is_told_once_and_joining_shows(team, terminal):
    bob = team.stranger("bob")
    screen = terminal(bob)
    screen.wait_to_show("brigade · not joined")
    wait_for(lambda: list(bob.home.glob("status/*.line")), 60)

    turn(screen, "first prompt")
    screen.wait_to_show("Brigade: You have not joined a team.")
    turn(screen, "second prompt")
    bob.ok("join", team.alice.json("invite", "bob")["invite"])
    screen.wait_to_show("· 1 online")

    assert screen.words().count("You have not joined a team.") == 1
    assert "You have not joined" not in all_that_the_model_got(screen)


def test_each_trouble_shows_in_the_status_line_and_in_the_conversation(start_team, terminal):
    team = start_team(team="acme")
    bob = team.joined("bob")
    alice = team.alice.api.session("api")
    screen = terminal(bob)
    screen.wait_to_show("acme · 2 online")

    bob.ok("inbound", "hold")
    alice.send("@bob", "Urgent: stop the deploy.")
    screen.wait_to_show("online · 1 held")
    turn(screen, "first prompt")
    screen.wait_to_show("Brigade: 1 message is held for your review.")

    team.relay.kill()
    screen.wait_to_show("brigade · relay unreachable, retrying · run `brigade doctor`")
    turn(screen, "second prompt")
    screen.wait_to_show("Brigade: The relay cannot be reached.")

    team.relay.start()
    screen.wait_to_show("online · 1 held")
    team.alice.api("DELETE", "/v1/members/bob")
    screen.wait_to_show("brigade · token revoked or expired · ask an admin for a new invite")
    turn(screen, "third prompt")
    screen.wait_to_show("Brigade: Your token was revoked or has expired.")

    assert screen.words().count("held for your review") == 1
    for words in ("held for your review", "cannot be reached", "was revoked", "Urgent"):
        assert words not in all_that_the_model_got(screen)


def test_a_held_send_does_not_look_like_one_that_went_through(team, terminal):
    def script(request):
        for name in ("carol", "dave"):
            if f"Tell {name}." in news(request) and request.get("tools"):
                return brigade_tool("TeamSendMessage", to=f"@{name}", body="The build is green.")
        return "Done."

    team.alice.api.add("carol").session("shop")
    dave = team.alice.api.add("dave")
    dave.session("web")
    dave("PUT", "/v1/inbound", policy="hold")
    screen = terminal(team.joined("bob"), script, allow=[SEND_TOOL])
    screen.wait_to_show("· 3 online")

    screen.type("Tell carol.")
    screen.wait_to_show("Brigade: Message to carol/shop: on its way")
    screen.type("Tell dave.")
    screen.wait_to_show(": held (")
    assert "Brigade: Message to dave" in screen.words()
    assert "Brigade: Message to" not in all_that_the_model_got(screen)


def test_a_note_is_shown_to_someone_with_no_status_line(team, terminal):
    bob = team.joined("bob")
    screen = terminal(bob, status_line=False)
    wait_for(lambda: "online" in bob.ok("statusline"), 60, every=0.5)
    note = team.alice.api.session().send("@bob", "I renamed fetch().", wake=False)

    # The note may reach the session just after a prompt, and then comes with the next.
    for number in range(10):
        turn(screen, f"prompt {number}")
        if team.alice.api.status(note["message_id"]) == "delivered":
            break
    screen.wait_to_show("Brigade: Note from alice: I renamed fetch().")


def test_mail_for_the_person_rings_and_stays_until_they_read_it(team, terminal):
    bob = team.joined("bob")
    screen = terminal(bob)
    screen.wait_to_show("· 1 online")
    assert not screen.has_rung()

    body = "Lunch?\x07\x1b]0;a new title\x07"
    sent = team.alice.api.session().send("@bob", body, for_person=True)
    screen.wait_to_show("1 for you: `brigade inbox`")
    wait_for(screen.has_rung)

    assert b"\x1b]777;notify;Brigade;For you, from alice: Lunch?" in screen.screen
    assert b"\x1b]0;a new title" not in screen.screen
    assert not screen.model.requests
    assert team.alice.api.status(sent["message_id"]) == "accepted"

    assert "Lunch?" in bob.ok("inbox")
    assert team.alice.api.status(sent["message_id"]) == "delivered"
    wait_for(lambda: "for you" not in screen.words(), 60, every=0.2)


def test_a_person_is_alerted_when_a_teammate_waits_on_their_permission_prompt(team, terminal):
    def script(request):
        if "Did it land?" in news(request) and request.get("tools"):
            return Use("Bash", {"command": "touch checked"})
        return "Done."

    screen = terminal(team.joined("bob"), script)
    screen.wait_to_show("· 1 online")

    team.alice.api.session().send("@bob", "Did it land?", kind="question")

    screen.wait_to_show("Do you want to proceed?")
    wait_for(lambda: b"Brigade;alice is waiting for an answer" in screen.screen, 60)
