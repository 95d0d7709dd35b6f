"""What the server lists, and how it answers input that it cannot serve."""

import json
import tracemalloc

import pytest

from brigade_mcp.server.lines import MAX_DEPTH, MAX_LINE_BYTES, BadLine, LineReader
from tests.support.checks import refused
from tests.support.mcp import encode

ID_FIRST = b'{"jsonrpc":"2.0","id":%(id)d,"method":"tools/call","params":%(params)s}\n'
ID_LAST = b'{"method":"tools/call","params":%(params)s,"jsonrpc":"2.0","id":%(id)d}\n'


def call_with_raw_body(server, layout, body):
    call = server.new_request()
    params = b'{"name":"TeamSendMessage","arguments":{"id":0,"body":%s}}' % body
    server.write(layout % {b"id": call.id, b"params": params}, call)
    return call


def test_every_tool_has_a_title_and_says_truly_what_it_does(server):
    def tools_that_are(hint):
        return {tool["name"] for tool in tools if tool["annotations"][f"{hint}Hint"]}

    tools = server.tools()
    assert len({tool["title"] for tool in tools}) == len(tools)
    assert tools_that_are("readOnly") == {"TeamListSessions", "TeamHistory"}
    assert tools_that_are("destructive") == set()
    assert not tools_that_are("idempotent") & {"TeamSendMessage", "TeamAsk", "TeamReadInbox"}
    assert tools_that_are("openWorld") == {
        tool["name"] for tool in tools if tool["name"].startswith("Team")
    }


def test_only_listing_and_sending_are_always_loaded(server):
    loaded = {tool["name"] for tool in server.tools() if "anthropic/alwaysLoad" in str(tool)}
    assert loaded == {"TeamListSessions", "TeamSendMessage"}


def test_a_plain_client_is_told_nothing_of_claude_code(server):
    assert "Claude" not in json.dumps([server.tools(), server.greeting["instructions"]])


def test_an_unknown_tool_gets_the_protocols_error(server):
    with refused("protocol", "-32602", "Unknown tool: TeamShout"):
        server.call("TeamShout")


@pytest.mark.parametrize(
    ("tool", "wrong", "right"),
    [
        ("TeamSendMessage", "replyTo", "reply_to"),
        ("TeamSendMessage", "message", "body"),
        ("TeamSendMessage", "session_id", "recipient_session_id"),
        ("TeamSendMessage", "for-person", "for_person"),
        ("TeamAsk", "timeout", "timeout_seconds"),
        ("TeamAsk", "wait_seconds", "timeout_seconds"),
        ("TeamReadInbox", "timeout_seconds", "wait_seconds"),
        ("TeamListSessions", "repository", "repo"),
        ("TeamHistory", "messageId", "message_id"),
        ("TeamSetStatus", "Status", "status"),
        ("BridgeNextRequest", "waitSeconds", "wait_seconds"),
        ("BridgeRespond", "contents", "content"),
    ],
)
def test_an_unknown_argument_is_refused_and_the_likely_one_is_named(server, tool, wrong, right):
    with refused("invalid_input", f"no argument `{wrong}`", f"Did you mean `{right}`?"):
        server.call(tool, **{wrong: "x"})


def test_an_argument_like_no_other_gets_the_list_and_no_guess(server):
    with refused("invalid_input", "include_offline, member, repo") as caught:
        server.call("TeamListSessions", **{"z" * 100_000: 1})
    assert "Did you mean" not in str(caught.value)
    assert len(str(caught.value)) < 300


@pytest.mark.parametrize("layout", [ID_FIRST, ID_LAST], ids=["id first", "id last"])
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (lambda: b"[" * 2000 + b"]" * 2000, "nested more than 100"),
        (lambda: b'{"cancelled":' * 300 + b"1" + b"}" * 300, "nested more than 100"),
        (lambda: b'"%s"' % (b"x" * MAX_LINE_BYTES), f"the limit is {MAX_LINE_BYTES:,}"),
        (lambda: b"'quoted wrongly'", "not JSON"),
        (lambda: b"9" * 5000, "not JSON"),
    ],
    ids=["2,000 deep", "300 deep", "too long", "not JSON", "an endless number"],
)
def test_a_line_out_of_bounds_gets_a_clear_error_under_its_id_and_the_server_goes_on(
    server, layout, body, cause
):
    with refused("protocol", "invalid_input", cause):
        server.finish(call_with_raw_body(server, layout, body()))
    assert server.tools()


def test_lines_that_are_no_request_do_not_stop_the_server(server):
    odd_cancellation = encode({"method": "notifications/cancelled", "params": {"requestId": [1]}})
    bad_id = encode({"method": "tools/list", "id": 1.5})
    server.write(b"\n\r\n[]\n" + odd_cancellation + bad_id + b"\xff\xfe\n")
    assert server.tools()
    errors = [(reply["id"], reply["error"]["code"]) for reply in server.unmatched_replies]
    assert errors == [(None, -32600), (None, -32600), (None, -32700)]


def test_each_limit_on_a_line_passes_and_one_more_does_not():
    def is_refused(line):
        (item,) = LineReader().feed(line + b"\n")
        return isinstance(item, BadLine)

    def nested(depth):
        # The message and its params are the first two levels.
        lists = b"[" * (depth - 2) + b"]" * (depth - 2)
        return b'{"jsonrpc":"2.0","method":"x","params":{"a":%s,"b":[]}}' % lists

    assert not is_refused(nested(3).ljust(MAX_LINE_BYTES))
    assert is_refused(nested(3).ljust(MAX_LINE_BYTES + 1))
    assert not is_refused(nested(MAX_DEPTH))
    assert is_refused(nested(MAX_DEPTH + 1))


def test_an_endless_line_takes_no_more_memory_than_the_limit():
    reader = LineReader()
    chunk = b"x" * 1024 * 1024
    tracemalloc.start()
    try:
        for _ in range(300):
            assert list(reader.feed(chunk)) == []
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2 * MAX_LINE_BYTES
    too_long, following = reader.feed(b"\n" + encode({"method": "next"}))
    assert "314,572,800 bytes" in too_long.reason
    assert following.method == "next"
