"""Codex's connector, on configuration files. tests/hosts holds the real Codex to the result."""

import json
import tomllib
from pathlib import Path

import pytest

from brigade_mcp.host import skills
from brigade_mcp.host.codex.setup import CodexConnector
from brigade_mcp.host.connector import Program
from brigade_mcp.wire.errors import BrigadeError
from tests.install.machines import home_of, newcomer, user_files
from tests.support.processes import ROOT

CONFIG = """\
# My settings.
model = "mine"  # The quick one.
thread_unload_delay_secs = 300

[mcp_servers.docs]
command = "docs"  # Größe

[features]
memories = true
"""
OWN_HOOK = {"hooks": [{"type": "command", "command": "say done"}]}


@pytest.fixture
def folder():
    (Path.home() / ".codex").mkdir()
    return Path.home() / ".codex"


@pytest.fixture
def program(tmp_path):
    return Program(root=ROOT, version="1", status_line=(), records=tmp_path / "records")


def apply(changes):
    for change in changes:
        change.apply()


def test_setup_connects_codex_and_uninstall_leaves_the_files_as_they_were(acme, name):
    person = newcomer(acme, name)
    (Path(person.env["PATH"]) / "codex").touch(mode=0o755)
    folder = home_of(person) / ".codex"
    folder.mkdir()
    (folder / "config.toml").write_text(CONFIG)
    (folder / "hooks.json").write_text(json.dumps({"hooks": {"Stop": [OWN_HOOK]}}, indent=2) + "\n")
    before = user_files(person)
    assert "Brigade is not added to Codex" in person.run("doctor").stdout

    person.ok("setup", "--yes", "--skip", "path")

    text = (folder / "config.toml").read_text()
    kept = [line for line in CONFIG.splitlines() if "delay" not in line]
    assert [line for line in kept if line not in text.splitlines()] == []
    settings = tomllib.loads(text)
    assert settings["thread_unload_delay_secs"] == 0
    assert Path(settings["mcp_servers"]["team"]["command"]).exists()
    assert json.loads((folder / "hooks.json").read_text())["hooks"]["Stop"][0] == OWN_HOOK
    skill = (home_of(person) / ".agents/skills/brigade-team-messaging/SKILL.md").read_text()
    assert "name: brigade-team-messaging\n" in skill
    assert not any(word in skill for word in ("ListAgents", "mcp__plugin", "/brigade:"))
    assert "not trusted yet" in person.run("doctor").stdout

    person.ok("uninstall", "--yes")
    assert user_files(person) == before


@pytest.mark.parametrize(
    "config",
    [
        None,
        "",
        'mcp_servers.docs.command = "docs"\nfeatures.memories = true\n',
        'mcp_servers = { docs = { command = "docs" } }\nfeatures = { memories = true }',
        '[mcp_servers.a]\r\ncommand = "a"\r\n[t]\r\nx = 1\r\n[mcp_servers.b]\r\ncommand = "b"\r\n',
        '[mcp_servers.team]\ncommand = "uvx"\nargs = ["brigade-mcp"]\nenv_vars = ["MINE"]\n',
    ],
)
def test_any_layout_is_connected_once_and_undone(folder, program, config):
    file = folder / "config.toml"
    if config is not None:
        file.write_bytes(config.encode())
    connector = CodexConnector()

    apply(connector.changes(program))
    assert connector.changes(program) == []
    apply(connector.reversals(program))

    assert [path.name for path in folder.iterdir()] == ([] if config is None else ["config.toml"])
    assert config is None or tomllib.loads(file.read_text()) == tomllib.loads(config)
    assert connector.reversals(program) == []


def test_the_users_later_edits_survive_uninstalling(folder, program):
    connector = CodexConnector()
    apply(connector.changes(program))
    config = folder / "config.toml"
    config.write_text(config.read_text().replace("delay_secs = 0", "delay_secs = 5"))
    assert "codex wake" in [finding.name for finding in connector.findings(program)]
    skill = Path.home() / ".agents/skills/brigade-peer-awareness/SKILL.md"
    skill.write_text("Mine.")

    connector.refresh(program)
    apply([*connector.reversals(program), *skills.reversals(program)])

    assert tomllib.loads(config.read_text()) == {"thread_unload_delay_secs": 5}
    assert list(skill.parents[1].rglob("*.md")) == [skill]
    assert skill.read_text() == "Mine."


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("config.toml", "model = ", "not valid TOML"),
        ("config.toml", "mcp_servers = 3", "mcp_servers is not a table"),
        ("config.toml", '[mcp_servers.team]\ncommand = "chat"', "another MCP server"),
        ("hooks.json", "{", "not valid JSON"),
        ("hooks.json", '{"hooks": {"Stop": 3}}', "a list for each event"),
    ],
)
def test_a_file_that_cannot_be_edited_is_left_alone(folder, program, file, content, cause):
    (folder / file).write_text(content)
    with pytest.raises(BrigadeError, match=cause):
        apply(CodexConnector().changes(program))
    assert {path.name: path.read_text() for path in folder.iterdir()} == {file: content}
