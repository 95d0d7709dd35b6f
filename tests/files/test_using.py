"""Files as people and models use them: the commands and the tools."""

import hashlib
import os
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from brigade_mcp.client import files
from brigade_mcp.wire.errors import InvalidInput, Unavailable
from tests.files.helpers import AWS_KEY, share
from tests.http.clients import client_at
from tests.support.mcp import ToolError
from tests.support.processes import wait_for
from tests.support.tmux import Window


def test_file_get_overwrites_nothing_unasked(member):
    bob = member()
    file_id = share(member().api, f"@{bob.name}", b"theirs")
    target = bob.folder / "notes.txt"
    target.write_text("mine")

    assert "already exists" in bob.fails("file", "get", file_id, "-o", bob.folder)
    assert target.read_text() == "mine"

    done = bob.run("file", "get", file_id, "-o", target, "--force")
    assert done.stdout == f"Saved {target} (6 bytes). Its hash matches.\n"
    assert done.stderr == ""
    assert target.read_text() == "theirs"
    assert list(bob.folder.iterdir()) == [target]


@pytest.mark.slow
def test_a_terminal_shows_progress(member, closing):
    bob = member()
    file_id = share(member().api, f"@{bob.name}", bytes(2**20))
    command = ["sh", "-c", 'read _; "$@"; read _', "sh", *bob.program, "file", "get", file_id]
    window = closing(Window(command, env=bob.env, cwd=bob.folder))
    window.press("\r")
    wait_for(lambda: b"Its hash matches" in window.screen, 60)
    assert b"100%  1.0 MiB of 1.0 MiB  notes.txt" in window.screen
    assert (bob.folder / "notes.txt").stat().st_size == 2**20


@pytest.mark.anyio
async def test_a_secret_in_any_file_stops_all_of_them_before_an_upload(member):
    alice = member()
    (alice.folder / "fine.txt").write_text("fine")
    (alice.folder / "build.log").write_bytes(b" " * (256 * 1024 - 5) + AWS_KEY)
    before = alice.api("GET", "/v1/files")
    async with client_at(alice.api.url, alice.api.token) as client:
        with pytest.raises(InvalidInput, match=r"build\.log holds what looks like an AWS") as error:
            await files.upload_all(client, [alice.folder / "fine.txt", alice.folder / "build.log"])
    assert AWS_KEY.decode() not in error.value.message
    assert alice.api("GET", "/v1/files") == before


@pytest.mark.anyio
async def test_content_that_does_not_match_its_hash_is_not_saved(member, file_team):
    bob = member()
    file_id = share(member().api, f"@{bob.name}", b"right")
    with closing(sqlite3.connect(file_team.alice.home / "relay.db", 30)) as database, database:
        sql = "UPDATE file_chunks SET content = ? WHERE file_id = ?"
        database.execute(sql, (b"wrong", file_id))
    async with client_at(bob.api.url, bob.api.token) as client:
        with pytest.raises(Unavailable, match="does not match the file's hash"):
            await files.download(client, file_id, bob.folder)
    assert not list(bob.folder.iterdir())


@pytest.mark.slow
def test_a_model_shares_a_file_and_another_saves_it_outside_its_project(member):
    alice = member()
    bob = member()
    content = b"+ a line that only the file has\n" * 4000
    (alice.folder / "change.diff").write_bytes(content)
    (alice.folder / "change.diff").chmod(0o755)
    (alice.folder / "keys.txt").write_bytes(AWS_KEY)
    (alice.folder.parent / "private.txt").touch()
    sender = alice.host(cwd=alice.folder).mcp
    receiver = bob.host(cwd=bob.folder)

    for path, why in (("keys.txt", "AWS access key"), ("../private.txt", "outside the project")):
        with pytest.raises(ToolError, match=why):
            sender.call("TeamShareFile", to=f"@{bob.name}", path=path)
    sent = sender.call("TeamShareFile", recipient_session_id=receiver.id, path="change.diff")

    file_id = sent["files"][0]["file_id"]
    frame = receiver.take()
    assert file_id in frame
    assert "only the file has" not in frame
    saved = receiver.mcp.call("TeamGetFile", file_id=file_id)
    path = Path(saved["path"])
    assert path.read_bytes() == content
    assert saved["bytes"] == len(content)
    assert saved["sha256"] == hashlib.sha256(content).hexdigest()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    assert not os.listdir(bob.folder)

    bob.ok("project", "off", "--dir", bob.folder)
    with pytest.raises(ToolError, match="project"):
        receiver.mcp.call("TeamGetFile", file_id=file_id)
