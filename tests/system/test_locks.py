"""Locks, on a local disk and with the rules of NFS."""

import errno
import fcntl
import os
import subprocess
import sys

import pytest

from brigade_mcp.local.system.locks import FileLock, LockBusy, is_locked, lock_folder
from tests.support.mcp import Mcp
from tests.support.processes import BRIGADE, ROOT
from tests.support.team import bodies, session_id
from tests.system import nfs

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="it imitates Linux's NFS client")


@pytest.fixture(params=["local", pytest.param("nfs", marks=needs_linux)])
def folder(request, monkeypatch, tmp_path):
    if request.param == "nfs":
        monkeypatch.setattr(fcntl, "flock", nfs.flock)
    return tmp_path


@needs_linux
def test_the_imitation_of_nfs_refuses_a_shared_lock_on_a_write_only_file(tmp_path):
    with (tmp_path / "lock").open("ab") as file, pytest.raises(OSError) as caught:
        nfs.flock(file, fcntl.LOCK_SH)
    assert caught.value.errno == errno.EBADF


def test_shared_locks_admit_each_other_and_keep_an_exclusive_one_out(folder):
    path = folder / "lock"
    assert not is_locked(path)
    with FileLock(path, shared=True), FileLock(path, shared=True, timeout=0):
        assert is_locked(path)
        with pytest.raises(LockBusy):
            FileLock(path, timeout=0.01)
    assert not is_locked(path)
    with FileLock(path), pytest.raises(LockBusy):
        FileLock(path, shared=True, timeout=0)


@pytest.mark.parametrize("across_machines", [True, False])
def test_a_locked_folder_keeps_others_out_until_the_block_ends(folder, across_machines):
    def lock():
        return lock_folder(folder, timeout=0, across_machines=across_machines)

    for _ in range(2):
        with lock(), pytest.raises(LockBusy), lock():
            pass


def test_a_folder_is_locked_against_the_first_release_both_ways(tmp_path):
    # The first release locks a descriptor of the folder itself.
    descriptor = os.open(tmp_path, os.O_RDONLY)
    try:
        with lock_folder(tmp_path), pytest.raises(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        with pytest.raises(LockBusy), lock_folder(tmp_path, timeout=0):
            pass
    finally:
        os.close(descriptor)


def test_a_file_is_locked_against_the_first_release_both_ways(tmp_path):
    path = tmp_path / "session.lock"
    with path.open("ab") as old:
        with FileLock(path, shared=True), pytest.raises(BlockingIOError):
            fcntl.flock(old, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.flock(old, fcntl.LOCK_SH)
        assert is_locked(path)


def test_a_lock_is_freed_when_its_holder_is_killed(tmp_path, env):
    path = tmp_path / "lock"
    code = (
        "import sys; from brigade_mcp.local.system.locks import FileLock; "
        "lock = FileLock(sys.argv[1]); print(flush=True); sys.stdin.read()"
    )
    command = [sys.executable, "-c", code, path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=env, cwd=ROOT, **pipes) as holder:
        holder.stdout.readline()
        assert is_locked(path)
        holder.kill()
    assert not is_locked(path)


@needs_linux
def test_with_a_home_on_nfs_one_can_join_and_run_two_sessions(team, closing):
    brigade_on_nfs = [sys.executable, "-P", nfs.__file__, BRIGADE[-1]]
    bob = team.stranger("bob")
    invite = team.alice.json("invite", "bob")["invite"]
    subprocess.run(
        [*brigade_on_nfs, "join", invite],
        env=bob.env,
        cwd=bob.env["HOME"],
        stdin=subprocess.DEVNULL,
        check=True,
    )
    first = closing(Mcp(bob.env, command=[*brigade_on_nfs, "mcp"]))
    second = closing(Mcp(bob.env, command=[*brigade_on_nfs, "mcp"]))

    assert session_id(first) != session_id(second)
    first.call("TeamSendMessage", to=session_id(second), body="over NFS")
    assert bodies(second.call("TeamReadInbox", wait_seconds=30)) == ["over NFS"]
