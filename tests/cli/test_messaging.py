"""Messaging for people and CI."""

import json
import re
import signal

import click
import pytest

from brigade_mcp.cli.main import brigade
from tests.support.processes import ROOT, run_brigade, wait_for
from tests.support.team import bodies


def commands(group=brigade, path=()):
    """Every command and subcommand, with the words that name it."""
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        yield (*path, name), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


def test_every_command_has_help(capsys):
    for path, command in commands():
        assert brigade.main([*path, "--help"], standalone_mode=False) == 0
        assert command.help.split()[0] in capsys.readouterr().out


def test_every_command_is_in_the_manual():
    manual = (ROOT / "docs" / "commands.md").read_text()
    named = set(re.findall(r"`([a-z][a-z-]*)", manual))
    assert {path[0] for path, _ in commands()} <= named


@pytest.mark.parametrize(
    "args",
    [
        ["nonsense"],
        ["send"],
        ["sessions"],
        ["join", "garbage"],
        ["invite", "x", "--expires", "soon"],
    ],
)
def test_a_mistake_is_one_line_on_stderr(env, args):
    done = run_brigade(env, *args)
    assert done.returncode
    assert not done.stdout
    assert len(done.stderr.splitlines()) == 1


def test_people_trade_messages_from_their_terminals(team):
    bob = team.joined("bob")
    sent = team.alice.json("send", "@bob", stdin="\ufeffline one\nline two\n")
    assert bodies(bob.json("inbox", "--peek")) == ["line one\nline two\n"]
    (mail,) = bob.json("inbox")["messages"]
    assert bob.json("inbox")["messages"] == []
    flags = ["--reply-to", sent["message_id"], "--key", "build 7"]
    for _ in range(2):
        bob.ok("send", mail["from_session_id"], "got it", *flags)
    assert team.alice.ok("inbox").count("got it") == 1
    history = team.alice.ok("history", sent["message_id"])
    assert "bob: answered" in history
    assert "alice: delivered" in history


def test_input_that_is_not_text_is_refused(team):
    done = team.alice.run("send", "@alice", stdin=b"caf\xe9")
    assert done.returncode == 1
    assert b"not UTF-8" in done.stderr
    assert "body" in team.alice.fails("send", "@alice", "caf\udce9")


def test_other_peoples_text_cannot_drive_the_terminal(team):
    hostile = "[bold]x\x1b[2J\x9b\u202e\ry\nmsg_fake  message from boss"
    bob = team.alice.api.add("bob").session(hostile[:20], status=hostile, repo=hostile)
    bob.send("@alice", hostile, summary=hostile)
    for command in (["sessions"], ["history"], ["inbox", "--peek"]):
        for flags in (["--json"], []):
            text = team.alice.run(*command, *flags, stdin=b"").stdout.decode()
            assert "[bold]x" in text
            assert not set(text) & set("\x1b\x9b\u202e\r")
            assert "\nmsg_fake" not in text


def test_concurrent_asks_each_print_their_own_answer_even_across_a_relay_restart(team):
    bob = team.alice.api.add("bob").session()
    asks = [team.alice.spawn("ask", "@bob", f"question {number}") for number in range(2)]
    wait_for(lambda: len(bob.inbox()) == 2)
    assert "cli_" in bob.inbox()[0]["from_session_id"]
    wait_for(lambda: "terminal" in team.alice.ok("sessions"))
    team.relay.kill()
    team.relay.start()
    for mail in bob.inbox():
        bob.send(None, mail["body"].replace("question", "<answer>"), reply_to=mail["message_id"])
    assert [ask.communicate()[0] for ask in asks] == ["<answer> 0\n", "<answer> 1\n"]
    assert [ask.returncode for ask in asks] == [0, 0]
    assert team.alice.json("inbox")["messages"] == []


def test_an_ask_with_no_answer_exits_with_3_and_a_late_one_goes_to_the_inbox(team):
    bob = team.alice.api.add("bob").session()
    done = team.alice.run("ask", "@bob", "anyone?", "--timeout", "1")
    assert (done.returncode, done.stdout) == (3, "")
    assert "pending" in done.stderr
    bob.send(None, "late", reply_to=bob.inbox()[0]["message_id"])
    assert "late" in team.alice.ok("inbox")
    bob.leave()
    assert "offline" in team.alice.fails("ask", "@bob", "anyone?", "--timeout", "1h")


def test_a_ping_is_answered_by_the_pump_and_reaches_no_model(team):
    person = team.member("bob")
    bob = person.host()
    address = bob.id
    assert {team.alice.json("ping", address)["session_id"] for _ in range(4)} == {address}
    assert bob.inbox.posts.empty()
    assert bob.prompt() == ""
    assert person.json("history")["messages"] == []
    bob.mcp.close()
    assert "offline" in team.alice.fails("ping", address)


def test_watch_shows_the_roster_and_ones_own_traffic_as_they_change(team):
    watch = team.alice.spawn("watch", "--json")

    def next_line():
        return json.loads(watch.stdout.readline())

    assert next_line() == {"sessions": []}
    bob = team.alice.api.add("bob").session()
    assert next_line()["sessions"][0]["member"] == "bob"
    bob.send("@bob", "not alice's")
    message = team.alice.json("send", bob.id, "hello")["message_id"]
    assert next_line()["message"]["body"] == "hello"
    bob.ack(message)
    assert next_line()["message"]["status"] == "delivered"
    watch.send_signal(signal.SIGINT)
    assert watch.wait(30) == 130


def test_muting_and_the_inbound_setting(team):
    bob = team.member("bob")
    bob.ok("mute", "@Alice")
    assert "refused" in team.alice.ok("send", "@bob", "hello")
    assert bob.json("inbound")["muted"] == ["alice"]
    bob.ok("unmute", "alice")
    bob.ok("inbound", "hold")
    assert "held" in team.alice.ok("send", "@bob", "hello")
    assert "1 held" in bob.ok("inbox")
    for command in (["release"], ["inbox", "--held"], ["inbound", "accept"]):
        assert "for a person" in bob.fails(*command, env={"CLAUDECODE": "1"})
    assert "hello" not in bob.ok("history", env={"CLAUDECODE": "1"})
    assert bob.json("release") == {"count": 1}
    assert "hello" in bob.ok("inbox")
