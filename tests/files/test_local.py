"""Names, the secret guard, and which files a model may send."""

import os
import socket
import unicodedata
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brigade_mcp.local import incoming_files
from brigade_mcp.local.files import home, private_folder
from brigade_mcp.local.outgoing_files import open_file, open_in_project
from brigade_mcp.local.secret_scan import SecretScan
from brigade_mcp.local.settings import edit_settings
from brigade_mcp.local.system.regular_files import NotRegular, open_beneath
from brigade_mcp.wire.errors import Conflict, InvalidInput, NotFound, Unauthorized
from brigade_mcp.wire.files import NAME_BYTES, FileInfo, harmless_name
from tests.files.helpers import AWS_KEY


@pytest.mark.parametrize(
    ("given_name", "name"),
    [
        ("build (2).log", "build (2).log"),
        ("设计.md", "设计.md"),
        ("../../notes/plan.md", "plan.md"),
        ("C:\\Users\\x\\a.txt", "a.txt"),
        ("..\uff0fa", "a"),
        ("..", "file"),
        ("/", "file"),
        (".bashrc", "_bashrc"),
        ("-rf", "_rf"),
        ("a\0b\n\x1b[2J", "a_b__[2J"),
        ("photo\u202egpj.exe", "photo_gpj.exe"),
        ("CON", "_CON"),
        ("nul .tar.gz", "_nul .tar.gz"),
        ("COM\u00b9.txt", "_COM1.txt"),
        ("console.txt", "console.txt"),
        ("a.txt:stream. ", "a.txt_stream"),
        ("$(x);`y`", "_(x)__y_"),
        ("é" * 300 + ".log", "é" * 98 + ".log"),
    ],
)
def test_a_name_is_made_harmless(given_name, name):
    assert harmless_name(given_name) == name


_NAME_PARTS = st.sampled_from([".", " ", "/", "\\", "-", "con", "x" * 99, " " * 99]) | st.text()


@given(st.lists(_NAME_PARTS).map("".join))
def test_any_name_becomes_one_that_is_only_a_name_and_then_stays(text):
    name = harmless_name(text)
    assert harmless_name(name) == name
    assert Path(name).name == PureWindowsPath(name).name == name
    assert 0 < len(name.encode()) <= NAME_BYTES
    assert name[0] not in ".- "
    assert name[-1] not in ". "
    assert not any(unicodedata.category(character).startswith("C") for character in name)


def scan(*pieces):
    scanner = SecretScan("x")
    for piece in pieces:
        scanner.feed(piece)
    scanner.finish()


@pytest.mark.parametrize(
    "secret",
    [
        AWS_KEY,
        AWS_KEY.decode().encode("utf-16-le"),
        b"-----BEGIN RSA PRIVATE" + b" KEY-----\nMIIEowIBAAKCAQEA7",
    ],
)
def test_a_secret_is_found_wherever_a_border_cuts_it(secret):
    filler = b"\0 " * 10_000
    for cut in range(len(secret) + 1):
        with pytest.raises(InvalidInput, match="The file x holds what looks like"):
            scan(filler + secret[:cut], secret[cut:] + filler)


def test_a_secret_is_found_at_the_very_end_and_among_binary_bytes():
    for content in (b"key=" + AWS_KEY, b"\xe8\xae" + AWS_KEY + b"\xe8", b"a\0" + AWS_KEY + b"\0b"):
        with pytest.raises(InvalidInput):
            scan(content)


def test_a_border_does_not_make_a_key_out_of_a_longer_word():
    scan(b" " + AWS_KEY, b"MORE ")
    scan(b" " * 100 + b"X" + AWS_KEY.ljust(16 * 1024), b"next")


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    (folder / "logs").mkdir(parents=True)
    (folder / "logs" / "build.log").write_text("inside")
    (tmp_path / "project-two").mkdir()
    (tmp_path / "project-two" / "build.log").write_text("outside")
    return folder


def test_a_file_in_the_project_opens_by_any_path_that_leads_there(project, tmp_path):
    (project / "latest").symlink_to("logs/build.log")
    (tmp_path / "alias").symlink_to(project)
    for path in ("logs/build.log", "latest", f"{tmp_path}/alias/logs/../latest"):
        with closing(open_in_project(path, tmp_path / "alias")) as file:
            assert b"".join(file.pieces()) == b"inside"


def test_a_path_that_leads_out_of_the_project_is_refused(project, tmp_path):
    (project / "link").symlink_to(tmp_path / "project-two" / "build.log")
    (project / "folder").symlink_to(tmp_path / "project-two")
    outside = f"{tmp_path}/project-two/build.log"
    for path in ("link", "folder/build.log", "../project-two/build.log", outside):
        with pytest.raises(Unauthorized, match="outside the project"):
            open_in_project(path, project)


def test_what_is_not_a_regular_file_is_refused_without_waiting(project, monkeypatch):
    os.mkfifo(project / "pipe")
    (project / "loop").symlink_to("loop")
    monkeypatch.chdir(project)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
    for path in ("pipe", "socket", "logs", ".", "loop"):
        with pytest.raises(InvalidInput, match="not a regular file"):
            open_in_project(path, project)
    for path in ("pipe", os.devnull):
        with pytest.raises(InvalidInput, match="not a regular file"):
            open_file(path)
    with pytest.raises(InvalidInput, match="not a valid path"):
        open_in_project("a\0b", project)
    with pytest.raises(NotFound):
        open_in_project("missing", project)


def test_a_link_that_is_swapped_in_after_the_check_is_not_followed(project, tmp_path):
    (project / "link").symlink_to(tmp_path / "project-two" / "build.log")
    (project / "folder").symlink_to(tmp_path / "project-two")
    with pytest.raises(NotRegular):
        open_beneath(project, Path("link"))
    with pytest.raises(OSError, match=r"Not a directory|symbolic links"):
        open_beneath(project, Path("folder/build.log"))


def test_brigades_own_files_and_folders_that_are_off_are_refused(project):
    (private_folder(home()) / "relay.db").touch()
    with pytest.raises(Unauthorized, match="Brigade's own"):
        open_in_project(str(home() / "relay.db"), home().parent)
    with edit_settings() as settings:
        settings.set_rule((project / "logs").resolve(), None)
    with pytest.raises(Unauthorized, match="project off"):
        open_in_project("logs/build.log", project)


@pytest.mark.parametrize("later", [b"inside, and more", b"in", b"INSIDE"])
def test_a_file_that_changes_while_it_is_read_says_so(project, later):
    path = project / "logs" / "build.log"
    os.utime(path, (0, 0))
    with closing(open_file(path)) as file:
        file.inspect()
        path.write_bytes(later)
        with pytest.raises(Conflict, match="changed while it was read"):
            list(file.pieces())


def test_a_relays_names_and_ids_cannot_lead_out_of_the_folder(project):
    file = FileInfo(file_id="../..", name="../../x", bytes=0, sha256="")
    assert incoming_files.private_path(project, file) == project / "file" / "x"
    assert incoming_files.chosen_path(project, file, overwrite=False) == project / "x"


def test_the_private_folder_forgets_old_files_and_keeps_out_of_the_project():
    store = incoming_files.private_store()
    for name in ("file_old", "file_new"):
        (store / name).mkdir()
    os.utime(store / "file_old", (0, 0))
    assert [path.name for path in incoming_files.private_store().iterdir()] == ["file_new"]

    elsewhere = incoming_files.private_store(outside=home())
    elsewhere.rmdir()
    assert not elsewhere.is_relative_to(home())
