"""Gemini's host with a stand-in for a later Gemini CLI, whose transcript does not show mail."""

import json
import subprocess
import sys

import pytest

from brigade_mcp.local import hook_command
from tests.support.host import roster
from tests.support.mcp import Mcp
from tests.support.processes import ROOT, wait_for

pytestmark = pytest.mark.slow

SERVER = f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
from brigade_mcp.host.gemini.host import GeminiHost
from brigade_mcp.server.app import run
host = GeminiHost()
host.state.one_shot = False  # The process that stands in for Gemini has no terminal.
run(host)
"""


def test_mail_that_the_transcript_never_shows_is_left_for_the_inbox(team, closing, tmp_path):
    bob = team.joined("bob")
    transcript = tmp_path / "session.jsonl"
    transcript.touch()

    def hook(name, **fields):
        with transcript.open("ab") as file:
            file.write(b'{"kind": "a new form"}\n[]\n\xff\n')
        common = {"hook_event_name": name, "session_id": "one", "transcript_path": str(transcript)}
        command = [sys.executable, hook_command.__file__, "gemini"]
        event = json.dumps(common | fields)
        return subprocess.run(
            command, env=bob.env, input=event, capture_output=True, text=True
        ).stdout

    def sessions():
        return [row for row in roster(team).values() if row["host"] == "gemini"]

    hook("SessionStart")  # As in the real one, this is ahead of the server.
    server = closing(Mcp(bob.env, command=[sys.executable, "-c", SERVER]))
    (row,) = wait_for(sessions)
    assert row["delivery"] == "hooks"
    alice = team.alice.api.session()
    message = alice.send(row["session_id"], "Unconfirmed")["message_id"]
    bob.ok("ping", row["session_id"])

    for _ in range(2):
        assert "Unconfirmed" in hook("BeforeAgent", prompt="Carry on")
        hook("AfterAgent", prompt_response="ok")
    wait_for(lambda: sessions()[0]["delivery"] == "inbox")
    answer = hook("BeforeAgent", prompt="Carry on")
    assert "Unconfirmed" not in answer
    assert "Call TeamReadInbox" in answer
    assert alice.api.status(message) == "accepted"
    assert [mail["body"] for mail in server.call("TeamReadInbox")["messages"]] == ["Unconfirmed"]
