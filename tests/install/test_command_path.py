"""Putting `brigade` on the PATH, and taking it off again."""

import os
import subprocess
from pathlib import Path

import pytest

from brigade_mcp.install.command_path import CommandPath
from brigade_mcp.install.installation import Installation


@pytest.fixture
def path(monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    monkeypatch.setenv("SHELL", "/bin/sh")
    monkeypatch.delenv("ZDOTDIR", raising=False)
    return CommandPath(Installation().program)


def apply(changes):
    for change in changes:
        change.apply()


@pytest.mark.parametrize("content", [None, b"", b"alias a=b\n", b"# caf\xe9\r\nalias a=b"])
def test_a_profile_gets_a_line_that_works_and_is_then_restored_byte_for_byte(path, content):
    profile = Path.home() / ".profile"
    if content is not None:
        profile.write_bytes(content)

    apply(path.changes())
    searched = subprocess.check_output(["sh", "-c", '. ~/.profile; echo "$PATH"'], text=True)
    assert searched.startswith(f"{path.link.parent}:")
    assert path.changes() == []

    apply(path.reversals())
    assert (profile.read_bytes() if profile.exists() else None) == content
    assert not path.link.parent.exists()


@pytest.mark.parametrize(
    ("shell", "profile"), [("zsh", ".zshrc"), ("fish", ".config/fish/conf.d/brigade.fish")]
)
def test_each_shell_gets_the_line_in_the_file_that_it_reads(path, monkeypatch, shell, profile):
    monkeypatch.setenv("SHELL", f"/usr/bin/{shell}")
    apply(path.changes())
    assert ".local/bin" in (Path.home() / profile).read_text()


def test_no_profile_is_touched_where_the_folder_is_already_searched(path, monkeypatch):
    monkeypatch.setenv("PATH", f"{path.link.parent}/:/bin")
    apply(path.changes())
    assert path.is_linked
    assert not (Path.home() / ".profile").exists()


def test_lines_that_the_user_adds_later_stay_lines_of_their_own(path):
    profile = Path.home() / ".profile"
    profile.write_text("first")
    apply(path.changes())
    profile.write_text(profile.read_text() + "later\n")
    apply(path.reversals())
    assert profile.read_text() == "first\nlater\n"


def test_a_profile_that_is_a_link_stays_one_and_keeps_its_mode(path, tmp_path):
    managed = tmp_path / "dotfiles-profile"
    managed.touch()
    managed.chmod(0o640)
    (Path.home() / ".profile").symlink_to(managed)
    apply(path.changes())
    assert ".local/bin" in managed.read_text()
    assert managed.stat().st_mode & 0o777 == 0o640


def test_an_earlier_command_of_that_name_is_set_aside_and_comes_back(path):
    path.link.parent.mkdir(parents=True)
    path.link.symlink_to("/a/clone/bin/brigade")
    (change,) = path.changes()
    assert "brigade.before-setup" in change.details[0]

    change.apply()
    assert path.is_linked
    apply(path.reversals())

    assert os.readlink(path.link) == "/a/clone/bin/brigade"
    assert os.listdir(path.link.parent) == ["brigade"]
