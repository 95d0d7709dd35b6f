"""`brigade hook`, against real MCP servers. This process stands in for their host."""

import json
import os
import shlex
import socket
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from brigade_mcp.local import hook_command
from tests.support.mcp import Mcp
from tests.support.processes import BRIGADE, wait_for

TOY = (sys.executable, str(Path(__file__).with_name("toy.py")))
HOOK = (sys.executable, "-I", "-S", hook_command.__file__, "toy")


def entries(env):
    return sorted(Path(env["BRIGADE_HOME"], "hooks").glob("toy.*.json"))


@pytest.fixture
def start(closing):
    def start_server(env, key=""):
        count = len(entries(env))
        server = closing(Mcp(env | {"TOY_KEY": key}, command=TOY))
        wait_for(lambda: len(entries(env)) > count)
        return server

    return start_server


def hook(env, event, command=HOOK):
    content = event if isinstance(event, bytes) else json.dumps(event).encode()
    finished = subprocess.run(command, env=env, input=content, capture_output=True)
    assert (finished.returncode, finished.stderr) == (0, b"")
    return json.loads(finished.stdout) if finished.stdout else None


def test_a_hook_finds_the_server_of_its_conversation_or_else_of_its_host(env, start):
    by_process = start(env).process.pid
    by_conversation = start(env, key="talk-1").process.pid
    through_a_shell = ("sh", "-c", f"{shlex.join(HOOK)}; true")
    from_another_host = (sys.executable, "-c", f"import subprocess; subprocess.run({HOOK})")

    assert hook(env, {"session_id": "talk-1"})["pid"] == by_conversation
    assert hook(env, {"sessionId": "talk-1"})["pid"] == by_conversation
    assert hook(env, {"session_id": "talk-2"})["pid"] == by_process
    assert hook(env, {}, through_a_shell)["pid"] == by_process
    assert hook(env, {}, (*BRIGADE, "hook", "toy", "Start"))["fields"] == ["event"]
    assert hook(env, {}, from_another_host) is None


@pytest.mark.slow
def test_mail_is_delivered_only_once_the_answer_has_been_printed(team, start):
    env = team.member("bob").env
    address = start(env).call("TeamListSessions")["self"]["session_id"]
    alice = team.alice.api.session()
    message = alice.send(address, "Hello, toy.")["message_id"]

    def mail_goes_to_a_hook_that_is_killed():
        connection = hook_command.Connection(entry["port"], deadline=None)
        connection.send({"secret": entry["client_secret"]})
        connection.receive()
        connection.send({"id": 1, "event": {"event": "prompt"}})
        answer = connection.receive()["answer"]
        connection.close()
        return "Hello, toy." in answer["context"]

    entry = json.loads(entries(env)[0].read_text())
    wait_for(mail_goes_to_a_hook_that_is_killed)
    wait_for(mail_goes_to_a_hook_that_is_killed)
    assert alice.api.status(message) == "accepted"

    wait_for(lambda: "Hello, toy." in hook(env, {"event": "prompt"})["context"])
    wait_for(lambda: alice.api.status(message) == "delivered")
    assert hook(env, {"event": "prompt"}) == {"context": ""}


def test_only_this_user_can_get_in_and_bad_lines_harm_nothing(env, start):
    server = start(env)
    (path,) = entries(env)
    entry = json.loads(path.read_text())
    greeting = hook_command.encode({"secret": entry["client_secret"]})

    def replies_to(content):
        with socket.create_connection(("127.0.0.1", entry["port"])) as connection:
            try:
                connection.sendall(content)
                return connection.makefile("rb").read()
            except ConnectionError:
                return b""

    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert replies_to(b'{"secret": "wrong"}\n{"id": 1, "event": {}}\n') == b""
    assert replies_to(b"GET / HTTP/1.1\r\n\r\n") == b""
    for line in (b"[]\n", b"\xff\n", b"[" * 100_000 + b"\n", b"x" * 5_000_000):
        assert b"answer" not in replies_to(greeting + line)
    assert hook(env, {"event": "fail"}) is None
    assert hook(env, {"small": 1, "large": "x" * 5_000_000})["fields"] == ["small"]

    server.close()
    assert entries(env) == []


def test_a_stale_entry_whose_port_is_taken_learns_nothing_and_is_not_believed(env, start):
    own_pid = start(env).process.pid
    with socket.create_server(("127.0.0.1", 0)) as other_program:
        port = other_program.getsockname()[1]
        stale = {"version": 1, "port": port, "client_secret": "old", "server_secret": "gone"}
        entries(env)[0].with_name(f"toy.talk.{port}.json").write_text(json.dumps(stale))
        entries(env)[0].with_name(f"toy.{os.getpid()}.1.json").write_text("{")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(HOOK, env=env, **pipes) as command:
            command.stdin.write(b'{"session_id": "talk", "prompt": "private"}')
            command.stdin.close()
            with other_program.accept()[0] as connection:
                connection.sendall(b'{"secret": "guess"}\n{"id": 1, "answer": {"pid": 0}}\n')
                heard = connection.recv(1000)
            answer = json.loads(command.stdout.read())

    assert b"private" not in heard
    assert answer["pid"] == own_pid


@pytest.mark.parametrize("content", [b"{}", b"", b"[1]", b"\xff"], ids=str)
def test_without_a_server_a_hook_prints_nothing_and_succeeds(env, content):
    assert hook(env, content) is None


def test_a_hook_loads_nothing_but_the_standard_library(env):
    command = (*BRIGADE, "hook", "toy")
    timed = (command[0], "-X", "importtime", *command[1:])
    imports = subprocess.run(timed, env=env, input="{}", capture_output=True, text=True).stderr

    assert "hook_command" in imports
    assert not any(name in imports for name in ("click", "pydantic", "anyio"))
