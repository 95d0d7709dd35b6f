"""Mail that the host took as it was exiting, and left out of its transcript."""

import json
from contextlib import closing

import pytest

from brigade_mcp.local.seen import Seen
from brigade_mcp.pump import unsaved
from tests.support.host import context_of
from tests.support.processes import wait_for
from tests.support.team import bodies


class Conversation:
    """One of bob's, whose transcript the test writes."""

    def __init__(self, team, transcript):
        self.transcript = transcript
        self.alice = team.alice.api.session()
        self.bob = team.member("bob").host()
        self.write("user", "hello")
        self.show("hello")

    def write(self, kind, text):
        with self.transcript.open("a") as file:
            print(json.dumps({"type": kind, "content": text}), file=file)

    def show(self, prompt):
        self.bob.hook("UserPromptSubmit", prompt=prompt, transcript_path=str(self.transcript))

    def take(self, way):
        """Have a message go in by this way. Return the text that holds it."""
        self.message = self.alice.send(self.bob.id, "news", wake=way == "post")["message_id"]
        if way == "post":
            post = self.bob.inbox.next()
            self.show(post)
            return post
        if way == "context":
            return wait_for(lambda: context_of(self.bob.hook("PostToolBatch")))
        return json.dumps(self.bob.mcp.call("TeamReadInbox"))

    def status(self):
        return self.alice.api.status(self.message)

    def resume(self):
        """Return the mail that waits afterwards."""
        self.bob.mcp.close()
        self.bob.start()
        return bodies(self.bob.mcp.call("TeamReadInbox"))


@pytest.fixture
def conversation(team, tmp_path):
    return Conversation(team, tmp_path / "transcript.jsonl")


@pytest.mark.parametrize("way", ["post", "context", "result"])
def test_mail_that_the_transcript_lacks_at_the_exit_comes_again(conversation, way):
    text = conversation.take(way)
    assert "news" in text
    conversation.write("queue-operation", text)
    assert conversation.resume() == ["news"]


@pytest.mark.parametrize(("way", "entry"), [("post", "user"), ("context", "attachment")])
def test_mail_that_the_transcript_has_is_delivered_once(conversation, way, entry):
    conversation.write(entry, conversation.take(way))
    assert conversation.resume() == []
    assert conversation.status() == "delivered"


def test_the_sender_is_told_as_soon_as_the_transcript_has_it(conversation):
    post = conversation.take("post")
    # The receipt for a later ping waits for no transcript.
    ping = conversation.alice.send(conversation.bob.id, "ping", kind="ping")["message_id"]
    wait_for(lambda: conversation.alice.api.status(ping) in ("delivered", "answered"))
    assert conversation.status() == "accepted"
    conversation.write("user", post)
    wait_for(lambda: conversation.status() == "delivered")


def test_a_host_that_goes_on_running_has_the_mail_whatever_its_record_shows(monkeypatch):
    mail = unsaved.Unsaved(has_saved=lambda trace: False)
    mail.add(["msg_1"], "marker")
    assert mail.look() == {"msg_1"}
    monkeypatch.setattr(unsaved, "_PATIENCE_SECONDS", 0)
    assert mail.look() == set()


def test_a_delivery_that_was_taken_back_can_be_made_again(tmp_path):
    with closing(Seen(tmp_path / "seen")) as seen:
        seen.record_clearing()
        seen.record(["msg_1", "msg_2"], "delivered")
        seen.take_back(["msg_1", "msg_2"])
        seen.record(["msg_2"], "delivered")
    with closing(Seen(tmp_path / "seen")) as seen:
        seen.catch_up()
        assert [seen.status("msg_1"), seen.status("msg_2")] == [None, "delivered"]
        assert seen.is_cleared_away("msg_1")
