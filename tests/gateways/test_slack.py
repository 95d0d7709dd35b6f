"""`brigade gateway slack`, with the real SDK and a stand-in for Slack.

The tests share one relay and one gateway. Each has a member and a Slack channel of its own.
"""

import itertools
from contextlib import closing

import pytest

from tests.gateways.running import slack_gateway
from tests.gateways.slack_server import MENTION, Slack, heading_of, typed
from tests.support.checks import refused
from tests.support.team import Team

pytestmark = pytest.mark.slow

CHANNELS = [f"CASK{number}" for number in range(20)]
SETTINGS = f"""
users = ["UDANA", "UERIN", "UGUEST", "UOUTSIDE"]
guests = ["UWELCOME"]
bots = ["BPAGER"]
channels = {CHANNELS}
direct_messages = true

[links]
Release = "CLINK"
"""
CODE = 'if (a < b && c > d) { x = *p & ~y; } // "&lt;" std::b::c'
_numbers = itertools.count()


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with (
        closing(Slack([*CHANNELS, "CLINK", "CELSEWHERE"])) as slack,
        closing(Team(tmp_path_factory.mktemp("team"), automatic_replies=4)) as team,
    ):
        slack.write("CLINK", "This was written before the link.", events=0)
        team.alice.api("POST", "/v1/subscriptions", channel="release")
        team.alice.api.session().send("#release", "So was this.")
        yield team, slack, slack_gateway(team, slack, SETTINGS).start()


class Scene:
    """A member with a session, and a channel from which they are asked."""

    def __init__(self, team, slack, gateway):
        number = next(_numbers)
        self.team = team
        self.slack = slack
        self.gateway = gateway
        self.wait_for = gateway.wait_for
        self.channel = CHANNELS[number]
        self.name = f"bob{number}"
        self.api = team.alice.api.add(self.name)
        self.session = self.api.session("work", repo=f"shop{number}", shows="channels")

    def write(self, text, **more):
        return self.slack.write(self.channel, text, **more)

    def ask(self, text, to=None, **more):
        return self.write(f"{MENTION} ask {to or self.name} {text}", **more)

    def inbox(self):
        path = f"{self.session.path}/inbox"
        return self.api("GET", path, epoch=1, shows="channels")["messages"]

    def take_mail(self):
        """The one message that comes next, which is then acknowledged."""
        (mail,) = self.wait_for(self.inbox)
        fields = {"epoch": 1, "shows": "channels", "message_ids": [mail["message_id"]]}
        self.api("POST", f"{self.session.path}/ack", **fields)
        return mail

    def answer(self, mail, body, **more):
        return self.session.send(None, body, reply_to=mail["message_id"], **more)

    def sees(self, words, thread, channel=None):
        channel = channel or self.channel
        self.wait_for(lambda: any(words in text for text in self.slack.said(channel, thread)))


@pytest.fixture
def scene(shared):
    scene = Scene(*shared)
    yield scene
    assert scene.slack.faults == []
    assert "secret" not in scene.gateway.log


def test_a_question_its_status_its_answer_and_a_follow_up_all_stay_in_one_thread(scene):
    scene.session.report(blocked="approval")
    thread = scene.ask(f"Is <http://main.py|main.py> right, <@UDANA>?\n```{typed(CODE)}```")
    scene.sees("not yet delivered: the session is waiting for its user's approval", thread)
    scene.session.report(busy=True)
    question = scene.take_mail()
    assert question["body"] == f"Is main.py right, @Dana?\n```{CODE}```"
    assert (question["kind"], question["from_member"]) == ("question", "slack")
    assert question["author"] == {"service": "Slack", "name": "Dana (UDANA)", "is_bot": False}
    scene.sees(f"Delivered to {scene.name}/work. No answer yet: the session is busy.", thread)

    answer = scene.answer(question, f"<!channel> @here No:\n```c\n{CODE}\n```")
    scene.sees(CODE, thread)
    scene.sees("Answered by", thread)
    _, posted = scene.slack.from_app(scene.channel, thread)
    assert heading_of(posted) == f"From {scene.name}/work"
    prose, code = posted["blocks"][1]["elements"]
    assert prose["elements"][0]["text"] == "<!channel> @here No:\n"
    assert (code["type"], code["elements"][0]["text"]) == ("rich_text_preformatted", CODE)

    scene.write("Thanks. And the tests?", thread=thread, user="UERIN")
    follow_up = scene.take_mail()
    assert follow_up["reply_to"] == answer["message_id"]
    assert follow_up["author"]["name"] == 'alice". Sent by team member (UERIN)'
    assert follow_up["from_member"] == "slack"
    assert scene.slack.from_app(scene.channel) == []


def test_a_long_answer_comes_whole_in_numbered_parts(scene):
    thread = scene.ask("What does the log say?", to=f"repo:{scene.session.fields['repo']}")
    log = "".join(f"line {number} & more\n" for number in range(330))
    scene.answer(scene.take_mail(), log)
    scene.sees("line 329", thread)
    parts = scene.slack.from_app(scene.channel, thread)[1:]
    assert "".join(scene.slack.said(scene.channel, thread)[1:]) == log
    assert [heading_of(part).partition(" (")[2] for part in parts] == [
        "part 1 of 3)",
        "part 2 of 3)",
        "part 3 of 3)",
    ]


def test_sessions_are_listed_and_each_failure_is_explained(scene):
    listing = scene.write(f"{MENTION} sessions")
    scene.sees(f"{scene.name}/work ({scene.session.id}): idle, in shop", listing)
    assert "slack/" not in scene.slack.said(scene.channel, listing)[0]
    scene.sees("ask bob QUESTION", scene.write(f"{MENTION} what can you do?"))
    scene.sees("Not sent. No session or member is called 'nobody'", scene.ask("Hi", to="nobody"))

    direct = f"D{scene.channel}"
    scene.sees("one person", scene.slack.write(direct, "ask @ALL Hi"), direct)
    scene.api("PUT", "/v1/inbound", policy="hold")
    thread = scene.slack.write(direct, f"ask @{scene.name}: Are you there?")
    scene.sees("holds incoming mail for review", thread, direct)
    scene.api("POST", "/v1/held/release", discard=True)
    scene.sees("No answer will come.", thread, direct)
    assert scene.inbox() == []


def test_only_allowed_users_in_allowed_channels_reach_a_session(scene):
    outsiders = ["UNOTLISTED", "UGUEST", "UOUTSIDE"]
    for user in outsiders:
        scene.ask("Let me in.", user=user)
    scene.ask("Let me in.", user="UDANA", bot_id="BOTHER")
    scene.slack.write("CELSEWHERE", f"{MENTION} ask {scene.name} Let me in.")
    scene.write("This is not for the app.")
    for odd in ("text", {"type": "message", "user": "UDANA"}, {"type": "reaction_added"}):
        scene.slack.send_event(odd)
    thread = scene.ask("I am a listed guest.", user="UWELCOME")
    assert scene.take_mail()["body"] == "I am a listed guest."
    scene.write("Let me in too.", user="UGUEST", thread=thread)
    scene.write("And once more.", user="UWELCOME", thread=thread)
    assert scene.take_mail()["body"] == "And once more."

    told = [(channel, user) for channel, user, _ in scene.slack.ephemeral[-5:]]
    assert told == [
        *((scene.channel, user) for user in outsiders),
        ("CELSEWHERE", "UDANA"),
        (scene.channel, "UGUEST"),
    ]
    scene.wait_for(lambda: not scene.slack.unacknowledged)


def test_the_loop_guard_stops_a_slack_bot_but_not_a_person(scene):
    bot = {"user": None, "bot_id": "BPAGER", "subtype": "bot_message", "username": "Pager"}
    thread = scene.ask("Round 0", **bot)
    for number in (1, 2):
        mail = scene.take_mail()
        assert mail["author"] == {"service": "Slack", "name": "Pager (BPAGER)", "is_bot": True}
        scene.answer(mail, f"Answer {number}")
        scene.sees(f"Answer {number}", thread)
        scene.write(f"Round {number}", thread=thread, **bot)
    with refused("loop_detected"):
        scene.answer(scene.take_mail(), "One too many")
    assert scene.slack.said(scene.channel, thread) == ["Answer 1", "Answer 2"]

    for number in range(4):
        scene.write(f"A person's round {number}", thread=thread)
        scene.answer(scene.take_mail(), f"Fine {number}")


def test_a_linked_channel_carries_posts_both_ways_in_their_threads_and_with_no_echo(scene):
    slack = scene.slack
    scene.api("POST", "/v1/subscriptions", channel="release")
    slack_thread = slack.write("CLINK", "Shall we ship?", files=[{"id": "F1"}])
    post = scene.take_mail()
    assert (post["channel"], post["wake"]) == ("release", False)
    assert post["body"] == "Shall we ship?\n[1 file(s) attached in Slack were not passed on]"

    scene.answer(post, "This is only for Dana.")
    assert "reply_all" in scene.take_mail()["body"]
    scene.answer(post, "Yes, on Monday.", reply_all=True)
    ours = scene.session.send("#release", "1.4 is out.")
    scene.sees("1.4 is out.", None, "CLINK")
    (root,) = slack.from_app("CLINK")
    assert heading_of(root) == f"From {scene.name} in #release"
    assert slack.said("CLINK", slack_thread) == ["Yes, on Monday."]

    slack.write("CLINK", "From a guest.", user="UGUEST")
    slack.write("CLINK", "Well done.", thread=root["ts"])
    assert scene.take_mail()["reply_to"] == ours["message_id"]
    history = scene.api("GET", "/v1/messages", channel="release")["messages"]
    assert [(each["from_member"], each["body"][:10]) for each in history] == [
        ("alice", "So was thi"),
        ("slack", "Shall we s"),
        (scene.name, "Yes, on Mo"),
        (scene.name, "1.4 is out"),
        ("slack", "Well done."),
    ]
    assert 'Slack user "Dana (UDANA)" by way of slack' in scene.team.alice.ok(
        "history", "--channel", "release"
    )
    assert len(slack.messages["CLINK"]) == 6


def test_mail_that_cannot_reach_slack_is_sent_back_with_the_reason(scene):
    scene.session.send("@slack", "Hello, whoever you are.")
    assert "reply_to" in scene.take_mail()["body"]

    thread = scene.ask("Are you there?")
    question = scene.take_mail()
    scene.sees(scene.name, thread)
    scene.slack.mishaps["chat.postMessage", scene.channel].append("is_archived")
    scene.answer(question, "Yes.")
    assert "is_archived" in scene.take_mail()["body"]


def test_retries_429s_lost_answers_and_dropped_sockets_neither_double_nor_lose(scene):
    slack = scene.slack
    slack.mishaps["chat.postMessage", scene.channel] += [429, "lost"]
    slack.mishaps["conversations.replies", scene.channel].append(429)
    thread = scene.ask("Once?", events=3)
    scene.answer(scene.take_mail(), "Once.")
    scene.sees("Once.", thread)
    assert len(slack.said(scene.channel, thread)) == 2

    scene.write("Slack never sent this one.", thread=thread, events=0)
    slack.drop_socket()
    assert scene.take_mail()["body"] == "Slack never sent this one."

    hellos = slack.hellos
    slack.ask_to_reconnect()
    scene.wait_for(lambda: slack.hellos > hellos)
    scene.write("The last.", thread=thread, events=2)
    assert scene.take_mail()["body"] == "The last."
    assert len(scene.api("GET", "/v1/messages")["messages"]) == 4
