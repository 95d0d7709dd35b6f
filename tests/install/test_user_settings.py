"""The status line and the permission rules in Claude Code's settings. No Claude Code runs here."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from brigade_mcp.host.claude_code.setup import REPLY_RULES, ClaudeCodeConnector
from brigade_mcp.install.installation import Installation
from brigade_mcp.local.status_line import NOT_JOINED
from brigade_mcp.wire.errors import InvalidInput
from tests.support.processes import ROOT

connector = ClaudeCodeConnector()


@pytest.fixture
def program():
    installation = Installation()
    installation.folder.mkdir(parents=True)
    installation.current.symlink_to(ROOT)
    return installation.program


@pytest.fixture
def file():
    (Path.home() / ".claude").mkdir()
    return Path.home() / ".claude" / "settings.json"


def offered(program):
    return [change for change in connector.changes(program) if change.name != "plugin"]


def connect(program):
    for change in offered(program):
        change.apply()


def disconnect(program):
    for change in connector.reversals(program):
        change.apply()


def status_line(file):
    command = json.loads(file.read_text())["statusLine"]["command"]
    return subprocess.check_output(command, shell=True, input='{"model": 1}', text=True)


@pytest.mark.parametrize(
    "content",
    [
        None,
        b"",
        b"{}",
        b'\xef\xbb\xbf{\r\n\t"model":   "opus", "x": "\\ud83d caf\xc3\xa9"}',
        b'{"permissions": {"allow": [], "deny": ["Bash(rm:*)"]}}\n\n',
        b'{"permissions": {"allow": ["mcp__plugin_brigade_team__TeamSendMessage"]}}',
        b'{"statusLine": {"command": "echo hi", "type": "command", "refreshInterval": 5}}',
        b'{"statusLine": {"command": "echo \\"it\'s $HOME\\"", "padding": 2, "type": "command"}}',
    ],
)
def test_connecting_and_disconnecting_restores_every_byte(program, file, content):
    if content is not None:
        file.write_bytes(content)
    connect(program)
    assert set(REPLY_RULES) <= set(json.loads(file.read_text())["permissions"]["allow"])
    assert offered(program) == []

    disconnect(program)

    assert (file.read_bytes() if file.exists() else None) == content
    assert connector.reversals(program) == []


def test_the_users_own_status_line_goes_on_working_with_the_same_input(program, file):
    own = {"type": "command", "command": "printf '%s' \"it's $(cat)\" | tr a-z A-Z", "padding": 2}
    file.write_text(json.dumps({"statusLine": own}))
    connect(program)
    assert status_line(file) == f'IT\'S {{"MODEL": 1}}\n{NOT_JOINED}\n'
    setting = json.loads(file.read_text())["statusLine"]
    assert setting["padding"] == 2
    assert setting["refreshInterval"] == 5


def test_a_status_line_whose_python_is_gone_is_reported_and_mended_without_nesting(program, file):
    file.write_text('{"statusLine": {"type": "command", "command": "echo mine"}}')
    connect(replace(program, status_line=("/gone/python3", *program.status_line[1:])))
    assert "status line" in [finding.name for finding in connector.findings(program)]
    connect(program)
    assert status_line(file) == f"mine\n{NOT_JOINED}\n"


def test_edits_that_the_user_makes_afterwards_stay(program, file):
    connect(program)
    settings = json.loads(file.read_text())
    settings["permissions"]["allow"].append("Bash(ls)")
    settings["statusLine"] = {"type": "command", "command": "echo newer"}
    file.write_text(json.dumps(settings))

    disconnect(program)

    assert json.loads(file.read_text()) == {
        "permissions": {"allow": ["Bash(ls)"]},
        "statusLine": {"type": "command", "command": "echo newer"},
    }


def test_nothing_is_offered_that_the_user_has_arranged_by_hand(program, file):
    own = {"type": "command", "command": "date; brigade statusline"}
    allowed = {"allow": ["mcp__plugin_brigade_team"]}
    file.write_text(json.dumps({"statusLine": own, "permissions": allowed}))
    assert offered(program) == []


def test_each_of_several_configuration_folders_is_restored(program, file, monkeypatch, tmp_path):
    connect(program)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "work"))
    connect(program)
    assert (tmp_path / "work" / "settings.json").exists()
    disconnect(program)
    assert not file.exists()
    assert not (tmp_path / "work" / "settings.json").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'\n{\n"model": "opus"\n"x": 1}', "line 4"),
        (b"[]", "no JSON object"),
        (b'{"permissions": {"allow": "all"}}', "permissions.allow is no list"),
        (b"\xff\xfe{}", "utf-8"),
        (b"[" * 100_000, "left alone"),
    ],
    ids=["no comma", "a list", "wrong type", "UTF-16", "deep"],
)
def test_settings_with_a_fault_are_left_alone_and_it_is_named(program, file, content, cause):
    file.write_bytes(content)
    with pytest.raises(InvalidInput, match=cause):
        connect(program)
    assert file.read_bytes() == content
