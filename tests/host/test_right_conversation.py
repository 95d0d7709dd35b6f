"""Mail counts as delivered only in the main conversation of a session that its user will see."""

import json
import re
import subprocess
import threading
import time
from pathlib import Path

import pytest

from tests.support.claude import run_once, stop_background_sessions
from tests.support.host import roster
from tests.support.model import Use, brigade_tool, news, text_of
from tests.support.processes import wait_for

pytestmark = [pytest.mark.host, pytest.mark.slow]


def is_main(request):
    """The terminal also asks the model for titles and suggestions, with no tools."""
    return bool(request.get("tools"))


def sent_to_model(host):
    return "\n".join(text_of(request["messages"]) for request in host.model.requests)


def git(folder, *args):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run(["git", *identity, *args], cwd=folder, check=True, capture_output=True)


def new_repository(folder):
    folder.mkdir(parents=True)
    git(folder, "init", "-b", "main")
    git(folder, "commit", "--allow-empty", "-m", "first")
    return folder


def test_a_one_shot_run_takes_nobodys_mail_and_a_streaming_host_then_does(team, claude):
    def script(request):
        if "Write a commit title." in news(request):
            return brigade_tool("TeamReadInbox", wait_seconds=1)
        return "Fix the cart"

    person = team.member("bob")
    alice = team.alice.api.session()
    message = alice.send("@bob", "for bob himself")["message_id"]
    run = run_once(person.env, script, "Write a commit title.")

    assert run.stdout == "Fix the cart\n"
    assert '"messages":[]' in run.model.seen()
    assert "for bob himself" not in sent_to_model(run)
    assert alice.api.status(message) == "accepted"
    claude(person).sees("for bob himself")


@pytest.mark.slow
def test_a_subagent_gets_the_answer_to_its_own_question_and_no_other_mail(team, claude):
    alice = team.alice.api.session()

    def script(request):
        if "Delegate." in news(request):
            task = {"description": "help", "prompt": "You help.", "run_in_background": False}
            return Use("Agent", task)
        if "You help." in news(request):
            alice.send(bob.id, "for the main model", kind="question", wake=False)
            team.alice.ok("ping", bob.id)
            return brigade_tool("TeamReadInbox", wait_seconds=1)
        if '"push"' in news(request):
            return brigade_tool("TeamAsk", to=alice.id, body="Which port?")
        return "ok"

    bob = claude(team.member("bob"), script)
    bob.say("Delegate.")
    (question,) = wait_for(alice.inbox, 90)
    alice.send(None, "Port 8080.", reply_to=question["message_id"])
    bob.sees("for the main model")

    conversations = [text_of(request["messages"]) for request in bob.model.requests]
    of_subagent = [text for text in conversations if "Delegate." not in text]
    assert "Port 8080." in of_subagent[-1]
    assert not any("for the main model" in text for text in of_subagent)
    assert bob.model.seen().count("for the main model") == 1


@pytest.mark.slow
@pytest.mark.parametrize("esc_comes", ["before any output", "during a tool"])
def test_a_note_is_in_the_conversation_once_after_esc(team, terminal, esc_comes):
    interrupted = threading.Event()

    def script(request):
        if is_main(request) and "First try" in news(request) and not interrupted.is_set():
            if esc_comes == "during a tool":
                return Use("Bash", {"command": "sleep 3; sleep 100"})
            interrupted.wait(90)
        return "ok"

    def latest():
        requests = [request for request in bob.model.requests if is_main(request)]
        return text_of(requests[-1]["messages"]) if requests else ""

    bob = terminal(team.member("bob"), script, args=["--allowedTools", "Bash"])
    alice = team.alice.api.session()
    note = alice.send(bob.id, "a quiet note", wake=False)["message_id"]
    team.alice.ok("ping", bob.id)
    bob.type("First try")
    wait_for(lambda: "a quiet note" in latest(), 90)
    wait_for(lambda: roster(team)[bob.id]["state"] == "busy")
    if esc_comes == "during a tool":
        wait_for(lambda: alice.api.status(note) == "delivered")
    bob.press("\x1b")
    wait_for(lambda: roster(team)[bob.id]["state"] == "idle")
    interrupted.set()
    if esc_comes == "before any output":
        assert alice.api.status(note) == "accepted"

    bob.type("edited")
    wait_for(lambda: "edited" in latest(), 90)
    assert latest().count("a quiet note") == 1
    wait_for(lambda: alice.api.status(note) == "delivered")


@pytest.mark.slow
def test_a_post_is_in_the_conversation_once_after_esc_before_any_output(team, terminal):
    interrupted = threading.Event()

    def script(request):
        if is_main(request):
            interrupted.wait(90)
        return "ok"

    def latest():
        requests = [request for request in bob.model.requests if is_main(request)]
        return text_of(requests[-1]["messages"]) if requests else ""

    bob = terminal(team.member("bob"), script)
    team.alice.api.session().send(bob.id, "urgent news")
    wait_for(lambda: "urgent news" in latest() and roster(team)[bob.id]["state"] == "busy", 90)
    bob.press("\x1b")
    wait_for(lambda: roster(team)[bob.id]["state"] == "idle")
    interrupted.set()
    bob.type("my own words")
    wait_for(lambda: "my own words" in latest(), 90)
    assert latest().count("urgent news") == 1


@pytest.mark.slow
def test_cd_moves_the_roster_and_into_a_folder_that_is_kept_out_leaves_the_team(team, terminal):
    person = team.joined("bob")
    project = Path(person.env["HOME"]) / "project"
    new_repository(project / "shop")
    (project / "secret").mkdir()
    person.ok("project", "off", cwd=project / "secret")
    trusted = {str(project / "shop"): {"hasTrustDialogAccepted": True}}
    (project.parent / ".claude.json").write_text(json.dumps({"projects": trusted}))
    bob = terminal(person, lambda request: "ok")
    alice = team.alice.api.session()

    bob.type("/cd shop")
    wait_for(lambda: roster(team)[bob.id]["repo"] == "shop")
    bob.type("/cd ../secret")
    wait_for(lambda: bob.id not in roster(team))
    message = alice.send(bob.id, "not for the secret folder")["message_id"]
    bob.type("Hello there.")
    wait_for(lambda: "Hello there." in sent_to_model(bob))
    assert "not for the secret folder" not in sent_to_model(bob)
    assert alice.api.status(message) == "accepted"

    bob.type("/cd ..")
    wait_for(lambda: "not for the secret folder" in sent_to_model(bob), 90)


@pytest.mark.slow
def test_the_roster_follows_a_worktree_and_not_a_shells_cd(team, claude):
    def script(request):
        if "Look around." in news(request):
            return Use("Bash", {"command": "cd vendor"})
        if "Branch off." in news(request):
            return Use("Bash", {"command": "cd .. && echo back-home"})
        if "back-home" in news(request):
            return Use("EnterWorktree", {"name": "cart"})
        return "ok"

    person = team.member("bob")
    project = new_repository(Path(person.env["HOME"]) / "project")
    new_repository(project / "vendor")
    bob = claude(person, script, allowed="Bash,EnterWorktree")
    bob.turn("Look around.")
    team.alice.ok("send", bob.id, "after the cd")
    bob.sees("after the cd")
    assert roster(team)[bob.id]["repo"] == "project"

    bob.say("Branch off.")
    wait_for(lambda: roster(team)[bob.id]["branch"] == "worktree-cart", 60)
    team.alice.ok("send", bob.id, "in the worktree")
    bob.sees("in the worktree")


@pytest.mark.slow
def test_a_refusal_at_the_git_root_keeps_notes_from_a_session_in_a_subfolder(team, claude):
    person = team.member("bob")
    project = new_repository(Path(person.env["HOME"]) / "project")
    (project / ".claude").mkdir()
    (project / ".claude" / "settings.local.json").write_text('{"crossSessionInbound": "refuse"}')
    assert_mail_is_kept_out(team, claude(person, folder="project/api"))


@pytest.mark.slow
def test_a_refusal_in_managed_settings_beats_the_users_own_accept(team, claude, tmp_path):
    person = team.member("bob")
    managed = tmp_path / "managed" / "managed-settings.d"
    managed.mkdir(parents=True)
    (managed / "10-mail.json").write_text('{"crossSessionInbound": "refuse"}')
    accept = ["--settings", '{"crossSessionInbound": "accept"}']
    assert_mail_is_kept_out(team, claude(person, args=accept, managed=managed.parent))


def assert_mail_is_kept_out(team, bob):
    note = team.alice.api.session().send(bob.id, "a quiet note", wake=False)["message_id"]
    team.alice.ok("ping", bob.id)
    bob.turn("Hello.")
    post = team.alice.api.session().send(bob.id, "urgent news")["message_id"]
    for message in (note, post):
        wait_for(lambda message=message: team.alice.api.status(message) == "held")
        assert "a setting" in team.alice.api.record(message)["recipients"][0]["reason"]
    bob.turn("Hello again.")
    assert not re.search("a quiet note|urgent news", sent_to_model(bob))


@pytest.mark.slow
def test_mail_that_comes_during_a_compaction_arrives_after_it(team, claude):
    sent = []

    def script(request):
        if "summary" in news(request).lower() and not sent and is_compacting:
            sent.append(team.alice.api.session().send(bob.id, "during it")["message_id"])
            team.alice.ok("ping", bob.id)
            time.sleep(4)  # An idle host that is silent for this long would get the post again.
            return "<summary>They said hello.</summary>"
        return "ok"

    is_compacting = False
    bob = claude(team.member("bob"), script)
    bob.turn("Hello.")
    is_compacting = True
    bob.say("/compact")
    bob.sees("during it")
    assert "They said hello." in bob.model.seen()
    assert bob.model.seen().count("during it") == 1
    wait_for(lambda: team.alice.api.status(sent[0]) == "delivered")


@pytest.mark.slow
def test_a_fork_gets_an_address_of_its_own_and_none_of_the_originals_mail(team, claude):
    person = team.member("bob")
    original = claude(person)
    original.turn("Hello.")
    conversation = original.events[-1]["session_id"]
    original.close()
    message = team.alice.api.session().send(original.id, "for the original")["message_id"]

    fork = claude(person, args=["--resume", conversation, "--fork-session"])
    team.alice.ok("send", fork.id, "for the fork")
    fork.sees("for the fork")
    assert fork.id != original.id
    assert "for the original" not in sent_to_model(fork)
    assert team.alice.api.status(message) == "accepted"


@pytest.mark.slow
def test_a_session_that_is_sent_to_the_background_keeps_its_address(team, terminal, request):
    person = team.member("bob")
    bob = terminal(person, lambda request: "ok")
    request.addfinalizer(lambda: stop_background_sessions(person.env))
    bob.type("Hello there.")
    wait_for(
        lambda: "Hello there." in sent_to_model(bob) and roster(team)[bob.id]["state"] == "idle"
    )
    bob.type("/background")
    wait_for(lambda: "backgrounded" in bob.shows(), 90)

    message = team.alice.api.session().send(bob.id, "after the move")["message_id"]
    wait_for(lambda: team.alice.api.status(message) == "delivered", 90)
    wait_for(lambda: "after the move" in sent_to_model(bob))
    latest = [each for each in bob.model.requests if "after the move" in text_of(each["messages"])]
    assert any("Hello there." in text_of(each["messages"]) for each in latest)
