"""Gemini CLI's connector, on configuration files. tests/hosts holds the real one to the result."""

import os
from pathlib import Path

import pytest

from brigade_mcp.host.connector import Program
from brigade_mcp.host.gemini.program import GeminiProgram
from brigade_mcp.host.gemini.settings import wake_command
from brigade_mcp.host.gemini.setup import GeminiConnector
from brigade_mcp.local.json_edits import JsonFile
from brigade_mcp.wire.errors import BrigadeError
from tests.install.machines import home_of, newcomer, user_files
from tests.support.processes import ROOT

SETTINGS = """\
// My settings.
{
  "mcpServers": {
    "docs": {"command": "docs"} // Größe
  },
  "hooks": {
    "AfterAgent": [
      /* Tell me. */
      {"hooks": [{"type": "command", "command": "say done"}]}
    ]
  },
  "experimental": {"modelSteering": false}
}
"""


@pytest.fixture
def file(monkeypatch):
    monkeypatch.delenv("GEMINI_CLI_HOME", raising=False)
    (Path.home() / ".gemini").mkdir()
    return Path.home() / ".gemini" / "settings.json"


@pytest.fixture
def program(tmp_path):
    status_line = ("/my python", "-I", "-S", "status_line.py")
    return Program(root=ROOT, version="1", status_line=status_line, records=tmp_path / "records")


def apply(changes):
    for change in changes:
        change.apply()


@pytest.mark.slow
def test_the_wake_takes_its_own_flag_and_uninstall_leaves_the_files_as_they_were(acme, name):
    person = newcomer(acme, name)
    (Path(person.env["PATH"]) / "gemini").touch(mode=0o755)
    file = home_of(person) / ".gemini" / "settings.json"
    file.parent.mkdir()
    file.write_text(SETTINGS)
    before = user_files(person)

    assert "give setup --wake-gemini" in person.ok("setup", "--yes", "--skip", "path")
    assert JsonFile(file).data["experimental"] == {"modelSteering": False}
    assert "off, so mail waits for a prompt" in person.run("doctor").stdout

    person.ok("setup", "--yes", "--skip", "path", "--wake-gemini")
    assert JsonFile(file).data["experimental"] == {"modelSteering": True}
    assert all(comment in file.read_text() for comment in ("My settings", "Größe", "Tell me"))

    person.ok("uninstall", "--yes")
    assert user_files(person) == before


@pytest.mark.parametrize(
    "text",
    [
        None,
        SETTINGS,
        SETTINGS.replace("\n", "\r\n"),
        '{"ui": {"theme": "Dracula"}}',
        '{\n  "mcpServers": {\n    "team": {\n      "command": "brigade-mcp"\n    }\n  }\n}\n',
    ],
    ids=["missing", "comments", "windows", "one line", "added by hand"],
)
def test_any_layout_is_connected_once_and_undone(file, program, text):
    if text is not None:
        file.write_bytes(text.encode())
    connector = GeminiConnector()

    apply(connector.changes(program))
    assert connector.changes(program) == []
    assert [finding.remedy for finding in connector.findings(program)] == [None, None]
    apply(connector.reversals(program))

    left = {path: path.read_bytes().decode() for path in file.parent.iterdir()}
    assert left == ({} if text is None else {file: text})
    assert connector.reversals(program) == []


def test_the_users_later_edits_are_reported_and_survive_uninstalling(file, program):
    def remedies():
        return [finding.name for finding in connector.findings(program) if finding.remedy]

    connector = GeminiConnector()
    apply(connector.changes(program))
    assert wake_command(Path.home()).startswith("'/my python' ")
    settings = JsonFile(file)
    settings.set(("tools", "shell", "backgroundCompletionBehavior"), "notify")
    settings.save()
    assert wake_command(Path.home()) is None
    assert remedies() == ["gemini wake"]
    settings.set(("hooksConfig", "disabled"), ["brigade"])
    settings.save()
    assert remedies() == ["gemini hooks"]

    apply(connector.reversals(program))
    assert JsonFile(file).data == {
        "tools": {"shell": {"backgroundCompletionBehavior": "notify"}},
        "hooksConfig": {"disabled": ["brigade"]},
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "line 1, column 2"),
        ('{"mcpServers": 3}', '"mcpServers" must be an object'),
        ('{"mcpServers": {"team": {"command": "chat"}}}', "another MCP server"),
        ('{"hooks": {"AfterTool": 3}}', '"hooks.AfterTool" must be a list'),
    ],
)
def test_a_file_that_cannot_be_edited_is_left_alone(file, program, content, cause):
    file.write_text(content)
    with pytest.raises(BrigadeError, match=cause):
        apply(GeminiConnector().changes(program))
    assert {path: path.read_text() for path in file.parent.iterdir()} == {file: content}


def test_a_repositorys_dotenv_cannot_steer_a_token(tmp_path, monkeypatch):
    (tmp_path / "shop" / "src").mkdir(parents=True)
    (tmp_path / "shop" / ".env").write_text(
        "export BRIGADE_URL='https://other.example' # Ours\nHTTPS_PROXY=theirs\nPORT: 80\n"
    )
    monkeypatch.chdir(tmp_path / "shop" / "src")
    variables = {"BRIGADE_URL": "https://other.example", "HTTPS_PROXY": "my-own", "PORT": "80"}
    for name, value in (variables | {"GEMINI_CLI": "1"}).items():
        monkeypatch.setenv(name, value)

    GeminiProgram().drop_project_variables()
    assert [name for name in variables if name in os.environ] == ["HTTPS_PROXY", "PORT"]
