"""Copilot CLI's connector, on configuration files. tests/hosts holds the real one to the result."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from brigade_mcp.host import copilot
from brigade_mcp.host.connector import Program
from brigade_mcp.host.copilot.hooks import MATCHERS
from brigade_mcp.host.copilot.setup import CopilotConnector
from brigade_mcp.local.json_edits import JsonFile
from brigade_mcp.wire.errors import BrigadeError
from tests.support.processes import ROOT

SERVERS = """\
{
  // My servers.
  "mcpServers": {
    "docs": { "command": "docs" } /* Größe */
  }
}
"""
SETTINGS = '{\n  "theme": "dim", // Easy on the eyes.\n  "beep": true\n}\n'

connector = CopilotConnector()


@pytest.fixture
def folder(monkeypatch):
    monkeypatch.delenv("COPILOT_HOME", raising=False)
    (Path.home() / ".copilot").mkdir()
    return Path.home() / ".copilot"


@pytest.fixture
def program(tmp_path):
    status_line = (sys.executable, "-I", "-S", "status_line.py")
    return Program(root=ROOT, version="1", status_line=status_line, records=tmp_path / "records")


def apply(changes):
    for change in changes:
        change.apply()


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def warnings(program):
    return {each.name: each.detail for each in connector.findings(program) if each.remedy}


def test_the_users_files_keep_their_comments_and_get_back_every_byte(folder, program):
    (folder / "mcp-config.json").write_text(SERVERS, encoding="utf-8")
    (folder / "settings.json").write_text(SETTINGS)
    (folder / "hooks").mkdir()
    (folder / "hooks" / "mine.json").write_text("{}")
    before = contents(folder)

    apply(connector.changes(program))

    servers = JsonFile(folder / "mcp-config.json")
    assert list(servers.data["mcpServers"]) == ["docs", "team"]
    assert "// My servers." in servers.text
    assert "/* Größe */" in servers.text
    settings = JsonFile(folder / "settings.json")
    assert settings.data["enabledFeatureFlags"] == {"EXTENSIONS": True}
    assert "experimental" not in settings.data
    assert "// Easy on the eyes." in settings.text
    assert connector.changes(program) == []
    assert warnings(program) == {}

    apply(connector.reversals(program))

    assert contents(folder) == before
    assert connector.reversals(program) == []


def test_uninstall_leaves_no_file_that_setup_made(folder, program):
    apply(connector.changes(program))
    apply(connector.reversals(program))
    assert contents(folder) == {}


def test_the_users_later_edits_outlive_setup_and_uninstall(folder, program):
    apply(connector.changes(program))
    servers = JsonFile(folder / "mcp-config.json")
    servers.set(("mcpServers", "team", "env", "BRIGADE_SESSION_NAME"), "mine")
    servers.set(("mcpServers", "docs"), {"command": "docs"})
    servers.save()
    assert connector.changes(program) == []

    (folder / "settings.json").write_text('{"enabledFeatureFlags": {"EXTENSIONS": false}}')
    apply(connector.reversals(program))

    assert JsonFile(servers.path).data == {"mcpServers": {"docs": {"command": "docs"}}}
    assert JsonFile(folder / "settings.json").get(("enabledFeatureFlags", "EXTENSIONS")) is False


def test_experimental_mode_needs_no_change_for_waking(folder, program):
    (folder / "settings.json").write_text('{"experimental": true}')
    changes = {change.name: change.grants_permission for change in connector.changes(program)}
    assert changes == {"plugin": False, "replies": True, "skills": False}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"mcpServers": {"team": {"command": "other"}}}', "another MCP server is called team"),
        ('{"mcpServers": ', "mcp-config.json cannot be used"),
        ('{"mcpServers": []}', "must be an object"),
    ],
    ids=["taken", "cut short", "a list"],
)
def test_a_file_that_cannot_be_used_is_named_and_left_alone(folder, program, text, cause):
    (folder / "mcp-config.json").write_text(text)
    before = contents(folder)
    with pytest.raises(BrigadeError, match=cause):
        apply(connector.changes(program))
    assert contents(folder) == before


def test_an_upgrade_renews_the_hooks_but_does_not_bring_back_a_deleted_file(folder, program):
    apply(connector.changes(program))
    hooks = folder / "hooks" / "brigade.json"
    current = hooks.read_bytes()
    hooks.write_text('{"version": 1, "hooks": {}}')
    shutil.rmtree(folder / "extensions")
    connector.refresh(program)
    assert hooks.read_bytes() == current
    assert not (folder / "extensions").exists()
    assert "differ" in warnings(program)["copilot"]


def test_doctor_names_each_setting_that_stands_in_the_way(folder, program):
    apply(connector.changes(program))
    (folder / "settings.json").write_text('{"disableAllHooks": true}')
    assert warnings(program).keys() == {"copilot hooks", "copilot wake"}
    (folder / "settings.json").write_text('{"disabledMcpServers": ["team"]}')
    assert warnings(program) == {"copilot": "Brigade's server is disabled"}


def test_a_hook_whose_program_has_gone_does_not_deny_the_tool(folder, program, tmp_path):
    gone = Program(root=ROOT, version="1", status_line=("gone", "x"), records=program.records)
    apply(connector.changes(gone))
    (hook,) = json.loads((folder / "hooks" / "brigade.json").read_bytes())["hooks"]["preToolUse"]
    done = subprocess.run(["sh", "-c", hook["bash"]], input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")


def test_the_plugin_has_the_same_hooks_as_setup():
    hooks = json.loads(Path(copilot.__file__).with_name("hooks.json").read_bytes())["hooks"]
    assert {event: hook.get("matcher") for event, (hook,) in hooks.items()} == MATCHERS
