"""OpenCode's connector, on configuration files. tests/hosts runs the real one on the result."""

from dataclasses import replace
from pathlib import Path

import pytest

from brigade_mcp.host.connector import Program
from brigade_mcp.host.opencode.setup import OpenCodeConnector
from brigade_mcp.local.json_edits import JsonFile
from brigade_mcp.wire.errors import BrigadeError
from tests.install.machines import home_of, newcomer, user_files
from tests.support.processes import ROOT

SETTINGS = """\
{
  // My settings.
  "theme": "größe",
  "plugin": [
    ["./mine.tsx", { "label": "mine" }], // The clock.
  ],
}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "opencode").mkdir()
    return tmp_path / "opencode"


@pytest.fixture
def program(tmp_path):
    return Program(root=ROOT, version="1", status_line=(), records=tmp_path / "records")


def apply(changes):
    for change in changes:
        change.apply()


def files_in(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}


def test_setup_connects_opencode_and_uninstall_leaves_the_files_as_they_were(acme, name):
    person = newcomer(acme, name)
    (Path(person.env["PATH"]) / "opencode").touch(mode=0o755)
    settings = home_of(person) / ".config/opencode/tui.jsonc"
    settings.parent.mkdir(parents=True)
    settings.write_text(SETTINGS, "utf-8")
    before = user_files(person)
    assert "Brigade is not added to OpenCode" in person.run("doctor").stdout

    person.ok("setup", "--yes", "--skip", "path", "--skip", "wake")
    assert "mail has to wait for a prompt" in person.run("doctor").stdout
    person.ok("setup", "--yes", "--skip", "path")

    assert set(SETTINGS.splitlines()) < set(settings.read_text("utf-8").splitlines())
    assert Path(JsonFile(settings).get(["plugin", 1])).exists()
    assert (home_of(person) / ".agents/skills/brigade-team-messaging/SKILL.md").exists()
    assert "opencode wake" not in person.run("doctor").stdout

    person.ok("uninstall", "--yes")
    assert user_files(person) == before


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"tui.json": "{}\n"},
        {"tui.json": '{"plugin": []}'},
        {"tui.json": '{"theme": "a"}', "tui.jsonc": SETTINGS},
    ],
)
def test_any_layout_is_connected_once_and_undone(folder, program, files):
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    connector = OpenCodeConnector()

    apply(connector.changes(program))
    assert connector.changes(program) == []
    assert [finding.remedy for finding in connector.findings(program)] == [None]
    apply(connector.reversals(program))

    assert files_in(folder) == files
    assert connector.reversals(program) == []


def test_a_brigade_in_another_place_replaces_the_entries_of_the_first(folder, program, tmp_path):
    connector = OpenCodeConnector()
    apply(connector.changes(program))
    moved = replace(program, root=tmp_path / "moved")
    moved.root.symlink_to(ROOT)
    assert "differs" in connector.findings(moved)[0].detail

    connector.refresh(moved)
    assert [change.name for change in connector.changes(moved)] == ["wake"]
    apply(connector.changes(moved))

    (entry,) = JsonFile(folder / "tui.json").get(["plugin"])
    assert Path(entry).is_relative_to(moved.root)


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("tui.json", "{", "tui.json cannot be used"),
        ("tui.json", '{"plugin": "mine"}', "must be a list"),
        ("plugins/brigade.js", "export default {}", "another plugin"),
    ],
)
def test_a_file_that_cannot_be_edited_is_left_alone(folder, program, file, content, cause):
    (folder / file).parent.mkdir(exist_ok=True)
    (folder / file).write_text(content)
    with pytest.raises(BrigadeError, match=cause):
        apply(OpenCodeConnector().changes(program))
    assert files_in(folder) == {file: content}
