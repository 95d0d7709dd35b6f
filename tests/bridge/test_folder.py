"""Where the bridge's folder is, and when it is refused."""

import os

import pytest

from brigade_mcp.bridge import UnsafeFolder
from brigade_mcp.bridge.folder import Folder


def test_the_default_folder_is_the_one_that_existing_clients_use(monkeypatch):
    monkeypatch.delenv("BRIGADE_BRIDGE_DIR")
    assert str(Folder().root) == "/tmp/skill-evolution-bridge"


@pytest.mark.parametrize("part", ["bridge", "bridge/requests", "bridge/responses", "bridge/claims"])
def test_a_link_is_refused_and_nothing_is_made_behind_it(tmp_path, part):
    target = tmp_path / "target"
    target.mkdir()
    (tmp_path / part).parent.mkdir(exist_ok=True)
    (tmp_path / part).symlink_to(target)
    with pytest.raises(UnsafeFolder, match="is a link"):
        Folder(tmp_path / "bridge").prepare()
    assert list(target.iterdir()) == []


def test_another_users_folder_is_refused(program, monkeypatch):
    someone_else = os.geteuid() + 1
    # Only root could hand the folder to someone else, so this process changes its name instead.
    monkeypatch.setattr(os, "geteuid", lambda: someone_else)
    with pytest.raises(UnsafeFolder, match="belongs to another user"):
        Folder(program.folder).prepare()


@pytest.mark.parametrize("part", [".", "requests", "responses"])
def test_a_folder_that_everyone_can_write_to_is_refused(program, part):
    (program.folder / part).chmod(0o1777)
    with pytest.raises(UnsafeFolder, match="writable by everyone"):
        Folder(program.folder).prepare()


def test_a_file_in_the_folders_place_is_refused(tmp_path):
    (tmp_path / "bridge").touch()
    with pytest.raises(UnsafeFolder, match="not a folder"):
        Folder(tmp_path / "bridge").prepare()
