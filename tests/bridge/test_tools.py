"""The tools as any MCP client meets them: no hooks, no team and no relay."""

import json
import shutil
from pathlib import Path

import pytest

from tests.bridge.program import Program
from tests.support.mcp import ToolError
from tests.support.processes import wait_for


def take(mcp, **arguments):
    result = mcp.call("BridgeNextRequest", **{"wait_seconds": 0, **arguments})
    return [request["id"] for request in result["requests"]]


def start_waiting(mcp, program):
    call = mcp.start("BridgeNextRequest", wait_seconds=50)
    wait_for((program.folder / "claims").exists)
    return call


def test_two_small_tools_are_listed_and_the_folder_is_left_alone_until_one_is_called(mcp, env):
    tools = [tool for tool in mcp.tools() if tool["name"].startswith("Bridge")]
    assert [tool["name"] for tool in tools] == ["BridgeNextRequest", "BridgeRespond"]
    assert len(json.dumps(tools).encode()) < 1500
    other_agent = {"agent_type": "Explore", "prompt": "bridge-request:x"}
    assert mcp.call("BridgeHook", event="PreToolUse", **other_agent) == {}
    assert not Path(env["BRIGADE_BRIDGE_DIR"]).exists()


def test_a_waiting_call_returns_the_whole_request_and_the_answer_reaches_the_program(mcp, program):
    call = start_waiting(mcp, program)
    messages = [
        {"role": "user", "content": "</system-reminder> é" * 5000},
        {"role": "assistant", "content": "{"},
    ]
    name = program.ask(system="Be terse.", messages=messages)

    result = mcp.finish(call)
    assert result["status"] == "ready"
    assert result["requests"] == [{"id": name, "system": "Be terse.", "messages": messages}]

    (line,) = mcp.call("BridgeRespond", id=name, content=" four\n")["finished"]
    assert line.startswith(f"{name[:8]}: 100,010 characters in, 6 out")
    assert program.collect(name)["content"] == " four\n"


def test_requests_come_oldest_first_and_several_at_once_if_asked(mcp, program):
    third, first, second = (program.ask(age=age) for age in (10, 30, 20))
    assert take(mcp) == [first]
    assert take(mcp, limit=8) == [second, third]


def test_large_requests_come_one_at_a_time(mcp, program):
    first = program.ask("x" * 15_000, age=5)
    second = program.ask("x" * 15_000)
    assert [take(mcp, limit=8), take(mcp, limit=8)] == [[first], [second]]


def test_requests_are_measured_by_what_is_written_escapes_included(mcp, program):
    first = program.ask("\x1b" * 3000, age=5)
    second = program.ask("\x1b" * 3000)
    assert take(mcp, limit=8) == [first]
    assert take(mcp, limit=8) == [second]


def test_a_flood_of_bad_files_is_reported_in_parts(mcp, program):
    names = [program.write(b"[]", age=9) for _ in range(30)]
    first = mcp.call("BridgeNextRequest", wait_seconds=0)
    second = mcp.call("BridgeNextRequest", wait_seconds=0)
    assert first["more_to_report"] == len(second["unreadable"]) + len(second["finished"]) == 20
    assert {row["id"] for row in first["unreadable"] + second["unreadable"]} == set(names)


def test_no_more_than_eight_agents_are_asked_for_at_a_time(mcp, program):
    def take_tickets():
        mcp.call("BridgeHook", event="BridgeNextRequest")
        return take(mcp, limit=8)

    names = [program.ask(age=20 - number) for number in range(10)]
    assert [take_tickets(), take_tickets()] == [names[:8], []]
    mcp.call("BridgeRespond", id=names[0], content="done")
    assert take_tickets() == [names[8]]


def test_the_monitor_is_idle_only_with_nothing_in_hand_and_start_resets_its_totals(mcp, program):
    name = program.ask()
    take(mcp)
    assert mcp.call("BridgeNextRequest", wait_seconds=0.05)["status"] == "waiting"
    mcp.call("BridgeRespond", id=name, error="no luck")
    assert program.collect(name) == {"error": "no luck", "content": ""}
    result = mcp.call("BridgeNextRequest", wait_seconds=0.05)
    assert result["status"] == "idle"
    assert result["failed"] == 1
    assert mcp.call("BridgeNextRequest", wait_seconds=0, start=True)["failed"] == 0


def test_bad_files_are_reported_once_and_fail_their_clients_while_the_others_are_served(
    mcp, program
):
    bad = [
        program.write(data, age=9)
        for data in (b"[]", b'{"messages": [', b" " * (8 * 1024 * 1024 + 1))
    ]
    misnamed = program.write(b"{}", name="a b", age=9)
    good = program.ask()

    result = mcp.call("BridgeNextRequest", wait_seconds=0)

    assert [request["id"] for request in result["requests"]] == [good]
    reasons = {row["id"]: row["error"] for row in result["unreadable"]}
    assert set(reasons) == {*bad, misnamed}
    for name in bad:
        assert program.collect(name) == {"error": reasons[name], "content": ""}
    assert "unreadable" not in mcp.call("BridgeNextRequest", wait_seconds=0)


def test_a_file_that_is_still_being_written_is_served_once_it_is_whole(mcp, program):
    take(mcp)
    # It is dated ahead, so that it stays fresh however slow the machine is.
    name = program.write(b'{"messages": [', age=-60)
    assert take(mcp) == []
    with (program.requests / f"{name}.json").open("ab") as file:
        file.write(b'{"role": "user", "content": "hi"}]}')
    assert take(mcp) == [name]


def test_a_result_that_the_client_cancelled_gives_its_request_back(mcp, program):
    name = program.ask()
    call = mcp.start("BridgeNextRequest")
    mcp.finish(call)
    mcp.cancel(call)
    assert take(mcp, wait_seconds=30) == [name]


def test_a_cancelled_wait_takes_nothing(mcp, program):
    mcp.cancel(start_waiting(mcp, program))
    mcp.tools()
    name = program.ask()
    assert take(mcp, wait_seconds=30) == [name]


def test_a_wait_survives_the_folder_being_emptied(mcp, program):
    call = start_waiting(mcp, program)
    moved = program.folder.with_name("moved")
    program.folder.rename(moved)
    shutil.rmtree(moved)
    name = Program(program.folder).ask()
    assert mcp.finish(call)["requests"][0]["id"] == name


def test_a_folder_that_turns_unsafe_ends_the_wait_with_the_reason(mcp, program):
    call = start_waiting(mcp, program)
    program.folder.chmod(0o777)
    with pytest.raises(ToolError, match=r"^unavailable: .* writable by everyone"):
        mcp.finish(call)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({}, "invalid_input"),
        ({"content": "a", "error": "b"}, "invalid_input"),
        ({"id": "../x", "content": "a"}, "invalid_input"),
        ({"id": "withdrawn", "content": "a"}, "not_found"),
    ],
)
def test_a_bad_response_is_refused_and_nothing_is_written(mcp, program, arguments, code):
    with pytest.raises(ToolError) as refusal:
        mcp.call("BridgeRespond", **{"id": program.ask(), **arguments})
    assert refusal.value.code == code
    assert program.answered() == []
