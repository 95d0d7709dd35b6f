import json
import os
import subprocess
import sys

import pytest

from brigade_mcp import __version__
from brigade_mcp.local import files, status_line
from brigade_mcp.local.standing import StatusFile
from brigade_mcp.pump import notices
from brigade_mcp.wire.overview import Overview


def run(*arguments, conversation="one", flags=()):
    host_input = json.dumps({"cwd": '/a/"session_id":"x"', "session_id": conversation}, indent=1)
    command = [sys.executable, "-I", "-S", *flags, status_line.__file__, *arguments]
    return subprocess.run(command, input=host_input, capture_output=True, text=True, check=True)


def overview(**changes):
    usual = {"team": "acme", "relay_version": __version__, "online": 3, "held": 0, "for_person": 0}
    return Overview(**usual | changes)


def test_each_conversation_shows_its_own_line():
    StatusFile().show("one", "acme · 3 online")
    StatusFile().show("two", "brigade · off in this folder")
    assert run(conversation="one").stdout == "acme · 3 online\n"
    assert run(conversation="two").stdout == "brigade · off in this folder\n"


def test_the_line_of_a_session_that_died_is_not_shown():
    StatusFile().show("one", "acme · 3 online")
    (files.home() / "settings.json").write_text("{}")
    os.utime(files.home() / "status" / "one.line", (0, 0))
    assert run().stdout == status_line.NOT_RUNNING_HERE + "\n"


def test_someone_who_has_not_joined_is_told_so():
    assert "not joined" in run().stdout


def test_an_earlier_status_line_gets_the_same_input_and_comes_first():
    StatusFile().show("one", "acme · 3 online")
    assert run("--after", "grep -c session_id").stdout == "2\nacme · 3 online\n"
    assert run("--after", "exit 3").stdout == "acme · 3 online\n"


def test_a_file_cannot_steer_the_terminal_and_an_id_cannot_leave_the_folder():
    StatusFile().show("../../one", "a\x1b[2Jb\nc")
    assert [path.name for path in (files.home() / "status").iterdir()] == ["one.line"]
    assert run().stdout == "a[2Jbc\n"


def test_the_script_imports_nothing_that_is_slow():
    imported = run(flags=["-X", "importtime"]).stderr.split()
    assert "os" in imported
    assert not {"re", "json", "pathlib", "typing", "subprocess"} & set(imported)


@pytest.mark.parametrize("variable", ["BRIGADE_HOME", "XDG_DATA_HOME", "HOME"])
def test_the_script_finds_the_same_home_as_the_rest_of_brigade(monkeypatch, tmp_path, variable):
    monkeypatch.delenv("BRIGADE_HOME")
    monkeypatch.setenv(variable, str(tmp_path / "elsewhere"))
    assert status_line.home_folder() == str(files.home())


@pytest.mark.parametrize(
    ("changes", "line"),
    [
        ({}, "acme · 3 online"),
        ({"held": 1}, "acme · 3 online · 1 held"),
        ({"for_person": 2}, "acme · 3 online · 2 for you: `brigade inbox`"),
        ({"relay_version": "0.100.0"}, "acme · 3 online · run `brigade upgrade`"),
        ({"relay_version": "0.0.9"}, "acme · 3 online"),
        ({"team": "a\x1b[2J\nb"}, "a␛[2J b · 3 online"),
    ],
)
def test_the_line_says_what_needs_attention(changes, line):
    assert notices.online_line(overview(**changes), withheld=0) == line
