"""A one-shot run goes ahead while its server loads, and is told just what the SDK would say."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from brigade_mcp.host.plain import PlainHost
from brigade_mcp.host.registry import open_host
from brigade_mcp.server.first_answers import (
    HANDSHAKE_VERSIONS,
    MODERN_VERSION,
    FirstAnswers,
    LeftToSdk,
)
from brigade_mcp.server.head_start import is_due
from brigade_mcp.server.listing import SAVED_LIST
from tests.server import tool_list
from tests.support.git import Repository
from tests.support.host import question_of, roster
from tests.support.mcp import encode
from tests.support.processes import ROOT, stop, wait_for
from tests.support.team import bodies

ONE_SHOT = {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}
CLIENTS = {
    "claude": {"name": "claude-code", "title": "Claude Code", "version": "2.1.358"},
    "old-claude": {"name": "claude-code", "version": "2.1.198"},
    "other": {"name": "other", "version": "9.9.9"},
}

# This is `brigade mcp`, but no large library can be imported until the file in $GATE exists.
GATED = """
import os, sys, time

class Gate:
    def find_spec(self, name, path, target=None):
        while name in ("mcp", "pydantic", "httpx") and not os.path.exists(os.environ["GATE"]):
            time.sleep(0.01)

sys.meta_path.insert(0, Gate())
from brigade_mcp.__main__ import mcp_main
from brigade_mcp.server import head_start

def end_patiently(self, end=head_start.HeadStart.end):
    # However busy the machine is, the claims come in time.
    sys.modules["brigade_mcp.pump.events"]._FIRST_CLAIMS_SECONDS = 60
    end(self)

head_start.HeadStart.end = end_patiently
mcp_main()
"""
SDK_ALONE = "from brigade_mcp.server.app import run; run()"


def python(program):
    return [sys.executable, "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r})\n{program}"]


@pytest.fixture
def gate(tmp_path):
    return tmp_path / "gate"


@pytest.fixture
def start(env, gate):
    """Returns a function that starts a one-shot run's server, for a test to write lines to."""
    processes = []

    def start(program, **extra):
        variables = env | ONE_SHOT | {"CLAUDECODE": "1", "GATE": str(gate)} | extra
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(python(program), env=variables, cwd=env["HOME"], **pipes)
        processes.append(process)
        return process

    yield start
    for process in processes:
        with process:
            stop(process)


def one_shot_host(person, gate, **options):
    return person.host(command=python(GATED), GATE=str(gate), **ONE_SHOT, **options)


def hook(event, **facts):
    return "tools/call", {"name": "TeamHook", "arguments": {"event": event, **facts}}


def whole_run(version, client, *more):
    """The messages of a run with one batch of tools. `more` are further methods and params."""
    requests = [
        ("tools/list", {}),
        hook("UserPromptSubmit", prompt="hi", prompt_id="1", session_id="conversation"),
        hook("PostToolBatch"),
        hook("Stop", session_crons="[]"),
        *more,
    ]
    if version == MODERN_VERSION:
        envelope = {
            "io.modelcontextprotocol/protocolVersion": version,
            "io.modelcontextprotocol/clientInfo": client,
            "io.modelcontextprotocol/clientCapabilities": {"roots": {"listChanged": True}},
        }
        opening = [{"id": "probe", "method": "server/discover", "params": {"_meta": envelope}}]
        requests = [(method, params | {"_meta": envelope}) for method, params in requests]
    else:
        hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": client}
        opening = [
            {"id": "hello", "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
        ]
    return opening + [
        {"id": number, "method": method, "params": params}
        for number, (method, params) in enumerate(requests)
    ]


def exchange(process, messages):
    """Send the messages one at a time, and return the responses."""
    responses = []
    for message in messages:
        process.stdin.write(encode(message))
        process.stdin.flush()
        if "id" in message:
            responses.append(json.loads(process.stdout.readline()))
    return responses


def test_the_saved_list_of_tools_is_up_to_date():
    remedy = "Run `python -m tests.server.tool_list`."
    assert SAVED_LIST.read_text() == tool_list.from_the_code(), remedy


def test_the_versions_that_are_answered_early_are_the_sdks():
    assert set(HANDSHAKE_VERSIONS) == set(HANDSHAKE_PROTOCOL_VERSIONS)
    assert {MODERN_VERSION} == set(MODERN_PROTOCOL_VERSIONS)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("version", "client"),
    [
        *((version, "claude") for version in (MODERN_VERSION, *HANDSHAKE_VERSIONS)),
        *((MODERN_VERSION, client) for client in ("old-claude", "other")),
        *((HANDSHAKE_VERSIONS[-1], client) for client in ("old-claude", "other")),
    ],
)
def test_each_early_answer_equals_the_sdks_own(start, version, client):
    messages = whole_run(version, CLIENTS[client])
    early = exchange(start(GATED), messages)

    assert early == exchange(start(SDK_ALONE), messages)
    names = [tool["name"] for tool in early[1]["result"]["tools"]]
    assert ("TeamShareFile" in names) == (client == "claude")


@pytest.mark.slow
@pytest.mark.parametrize("version", [MODERN_VERSION, HANDSHAKE_VERSIONS[-1]])
def test_the_sdk_carries_on_and_answers_nothing_twice(start, gate, version):
    listing = ("tools/list", {})
    unknown_tool = ("tools/call", {"name": "TeamShout"})
    *opening, call, second_listing = whole_run(version, CLIENTS["claude"], unknown_tool, listing)
    server = start(GATED)
    early = exchange(server, opening)

    # The line is torn at the moment when the server takes over.
    server.stdin.write(encode(call)[:20])
    server.stdin.flush()
    gate.touch()
    server.stdin.write(encode(call)[20:])
    server.stdin.flush()
    assert "Unknown tool" in json.loads(server.stdout.readline())["error"]["message"]
    assert exchange(server, [second_listing])[0]["result"] == early[1]["result"]
    assert server.communicate() == (b"", b"")


@pytest.mark.parametrize("ending", ["signal", "end of input"])
def test_a_run_that_ends_does_not_wait_for_the_server_to_load(start, ending):
    server = start(GATED)
    exchange(server, whole_run(MODERN_VERSION, CLIENTS["claude"]))
    if ending == "signal":
        server.send_signal(signal.SIGINT)
    else:
        server.stdin.close()
    assert server.wait(60) == 0
    assert server.stderr.read() == b""


def test_an_interactive_session_gets_no_head_start(monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    host = open_host()
    assert is_due(host)
    host.state.one_shot = False
    assert not is_due(host)


@pytest.mark.parametrize(
    "line",
    [
        b"not JSON",
        b"\xff",
        b"[" * 5000,
        b"[]",
        b'{"id": 1, "method": "tools/list"}',
        encode({"id": True, "method": "tools/list"}),
        encode({"id": 1, "method": "tools/list", "params": []}),
        encode({"id": 1, "method": "tools/list", "params": {"cursor": "next"}}),
        encode({"id": 1, "method": "tools/list", "params": {"_meta": 5}}),
        encode({"id": 1, "method": "tools/call", "params": {"name": "TeamReadInbox"}}),
        encode({"id": 1, "method": "tools/call", "params": hook("PreToolUse")[1]}),
        encode({"method": "notifications/cancelled", "params": {"requestId": 1}}),
        encode(whole_run(HANDSHAKE_VERSIONS[0], CLIENTS["other"])[0]),
        encode(whole_run(MODERN_VERSION, CLIENTS["other"])[0]),
    ],
    ids=lambda line: repr(line[:90]),
)
def test_anything_unusual_after_a_handshake_is_left_to_the_sdk(line):
    answers = FirstAnswers(PlainHost())
    assert answers.answer(encode(whole_run(HANDSHAKE_VERSIONS[0], CLIENTS["other"])[0]))
    with pytest.raises(LeftToSdk):
        answers.answer(line)


@pytest.mark.parametrize(
    "message",
    [
        {"id": 1, "method": "tools/list"},
        whole_run("2031-01-01", CLIENTS["other"])[0],
        whole_run(HANDSHAKE_VERSIONS[0], {"name": "no version"})[0],
        whole_run(MODERN_VERSION, None)[0],
    ],
    ids=["no opening", "unknown version", "half a client", "no client"],
)
def test_an_unusual_opening_is_left_to_the_sdk(message):
    with pytest.raises(LeftToSdk):
        FirstAnswers(PlainHost()).answer(encode(message))


@pytest.mark.slow
def test_mail_waits_through_a_short_run_and_a_longer_one_reads_it_once(team, gate):
    alice = team.alice.api.session()
    bob = team.member("bob")
    earlier = bob.host(conversation="resumed")
    address = earlier.id
    earlier.close()
    message = alice.send(address, "for the script")["message_id"]

    short = one_shot_host(bob, gate, conversation="resumed")
    assert short.prompt() == ""
    short.close()
    assert team.alice.api.status(message) == "accepted"

    # After `--continue`, only a hook names the right conversation.
    longer = one_shot_host(bob, gate, conversation="throwaway")
    longer.conversation = "resumed"
    assert longer.hook("UserPromptSubmit", prompt="Read your mail.") == {}
    reading = longer.mcp.start("TeamReadInbox", wait_seconds=30)
    gate.touch()
    assert bodies(longer.mcp.finish(reading)) == ["for the script"]
    wait_for(lambda: team.alice.api.status(message) == "delivered")
    assert bodies(longer.mcp.call("TeamReadInbox")) == []
    assert longer.mcp.unmatched_replies == []


@pytest.mark.slow
def test_the_server_loads_unasked_and_learns_of_the_hooks_that_it_missed(team, gate):
    host = one_shot_host(team.member("bob"), gate)
    host.hook("UserPromptSubmit", prompt="Think for a long time.")
    gate.touch()
    wait_for(lambda: any(session["state"] == "busy" for session in roster(team).values()))
    host.hook("Stop")
    wait_for(lambda: not any(session["state"] == "busy" for session in roster(team).values()))
    host.close()
    assert not any(session["member"] == "bob" for session in roster(team).values())


@pytest.mark.slow
def test_an_edit_that_is_ahead_of_the_server_still_meets_a_claim(team, gate, tmp_path):
    origin = Repository.origin(tmp_path / "origin", {"tax.py": "tax\n"})
    bob = team.member("bob")
    bobs = origin.clone(Path(bob.env["HOME"]) / "clone")
    alices = origin.clone(Path(team.alice.env["HOME"]) / "clone")
    team.alice.ok("claim", "tax.py", cwd=alices.root)

    host = one_shot_host(bob, gate, cwd=bobs.root)
    host.hook("UserPromptSubmit", prompt="Fix the tax.")
    gate.touch()
    assert "claimed by alice" in question_of(host.edit(bobs.root / "tax.py"))
