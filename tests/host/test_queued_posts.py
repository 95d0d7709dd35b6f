"""Posts that Claude Code has queued, and then submits together or more than once."""

import json
import threading
from pathlib import Path

import pytest

from tests.support.host import roster
from tests.support.model import news, text_of
from tests.support.processes import wait_for

pytestmark = [pytest.mark.host, pytest.mark.slow]


def conversation(host):
    requests = [request for request in host.model.requests if request.get("tools")]
    return text_of(requests[-1]["messages"]) if requests else ""


def transcript(person):
    files = (Path(person.env["HOME"]) / ".claude" / "projects").glob("*/*.jsonl")
    return "".join(file.read_text(errors="replace") for file in files)


def final_counts(bob, *texts):
    """How often each text is in the conversation, once all are and two more prompts have gone."""
    wait_for(lambda: texts[0] in conversation(bob), 90)
    for prompt in ("Anything new?", "And now?"):
        bob.type(prompt)
        wait_for(lambda prompt=prompt: prompt in conversation(bob), 90)
    return [conversation(bob).count(text) for text in texts]


@pytest.mark.parametrize("kind", ["posts", "prompts"])
def test_a_note_goes_in_once_when_queued_prompts_start_a_turn_together(team, terminal, kind):
    may_end = threading.Event()

    def script(request):
        if request.get("tools") and "Think hard." in news(request):
            may_end.wait(120)
        return "ok"

    person = team.member("bob")
    bob = terminal(person, script)
    bob.type("Think hard.")
    wait_for(lambda: "Think hard." in conversation(bob), 90)
    for text in ("first words", "second words"):
        if kind == "prompts":
            bob.type(text)
        else:
            team.alice.api.session().send(bob.id, text)
        wait_for(lambda text=text: text in transcript(person), 90)
    team.alice.api.session().send(bob.id, "a quiet note", wake=False)
    team.alice.ok("ping", bob.id)
    may_end.set()
    assert final_counts(bob, "second words", "first words", "a quiet note") == [1, 1, 1]


def test_a_note_that_went_with_a_post_is_there_once_after_esc(team, terminal):
    interrupted = threading.Event()

    def script(request):
        if request.get("tools"):
            interrupted.wait(120)
        return "ok"

    bob = terminal(team.member("bob"), script)
    team.alice.api.session().send(bob.id, "a quiet note", wake=False)
    team.alice.api.session().send(bob.id, "urgent news")
    wait_for(lambda: "a quiet note" in conversation(bob), 90)
    wait_for(lambda: roster(team)[bob.id]["state"] == "busy")
    bob.press("\x1b")
    wait_for(lambda: roster(team)[bob.id]["state"] == "idle")
    interrupted.set()
    assert final_counts(bob, "urgent news", "a quiet note") == [1, 1]


def with_slow_hook(started):
    """The flags for a hook that holds up the first post, and makes the file `started`."""
    slow_once = f"grep -q did:brigade && [ ! -e {started} ] && touch {started} && sleep 100; true"
    hooks = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": slow_once}]}]}
    return ["--settings", json.dumps({"hooks": hooks})]


def test_a_post_is_not_lost_to_esc_while_another_plugins_hook_runs(team, terminal, tmp_path):
    started = tmp_path / "started"
    bob = terminal(team.member("bob"), lambda request: "ok", args=with_slow_hook(started))
    alice = team.alice.api.session()
    team.alice.api.session().send(bob.id, "a quiet note", wake=False)
    message = alice.send(bob.id, "urgent news")["message_id"]
    wait_for(lambda: started.exists() and alice.api.status(message) == "delivered", 90)
    bob.press("\x1b")
    assert final_counts(bob, "urgent news", "a quiet note") == [1, 1]


def test_a_post_is_not_lost_to_an_exit_just_after_its_hook(team, terminal, tmp_path):
    started = tmp_path / "started"
    person = team.member("bob")
    bob = terminal(person, lambda request: "ok", args=with_slow_hook(started))
    bob.type("Hello.")
    wait_for(lambda: '"type":"assistant"' in transcript(person), 90)
    message = team.alice.api.session().send(bob.id, "urgent news")["message_id"]
    (seen,) = person.home.rglob("ses_*.seen")
    wait_for(lambda: started.exists() and message in seen.read_text(), 90)
    bob.close()
    wait_for(lambda: bob.id not in roster(team))
    assert "urgent news" not in conversation(bob)
    resumed = terminal(person, lambda request: "ok", args=["--continue"])
    assert final_counts(resumed, "urgent news") == [1]
