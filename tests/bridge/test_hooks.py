"""Orders of events that the real Claude Code cannot be made to produce on demand."""

import json

import pytest

from tests.bridge.sessions import AGENT


@pytest.fixture
def hook(mcp):
    def fire(event, **fields):
        tool = "TeamHook" if event == "UserPromptSubmit" else "BridgeHook"
        return mcp.call(tool, event=event, **fields)

    return fire


def call_agent(hook, name):
    output = hook(
        "PreToolUse", agent_type=AGENT, prompt=f"bridge-request:{name}", tool_use_id="call"
    )
    return output["hookSpecificOutput"]


def launched(hook):
    hook(
        "PostToolUse",
        tool_use_id="call",
        tool_response=json.dumps({"status": "async_launched", "agentId": "a1"}),
    )


def notice(agent_id, status):
    fields = (
        f"<task-id>{agent_id}</task-id>\n"
        f"<status>{status}</status>\n"
        f"<summary>It was {status}</summary>"
    )
    return f"<task-notification>\n{fields}\n</task-notification>"


def test_a_background_agent_that_ends_before_its_call_returns_is_delivered(hook, program):
    name = program.ask()
    call_agent(hook, name)
    hook("SubagentStop", agent_type=AGENT, agent_id="a1", message="quick", transcript="")
    launched(hook)
    assert program.collect(name)["content"] == "quick"


def test_no_agent_is_started_for_a_request_that_is_gone_or_has_one(hook, program):
    assert call_agent(hook, "withdrawn")["permissionDecision"] == "deny"
    name = program.ask()
    assert "updatedInput" in call_agent(hook, name)
    launched(hook)
    assert call_agent(hook, name)["permissionDecision"] == "deny"


def test_a_call_that_the_user_interrupts_frees_its_request(hook, mcp, program):
    name = program.ask()
    call_agent(hook, name)
    hook("PostToolUseFailure", tool_use_id="call", error="Interrupted", interrupt="true")
    assert mcp.call("BridgeNextRequest", wait_seconds=0)["requests"][0]["id"] == name


def test_an_answer_to_a_withdrawn_request_is_reported_and_not_written(hook, mcp, program):
    name = program.ask()
    call_agent(hook, name)
    launched(hook)
    (program.requests / f"{name}.json").unlink()
    hook("SubagentStop", agent_type=AGENT, agent_id="a1", message="too late")
    assert "not delivered" in mcp.call("BridgeNextRequest", wait_seconds=0)["finished"][0]
    assert program.answered() == []


def test_only_the_notices_of_the_bridges_own_agents_are_withheld(hook, mcp, program):
    mcp.call("BridgeNextRequest", wait_seconds=0)
    name = program.ask()
    call_agent(hook, name)
    launched(hook)
    for prompt in ("stop", notice("other", "failed"), notice("a1", "failed") + " what is this?"):
        assert hook("UserPromptSubmit", prompt=prompt) == {}
    assert program.answered() == []

    assert hook("UserPromptSubmit", prompt=notice("a1", "killed"))["decision"] == "block"
    assert program.collect(name) == {"error": "It was killed", "content": ""}
