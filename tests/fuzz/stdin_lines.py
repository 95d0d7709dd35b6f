"""Whatever comes on the MCP server's standard input, no caller waits in vain or is misanswered."""

import json

from mcp import types

from brigade_mcp.server import lines
from brigade_mcp.server.lines import BadLine, LineReader

TRACED = [lines]
SEEDS = [
    b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"id":2}}}',
    b'{"method":"tools/call","params":{"body":"\\ud83d cut"},"jsonrpc":"2.0","id":"a-1"}\r\n \n',
    b'{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}',
    b'{"jsonrpc":"2.0","id":7,"error":{"code":-1,"message":"no"}}\n{"id":7,"result":{}}',
    b'{"jsonrpc":"2.0","id":3,"method":"ping","params":{"a":' + b"[" * 101 + b"]" * 101 + b"}}",
    b'{"id":-12,"method":"ping","params":{"a":"\xc3',
]
WORDS = [
    *('"id":', '"method":', '"params":', '"result":', '"error":', '"jsonrpc":"2.0"', '"_meta":'),
    *("null", "true", "NaN", "1e999", "1.0", "9" * 25, "\\ud800", "\\uDC00", "\\u0000", '\\"'),
    *("[" * 50, "]" * 50, "{}", "\n", "\r", "\ufeff", "\u2028", "\x1c"),
]
PING = b'{"jsonrpc":"2.0","id":"last","method":"ping"}'


def read(stream, chunk_bytes):
    reader = LineReader()
    starts = range(0, len(stream), chunk_bytes)
    return [item for start in starts for item in reader.feed(stream[start : start + chunk_bytes])]


def decoded(line):
    """The line as a JSON object, or None if it is no such thing."""
    try:
        value = json.loads(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def check_line(line, item):
    message = item.reply() if isinstance(item, BadLine) else item
    written = message.model_dump_json(by_alias=True, exclude_unset=True).encode()
    assert b"\n" not in written, "it can be written as one line of UTF-8"
    value = decoded(line)
    if value is None:
        assert isinstance(item, BadLine), "only a JSON object is served"
    elif isinstance(item, BadLine):
        # A line that repeats the key has several ids.
        pairs = json.loads(line.decode(errors="replace"), object_pairs_hook=list)
        own_ids = [each for key, each in pairs if key == "id"]
        assert item.request_id in (None, *own_ids), "a refusal fails no other call"
    elif "method" in value and "id" in value:
        assert isinstance(item, types.JSONRPCRequest), "a request gets an answer"
        if json.dumps(value["id"], ensure_ascii=False).isascii():
            assert json.dumps(item.id) == json.dumps(value["id"]), "the answer has its id"


def check(data):
    stream = data + b"\n" + PING + b"\n"
    items = read(stream, len(stream))
    assert repr(read(stream, len(data) % 61 + 7)) == repr(items), "chunks make no difference"
    assert items.pop().id == "last", "no line spoils the next"
    given = [line for line in data.split(b"\n") if line.strip()]
    for line, item in zip(given, items, strict=True):
        check_line(line, item)
