"""What Copilot's transcript confirms. tests/hosts holds the real Copilot to this format."""

import json

import anyio
import pytest

from brigade_mcp.host.channel.server import HookChannel
from brigade_mcp.host.copilot.calls import RunningCalls
from brigade_mcp.host.copilot.given import GivenContext
from brigade_mcp.host.copilot.host import CopilotHost
from brigade_mcp.host.copilot.transcript import REWOUND, Entry, Transcript

FRAME = 'A note\n<brigade post="abc123">From Alice.</brigade>'
PROMPT = Entry(type="user.message", data={"transformedContent": f"Hello\n\n{FRAME}"})
ANSWER = Entry(type="assistant.message")


def line(name):
    return json.dumps({"type": name, "data": {"content": "Größe"}}).encode() + b"\n"


def result(content):
    data = {"toolCallId": "1", "success": True, "result": {"content": content}}
    return Entry(type="tool.execution_complete", data=data)


def test_each_whole_line_is_given_once_and_a_cut_is_noticed(tmp_path):
    path = tmp_path / "events.jsonl"
    transcript = Transcript(path)
    assert transcript.read_recent() == []
    first = line("first") + b"not JSON\n[]\n"
    for content, expected in (
        (first + line("second")[:20], ["first"]),
        (first + line("second"), ["second"]),
        (first + line("second"), []),
        (first, [REWOUND]),
        (first + line("third"), ["third"]),
    ):
        path.write_bytes(content)
        assert [entry.type for entry in transcript.read_new()] == expected


@pytest.mark.parametrize(
    ("entries", "is_confirmed"),
    [
        ([PROMPT], False),
        ([PROMPT, ANSWER], True),
        ([PROMPT, Entry(type=REWOUND), ANSWER], False),
        ([result(f"Done\n{FRAME}")], True),
        ([result(f"Done\n{FRAME[:10]}"), ANSWER], False),
    ],
    ids=["unanswered", "answered", "taken back", "in a result", "cut"],
)
def test_context_is_confirmed_only_whole_and_for_good(entries, is_confirmed):
    given = GivenContext()
    given.add(FRAME)
    confirmed = [context for entry in entries for context in given.note(entry)]
    assert confirmed == ([FRAME] if is_confirmed else [])


@pytest.mark.parametrize(
    ("content", "is_dropped"),
    [("Result:\n{}", False), ("Output too large to read at once (29.4 KB).", True)],
    ids=["whole", "a preview"],
)
def test_mail_in_a_result_that_was_cut_is_given_back(content, is_dropped):
    calls = RunningCalls()
    start = {"toolCallId": "1", "toolName": "team-TeamReadInbox", "arguments": {}}
    calls.note(Entry(type="tool.execution_start", data=start))
    given_back = []
    calls.caller("TeamReadInbox", {}, hooks_fire=True).if_dropped(lambda: given_back.append(True))
    calls.note(result(content))
    assert bool(given_back) == is_dropped


def handle_before_it_is_recorded(hook, entries, home, monkeypatch):
    """Have a hook come ahead of the entries that led to it, as on a fast machine."""
    monkeypatch.setenv("COPILOT_HOME", str(home))
    monkeypatch.setenv("COPILOT_AGENT_SESSION_ID", "one")
    transcript = home / "session-state/one/events.jsonl"
    transcript.parent.mkdir(parents=True)
    host = CopilotHost()
    host.state.hooks_fire = True

    async def handle(arguments):
        return host.read_event(arguments), None

    async def record_late():
        await anyio.sleep(0.1)
        transcript.write_text("".join(json.dumps(entry) + "\n" for entry in entries))

    async def run():
        async with anyio.create_task_group() as tasks:

            async def send_the_hook(channel, handle_in_order):
                tasks.start_soon(record_late)
                await handle_in_order(hook)
                tasks.cancel_scope.cancel()

            monkeypatch.setattr(HookChannel, "serve", send_the_hook)
            await host.channel.serve(handle)

    anyio.run(run)
    return host


def test_the_end_of_a_turn_is_applied_after_the_entries_of_that_turn(tmp_path, monkeypatch):
    entries = [
        {"type": "assistant.turn_start", "data": {}},
        {"type": "hook.start", "data": {"hookType": "agentStop", "input": {"timestamp": 5}}},
    ]
    hook = {"event": "agentStop", "timestamp": 5}
    host = handle_before_it_is_recorded(hook, entries, tmp_path, monkeypatch)
    assert host.state.hooks_fire  # It would be off if the transcript had been taken for missing.
    assert not host.state.busy


def test_a_call_is_held_until_the_transcript_shows_that_a_subagent_made_it(tmp_path, monkeypatch):
    call = {"toolCallId": "1", "toolName": "team-TeamReadInbox", "arguments": {}}
    entries = [{"type": "tool.execution_start", "data": call, "agentId": "helper"}]
    hook = {"event": "preToolUse", "toolName": "team-TeamReadInbox", "toolArgs": {}}
    host = handle_before_it_is_recorded(hook, entries, tmp_path, monkeypatch)
    metadata = host.call_metadata("TeamReadInbox", {}, {})
    assert host.identify_caller(metadata).subagent_id == "helper"
