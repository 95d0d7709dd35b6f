"""Reading a request file, however it was written."""

import json
import os

import pytest

from brigade_mcp.bridge.request import read_request
from brigade_mcp.wire.errors import InvalidInput

LIMIT = 8 * 1024 * 1024


def request(content="café", **fields):
    body = {
        "id": "inner",
        "system": "",
        "messages": [{"role": "user", "content": content}],
        **fields,
    }
    return json.dumps(body, ensure_ascii=False, indent=1)


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "outer.json").write_bytes(data if isinstance(data, bytes) else data.encode())
        return read_request(tmp_path / "outer.json")

    return read


@pytest.mark.parametrize(
    "data",
    [
        request().encode("utf-8-sig"),
        request().encode("utf-16"),
        request().replace("\n", "\r\n"),
        request([{"type": "text", "text": "café", "cache_control": {}}]),
        request(system=None, temperature="warm", max_tokens=None, added_later=1),
    ],
    ids=["byte-order mark", "UTF-16", "CRLF", "a text block", "fields that do not matter"],
)
def test_a_request_reads_the_same_however_it_was_saved(read, data):
    found = read(data)
    assert found.id == "outer"
    assert found.system == ""
    assert found.messages[0].content == "café"


def test_text_blocks_are_joined_by_line_breaks(read):
    blocks = [{"type": "text", "text": "one\r\n"}, {"type": "text", "text": "two"}]
    found = read(request(blocks, system=blocks))
    assert found.system == found.messages[0].content == "one\r\n\ntwo"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "cut off"),
        (request()[:40], "cut off"),
        ("[" * 5000, "not JSON"),
        ("[]", "JSON object"),
        ("{}", "messages: Field required"),
        (request(messages=[]), "at least 1"),
        (request(messages=[{"role": 'user">', "content": ""}]), "messages.0.role"),
        (request(None), "messages.0.content: must be text"),
        (request([{"type": "image", "source": {}}]), "only text"),
        (request().encode("cp1252"), "not UTF-8"),
        (request().replace("é", "\\ud800"), "lone surrogate"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_malformed_request_is_refused_with_its_cause(read, data, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(data)


def test_the_size_limit_passes_and_one_byte_more_does_not(read):
    room = LIMIT - len(request(""))
    assert read(request("x" * room)).characters == room
    with pytest.raises(InvalidInput, match="8 MiB"):
        read(request("x" * (room + 1)))


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: os.symlink("real", path)])
def test_only_a_regular_file_is_opened(tmp_path, make):
    (tmp_path / "real").write_text(request())
    make(tmp_path / "a.json")
    with pytest.raises(InvalidInput, match="not a regular file"):
        read_request(tmp_path / "a.json")
