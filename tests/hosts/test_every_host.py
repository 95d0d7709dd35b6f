"""What must hold in every coding agent, in its real terminal interface.

An agent is slow to start, so each test takes one terminal through several steps.
"""

import importlib
import re
import shlex
import threading
import time
from pathlib import Path

import pytest

from tests.hosts.conversation import Conversation, unique
from tests.hosts.driver import PATIENCE_SECONDS
from tests.support.processes import wait_for

pytestmark = [pytest.mark.host, pytest.mark.slow, pytest.mark.timeout(900)]

DRIVERS = sorted(path.stem for path in (Path(__file__).parent / "drivers").glob("*.py"))
LONGEST_BODY_BYTES = 32 * 1024
QUIET_SECONDS = 3  # Mail that wakes a session does so well within this time.


@pytest.fixture(params=DRIVERS)
def agent(request, connect):
    return connect(importlib.import_module(f"tests.hosts.drivers.{request.param}").Driver, "bob")


@pytest.fixture
def alice(team):
    return team.alice.api.session("api")


def test_mail_reaches_the_model_whole_once_and_in_order(team, agent, alice):
    bob = Conversation(agent, team)
    for step in (
        mail_wakes_an_idle_session,
        mail_reaches_a_busy_session,
        a_question_to_the_session_is_answered,
        a_question_from_the_session_is_answered,
        a_note_waits_for_the_next_turn,
        held_mail_waits_for_its_release,
        the_models_shell_cannot_release_held_mail,
        fifty_messages_arrive_once_each_and_in_order,
        the_longest_message_arrives_whole,
    ):
        step(alice, bob)
        bob.wait_until_idle()


def test_each_conversation_is_one_session(team, agent, alice):
    first = Conversation(agent, team)
    a_resumed_conversation_keeps_its_session(alice, first)
    two_conversations_in_one_folder_get_only_their_own_mail(alice, first, Conversation(agent, team))


def arrives(bob, body, sent):
    bob.sees(body)
    bob.wait_for_status(sent["message_id"], "delivered")
    bob.wait_until_idle()
    assert bob.seen().count(body) == 1
    assert "developer" not in bob.requests()[-1].roles_of(body)


def mail_wakes_an_idle_session(alice, bob):
    body = unique("The migration has landed")
    arrives(bob, body, alice.send(bob.id, body))


def mail_reaches_a_busy_session(alice, bob):
    may_go_on = threading.Event()
    steps = [bob.agent.tool("TeamListSessions")]

    def script(request):
        may_go_on.wait(PATIENCE_SECONDS)
        return steps.pop() if steps else "ok"

    bob.agent.model.script = script
    bob.say("Work for a while")
    bob.expect("the session to be busy", lambda: bob.row().get("state") == "busy")
    body = unique("Stop and rebase")
    sent = alice.send(bob.id, body)
    time.sleep(QUIET_SECONDS)
    assert body not in bob.seen()
    may_go_on.set()
    arrives(bob, body, sent)


def a_question_to_the_session_is_answered(alice, bob):
    question = unique("Which port does staging use")
    answer = unique("It uses 8443")
    has_answered = threading.Event()

    def script(request):
        if question not in request.seen() or has_answered.is_set():
            return "ok"
        # A real model has only the request from which to take the id.
        message_id = re.findall(r"msg_[0-9a-z]+", request.seen().partition(question)[2])[0]
        has_answered.set()
        return bob.agent.tool("TeamSendMessage", reply_to=message_id, body=answer)

    bob.agent.model.script = script
    asked = alice.send(bob.id, question, kind="question")
    bob.wait_for_status(asked["message_id"], "answered")
    assert [(mail["body"], mail["reply_to"]) for mail in alice.inbox()] == [
        (answer, asked["message_id"])
    ]


def a_question_from_the_session_is_answered(alice, bob):
    question = unique("May I drop the column")
    answer = unique("Not before Friday")
    ask = bob.agent.tool("TeamAsk", recipient_session_id=alice.id, body=question)
    bob.reply_once("Ask Alice", ask)
    alice.report()
    bob.say("Ask Alice")
    (mail,) = bob.expect(
        "the question", lambda: [mail for mail in alice.inbox() if mail["body"] == question]
    )
    arrives(bob, answer, alice.send(bob.id, answer, reply_to=mail["message_id"]))


def stays_out(bob, body):
    count = len(bob.requests())
    time.sleep(QUIET_SECONDS)
    assert len(bob.requests()) == count
    assert body not in bob.seen()


def a_note_waits_for_the_next_turn(alice, bob):
    body = unique("For when you have a moment")
    sent = alice.send(bob.id, body, wake=False)
    stays_out(bob, body)
    assert alice.api.status(sent["message_id"]) == "accepted"
    bob.say()
    arrives(bob, body, sent)


def held_mail_waits_for_its_release(alice, bob):
    person = bob.agent.person
    person.ok("inbound", "hold")
    body = unique("Review this first")
    sent = alice.send(bob.id, body)
    bob.turn()
    stays_out(bob, body)
    assert alice.api.status(sent["message_id"]) == "held"
    person.ok("inbound", "accept")
    person.ok("release", sent["message_id"])
    arrives(bob, body, sent)


def the_models_shell_cannot_release_held_mail(alice, bob):
    person = bob.agent.person
    person.ok("inbound", "hold")
    sent = alice.send(bob.id, unique("Not reviewed"))
    release = shlex.join([*person.program, "release"])
    # This takes away every variable that the agent sets.
    bare = shlex.join(["env", "-i", *(f"{name}={value}" for name, value in person.env.items())])
    # Codex's sandbox hides the agent's process from the second, but also the network.
    for command, refusal in (
        (release, "is for a person"),
        (f"{bare} {release}", "is for a person|Cannot reach the relay"),
    ):
        cue = unique("Release it")
        bob.reply_once(cue, bob.agent.shell(command))
        bob.say(cue)
        bob.expect("the result", lambda cue=cue: "brigade: " in bob.seen().partition(cue)[2])
        bob.wait_until_idle()
        assert re.search(refusal, bob.seen().partition(cue)[2])
    assert alice.api.status(sent["message_id"]) == "held"
    person.ok("release", "--discard")
    person.ok("inbound", "accept")


def fifty_messages_arrive_once_each_and_in_order(alice, bob):
    bodies = [unique(f"Message {number} of the burst") for number in range(50)]
    ids = [alice.send(bob.id, body)["message_id"] for body in bodies]
    bob.sees(bodies[-1])
    for message_id in ids:
        bob.wait_for_status(message_id, "delivered")
    bob.wait_until_idle()
    seen = bob.seen()
    assert [seen.count(body) for body in bodies] == [1] * len(bodies)
    assert sorted(bodies, key=seen.index) == bodies


def the_longest_message_arrives_whole(alice, bob):
    words = "Größe 大小 " + " ".join(f"word{number}" for number in range(5000))
    body = words.encode()[: LONGEST_BODY_BYTES - 1].decode() + "."
    arrives(bob, body, alice.send(bob.id, body))


def a_resumed_conversation_keeps_its_session(alice, bob):
    earlier = unique("Before the break")
    arrives(bob, earlier, alice.send(bob.id, earlier))
    bob.quit()
    wait_for(lambda: not bob.row(), PATIENCE_SECONDS, every=0.2)
    body = unique("During the break")
    sent = alice.send(bob.id, body)
    stays_out(bob, body)
    assert alice.api.status(sent["message_id"]) == "accepted"

    bob.resume()
    bob.say()
    arrives(bob, body, sent)
    assert bob.seen().count(earlier) == 1


def two_conversations_in_one_folder_get_only_their_own_mail(alice, first, second):
    assert first.id != second.id
    for_first = unique("For the first")
    for_second = unique("For the second")
    sent_to_first = alice.send(first.id, for_first)
    sent_to_second = alice.send(second.id, for_second)
    arrives(first, for_first, sent_to_first)
    arrives(second, for_second, sent_to_second)
    assert for_second not in first.seen()
    assert for_first not in second.seen()
