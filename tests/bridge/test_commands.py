"""`brigade bridge`."""

import json
import os
import time
from pathlib import Path

import pytest

from tests.support.processes import run_brigade


@pytest.fixture
def bridge(env):
    return lambda *args, stdin="": run_brigade(env, "bridge", *args, stdin=stdin)


def test_an_empty_folder_lists_no_pending_and_is_created_private(bridge, env):
    assert bridge("list").stdout == "NO_PENDING\n"
    assert json.loads(bridge("list", "--json").stdout) == []
    assert Path(env["BRIGADE_BRIDGE_DIR"]).stat().st_mode & 0o777 == 0o700


def test_list_shows_unanswered_requests_oldest_first_with_previews(bridge, program):
    newer = program.ask("é" * 150, system="s" * 150, age=5)
    older = program.ask(age=20)
    program.ask(age=601)
    bridge("respond", program.ask(age=30), stdin="done")
    (program.requests / "unfinished.tmp").write_text("{")

    first, second = json.loads(bridge("list").stdout)

    assert first["id"] == older
    assert 5 <= second.pop("age_seconds") < first["age_seconds"]
    assert second == {
        "id": newer,
        "system_preview": "s" * 100,
        "prompt_preview": "é" * 100,
        "model": "sonnet",
    }


def test_list_gives_an_unreadable_file_a_row_of_its_own(bridge, program):
    bad = program.write(b"[]", age=5)
    good = program.ask()
    first, second = json.loads(bridge("list").stdout)
    assert first == {"id": bad, "error": "The request must be a JSON object with `messages`."}
    assert second["id"] == good


def test_read_prints_the_request_and_cannot_steer_the_terminal(bridge, program):
    name = program.ask("\x1b[2J\x9b\u202e hello", system="Be terse.")
    printed = bridge("read", name).stdout
    assert json.loads(printed) == json.loads((program.requests / f"{name}.json").read_bytes())
    assert not set(printed) & set("\x1b\x9b\u202e")


def test_read_of_an_unknown_request_prints_not_found(bridge):
    done = bridge("read", "nothing")
    assert done.returncode == 1
    assert done.stdout == "NOT_FOUND\n"


def test_a_claim_made_by_read_keeps_other_monitors_off(bridge, program, mcp):
    name = program.ask()
    assert bridge("read", name, "--claim").returncode == 0
    assert "conflict" in bridge("read", name, "--claim").stderr
    assert mcp.call("BridgeNextRequest", wait_seconds=0)["requests"] == []
    assert json.loads(bridge("list").stdout)[0]["claimed"] is True
    assert bridge("respond", name, stdin="mine").stdout == "OK\n"


@pytest.mark.parametrize("content", ["", " é\r\n\nagentId: a0123456789abcdef\n"])
def test_respond_takes_standard_input_unchanged(bridge, program, content):
    name = program.ask()
    assert bridge("respond", name, stdin=content.encode()).stdout == b"OK\n"
    counts = {"input_tokens": 0, "output_tokens": 0}
    assert program.collect(name) == {
        "content": content,
        "model": "unknown",
        **counts,
        "stop_reason": "end_turn",
    }
    assert program.answered() == []


def test_fail_gives_the_client_the_reason(bridge, program):
    name = program.ask()
    assert bridge("fail", name, stdin="out of quota").stdout == "OK\n"
    assert program.collect(name) == {"error": "out of quota", "content": ""}


def test_the_first_response_stands(bridge, program):
    name = program.ask()
    bridge("respond", name, stdin="first")
    assert "conflict" in bridge("respond", name, stdin="second").stderr
    assert program.collect(name)["content"] == "first"


@pytest.mark.parametrize("verb", ["respond", "fail"])
@pytest.mark.parametrize(
    ("name", "code"),
    [("../x", "invalid_input"), ("", "invalid_input"), ("gone", "not_found"), ("old", "not_found")],
)
def test_an_id_that_is_not_a_plain_name_or_has_expired_is_refused(
    bridge, program, verb, name, code
):
    program.write(b"{}", name="old", age=601)
    (program.folder / "x.json").write_text("{}")

    done = bridge(verb, name, stdin="text")

    assert done.returncode == 1
    assert done.stderr.startswith(f"brigade: {code}")
    files = {path.name: path.read_text() for path in program.folder.rglob("*") if path.is_file()}
    assert files == {"old.json": "{}", "x.json": "{}"}


def test_input_that_is_not_utf8_is_refused_and_the_request_still_waits(bridge, program):
    name = program.ask()
    assert b"not UTF-8" in bridge("respond", name, stdin=b"caf\xe9").stderr
    assert name in bridge("list").stdout


def test_clean_removes_only_files_older_than_a_client_waits(bridge, program):
    program.ask(age=601)
    fresh = program.ask(age=500)
    for path in (program.responses / "orphan.json", program.requests / "abandoned.tmp"):
        path.touch()
        long_ago = time.time() - 601
        os.utime(path, (long_ago, long_ago))

    assert json.loads(bridge("clean", "--json").stdout) == {"removed": 3}
    assert [path.stem for path in program.folder.rglob("*.*")] == [fresh]


def test_dir_overrides_the_environment(bridge, program, tmp_path):
    program.ask()
    assert bridge("--dir", tmp_path / "other", "list").stdout == "NO_PENDING\n"


def test_an_unsafe_folder_is_refused_in_one_line(bridge, program):
    program.folder.chmod(0o777)
    done = bridge("list")
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert "writable by everyone" in line
