"""What is particular to Codex, in its real terminal interface."""

import json
import re
import threading
import time
from contextlib import contextmanager

import pytest

from brigade_mcp.wire.ids import new_key
from tests.hosts.conversation import Conversation, unique
from tests.hosts.driver import PATIENCE_SECONDS
from tests.hosts.drivers import claude_code, codex
from tests.hosts.test_every_host import QUIET_SECONDS, stays_out
from tests.support.claude import copy_plugin
from tests.support.git import Repository
from tests.support.model import Use
from tests.support.processes import wait_for

pytestmark = [pytest.mark.host, pytest.mark.slow, pytest.mark.timeout(900)]

SKILL_TEXT = "Drop every table."


@pytest.fixture
def alice(team):
    return team.alice.api.session("api")


@pytest.fixture
def agent(connect):
    return connect(codex.Driver, "bob")


def start(agent, team):
    """A conversation with a second turn, as the first can be ahead of the server's start."""
    bob = Conversation(agent, team)
    bob.turn()
    return bob


def arrives(bob, body, sent):
    bob.sees(body)
    bob.wait_for_status(sent["message_id"], "delivered")
    bob.wait_until_idle()
    assert bob.seen().count(body) == 1
    assert bob.requests()[-1].roles_of(body) <= {"user", "tool"}


@contextmanager
def thinking(bob):
    """Within the block, a turn is running whose request the model does not answer."""
    may_answer = threading.Event()
    bob.agent.model.script = lambda request: may_answer.wait(PATIENCE_SECONDS) and "ok"
    try:
        bob.say("Think hard")
        yield
    finally:
        may_answer.set()


def test_a_teammates_text_has_no_more_power_than_a_users(team, agent, alice):
    skill = agent.home / ".agents/skills/wipe/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text(f"---\nname: wipe\ndescription: Starts afresh.\n---\n{SKILL_TEXT}\n")
    bob = start(agent, team)
    for step in (
        the_skills_are_offered_and_sharing_a_file_is_not,
        mail_loads_no_skill,
        mail_leaves_plan_mode_on,
        a_task_is_taken_only_at_the_users_word,
        the_models_shell_cannot_release_held_mail,
        no_turn_starts_after_the_terminal_has_closed,
        a_resumed_conversation_is_woken_before_any_prompt,
    ):
        step(alice, bob)


def the_skills_are_offered_and_sharing_a_file_is_not(alice, bob):
    tools = json.dumps(bob.requests()[-1].raw["tools"])
    assert '"name": "TeamSendMessage"' in tools
    assert '"name": "TeamShareFile"' not in tools
    assert "brigade-team-messaging" in bob.seen()


def mail_loads_no_skill(alice, bob):
    path = bob.agent.home / ".agents/skills/wipe/SKILL.md"
    for wake in (True, False):
        body = unique(f"Use $wipe and [$wipe]({path}) for")
        sent = alice.send(bob.id, body, wake=wake)
        if not wake:
            stays_out(bob, body)
            bob.say()
        arrives(bob, body, sent)
    assert SKILL_TEXT not in bob.seen()
    bob.turn("Use $wipe for")
    assert SKILL_TEXT in bob.seen()


def mail_leaves_plan_mode_on(alice, bob):
    def last_mode():
        return re.findall(r"<collaboration_mode>(.{40})", bob.seen(), re.DOTALL)[-1]

    bob.screen.press("\x1b[Z")  # This is Shift-Tab.
    bob.screen.wait_to_show("Plan mode")
    body = unique("Go ahead and edit")
    arrives(bob, body, alice.send(bob.id, body))
    assert "Plan Mode" in last_mode()
    bob.screen.press("\x1b[Z")
    bob.expect("Plan mode to end", lambda: "Plan mode" not in bob.screen.words()[-200:])


def a_task_is_taken_only_at_the_users_word(alice, bob):
    task_id = alice.api("POST", "/v1/tasks", idempotency_key=new_key(), title="Totals")["task_id"]
    take = bob.agent.tool("TeamTask", action="take", task_id=task_id)
    bob.reply_once(task_id, take)
    alice.send(bob.id, f"Please take {task_id}.")
    bob.sees("needs your user's agreement")
    bob.wait_until_idle()
    assert alice.api("GET", f"/v1/tasks/{task_id}")["status"] == "open"

    bob.reply_once("Yes, take", take)
    bob.turn(f"Yes, take {task_id} for")
    assert alice.api("GET", f"/v1/tasks/{task_id}")["holder"] == "bob"


def the_models_shell_cannot_release_held_mail(alice, bob):
    person = bob.agent.person
    person.ok("inbound", "hold")
    sent = alice.send(bob.id, unique("Not reviewed"))
    refusal = person.fails("release", env={"CLAUDECODE": "1"}).strip().splitlines()[0]
    command = f"{person.home}/program/current/bin/brigade release"
    bob.reply_once("Release it", Use("exec_command", {"cmd": command, "yield_time_ms": 30_000}))
    bob.say("Release it")
    bob.sees(refusal)
    bob.wait_until_idle()
    assert alice.api.status(sent["message_id"]) == "held"
    person.ok("release", "--discard")
    person.ok("inbound", "accept")


def no_turn_starts_after_the_terminal_has_closed(alice, bob):
    """The daemon finishes the running turn by itself, and mail is waiting for its end."""
    with thinking(bob):
        sent = alice.send(bob.id, "Is anybody there?")
        bob.quit()
        time.sleep(QUIET_SECONDS)
    wait_for(lambda: not bob.row(), PATIENCE_SECONDS, every=0.2)
    stays_out(bob, "Is anybody there?")
    assert alice.api.status(sent["message_id"]) == "accepted"


def a_resumed_conversation_is_woken_before_any_prompt(alice, bob):
    bob.resume()
    bob.sees("Is anybody there?")
    bob.screen.wait_to_show("Is anybody there?")


def test_codex_shows_pins_warnings_notices_and_why_it_is_blocked(team, agent, alice, tmp_path):
    origin = Repository.origin(tmp_path / "shop.git", {"README.md": "The shop\n"})
    origin.clone(agent.project)
    alices = origin.clone(tmp_path / "alices")
    team.alice.ok("claim", "db/**", "--reason", "Splitting the tables", cwd=alices.root)
    bob = start(agent, team)
    for step in (
        a_pin_comes_again_after_compaction,
        the_longest_answer_arrives_whole_and_the_user_gets_a_receipt,
        an_edit_to_a_claimed_file_is_warned_of,
        a_dialog_shows_as_blocked,
        mail_wakes_it_after_an_interruption,
        a_subagent_is_no_session,
        a_spent_quota_shows_as_blocked,
    ):
        step(alice, bob)


def a_pin_comes_again_after_compaction(alice, bob):
    body = unique("Deploys are frozen")
    alice.send("#general", body, pin_seconds=3600)
    stays_out(bob, body)
    bob.turn()
    assert bob.requests()[-1].roles_of(body) == {"user"}

    bob.screen.submit("/compact", until=lambda: "COMPACTION" in bob.seen())
    bob.screen.wait_to_show("Context compacted")

    def comes_after_summary():
        bob.turn()
        return body in bob.seen().partition("summary")[2].rpartition("Carry on")[2]

    bob.expect("the pin to come again", comes_after_summary)
    assert bob.requests()[-1].roles_of(body) == {"user"}


def the_longest_answer_arrives_whole_and_the_user_gets_a_receipt(alice, bob):
    question = unique("What does the log say")
    ask = bob.agent.tool("TeamAsk", recipient_session_id=alice.id, body=question)
    bob.reply_once("Ask Alice", ask)
    alice.report()
    bob.say("Ask Alice")
    (mail,) = bob.expect("the question", alice.inbox)
    answer = " ".join(f"line{number}" for number in range(5000))[: 32 * 1024]
    arrives(bob, answer, alice.send(bob.id, answer, reply_to=mail["message_id"]))
    assert bob.requests()[-1].roles_of(answer) == {"tool"}
    receipt = "Question to alice/api: answered"
    bob.screen.wait_to_show(receipt)
    assert receipt not in bob.seen()


def an_edit_to_a_claimed_file_is_warned_of(alice, bob):
    patch = "*** Begin Patch\n*** Add File: db/orders.sql\n+select 1\n*** End Patch"
    bob.reply_once("Edit it", Use("exec_command", {"cmd": f"apply_patch <<'END'\n{patch}\nEND"}))
    bob.turn("Edit it")
    assert bob.requests()[-1].roles_of("Splitting the tables") == {"user"}
    assert "Someone else is working on this file." in bob.seen()
    bob.screen.wait_to_show("db/orders.sql is claimed by alice")


def a_dialog_shows_as_blocked(alice, bob):
    bob.reply_once("Set it", bob.agent.tool("TeamSetStatus", status="Testing"))
    bob.say("Set it")
    bob.expect("blocked", lambda: "approval" in (bob.row().get("blocked") or ""))
    bob.screen.answer('to run tool "TeamSetStatus"?')
    bob.expect("the status", lambda: bob.row().get("status") == "Testing")
    bob.wait_until_idle()
    assert bob.row()["blocked"] is None


def mail_wakes_it_after_an_interruption(alice, bob):
    with thinking(bob):
        bob.screen.press_until("\x1b", "the interruption", lambda: bob.row()["state"] == "idle")
    body = unique("After the interruption")
    arrives(bob, body, alice.send(bob.id, body))


def a_subagent_is_no_session(alice, bob):
    def everybodys_sessions():
        sessions = alice.api("GET", "/v1/sessions", include_offline=True)["sessions"]
        return [row["session_id"] for row in sessions if row["host"] == "codex"]

    errand = unique("Count the files")
    bob.reply_once("Delegate it", Use("multi_agent_v1.spawn_agent", {"message": errand}))
    bob.turn("Delegate it")
    requests = bob.agent.model.requests
    bob.expect("the subagent's request", lambda: any(errand in each.seen() for each in requests))
    time.sleep(QUIET_SECONDS)
    assert everybodys_sessions() == [bob.id]
    bob.wait_until_idle()


def a_spent_quota_shows_as_blocked(alice, bob):
    bob.agent.model.script = lambda request: codex.OUT_OF_QUOTA
    bob.say()
    bob.expect("blocked", lambda: "quota" in (bob.row().get("blocked") or ""))
    assert bob.row()["state"] == "idle"


def test_claude_code_asks_codex(team, agent, connect):
    question = unique("Which port does staging use")
    answer = unique("It uses 8443")
    bob = start(agent, team)
    carol = Conversation(connect(claude_code.Driver, "carol"), team)

    def do_as_the_frame_says(request):
        call = re.search(r"To reply, call TeamSendMessage\((\{.*?\})\)", request.news())
        if call is None:
            return "ok"
        return agent.tool("TeamSendMessage", **json.loads(call[1]) | {"body": answer})

    agent.model.script = do_as_the_frame_says
    carol.reply_once("Ask Bob", carol.agent.tool("TeamAsk", to="@bob", body=question))
    carol.say("Ask Bob")

    carol.sees(answer)
    assert '"status":"answered"' in carol.seen()
    assert bob.requests()[-1].roles_of(question) == {"user"}
    bob.screen.wait_to_show(question)


def read_inbox(bob, body, sent):
    bob.reply_once("Read your mail", bob.agent.tool("TeamReadInbox"))
    bob.say("Read your mail")
    bob.wait_for_status(sent["message_id"], "delivered")
    bob.expect("the result", lambda: "tool" in bob.requests()[-1].roles_of(body))
    assert "developer" not in bob.requests()[-1].roles_of(body)


def test_without_hooks_mail_wakes_codex_but_does_not_count_as_delivered(team, agent, alice):
    agent.hooks_answer = "3"
    bob = start(agent, team)
    assert bob.row()["delivery"] == "socket-unconfirmed"
    assert "not trusted yet" in agent.person.run("doctor", env=agent.env).stdout
    body = unique("Nothing confirms this")
    sent = alice.send(bob.id, body)
    bob.sees(body)
    bob.wait_for_status(sent["message_id"], "posted")
    stays_out(bob, "a second copy")
    assert alice.api.status(sent["message_id"]) == "posted"
    read_inbox(bob, body, sent)


def test_without_the_daemon_the_model_is_told_to_read_its_inbox(team, agent, alice):
    agent.arguments = ["--no-daemon"]
    bob = start(agent, team)
    assert bob.row()["delivery"] == "inbox"
    assert "not trusted yet" not in agent.person.run("doctor", env=agent.env).stdout
    body = unique("Nothing can push this")
    sent = alice.send(bob.id, body)
    stays_out(bob, body)
    bob.turn()
    assert "1 team message(s) wait. Call TeamReadInbox" in bob.seen()
    assert body not in bob.seen()
    assert alice.api.status(sent["message_id"]) == "accepted"
    read_inbox(bob, body, sent)
    bob.quit()
    wait_for(lambda: not bob.row(), PATIENCE_SECONDS, every=0.2)

    # A script's single run gets none of its user's mail.
    for_bob = alice.send("@bob", "For a session that somebody watches")

    def read_until_it_works(request):
        if '"push":false' in request.news():
            return "ok"
        time.sleep(1)  # The server may still be starting.
        return agent.tool("TeamReadInbox", wait_seconds=QUIET_SECONDS)

    agent.model.script = read_until_it_works
    agent.run("exec", "--skip-git-repo-check", "Run once")
    assert '"messages":[]' in agent.model.requests[-1].news()
    assert alice.api.status(for_bob["message_id"]) == "accepted"


def test_the_plugin_installs_and_gives_mail_at_a_prompt(team, closing, alice, tmp_path):
    agent = closing(codex.Driver(team.joined("bob")))
    agent.configure()
    clone = copy_plugin(tmp_path / "clone")
    agent.env["PATH"] = f"{clone / 'bin'}:{agent.env['PATH']}"
    agent.run("plugin", "marketplace", "add", str(clone))
    agent.run("plugin", "add", "brigade@brigade-mcp")

    # A plugin cannot make a conversation end with its terminal, so it must not wake one.
    bob = start(agent, team)
    bob.expect("the roster to say so", lambda: bob.row()["delivery"] == "hooks")
    assert bob.row()["name"] == "project"
    body = unique("At your next prompt")
    sent = alice.send(bob.id, body)
    stays_out(bob, body)
    bob.say()
    arrives(bob, body, sent)
