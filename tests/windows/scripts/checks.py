"""Checks of local/system that run under Wine. The argument names one, which raises if it fails."""

import _winapi
import asyncio
import os
import socket
import subprocess
import sys
import threading
import winreg
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))

from brigade_mcp.local.files import read_at_most, write_private
from brigade_mcp.local.system import event_loop, launching, stored_settings
from brigade_mcp.local.system.locks import FileLock, LockBusy, is_locked, lock_folder
from brigade_mcp.local.system.pipes import send_to_local_socket
from brigade_mcp.local.system.processes import is_running


def raises(kind, action):
    try:
        action()
    except kind:
        return True
    return False


def locks_exclude_and_share_and_leave_the_file_readable():
    path = Path("lock")
    path.write_text("content")
    with FileLock(path, shared=True), FileLock(path, shared=True, timeout=0):
        assert raises(LockBusy, lambda: FileLock(path, timeout=0.05))
    with FileLock(path):
        assert raises(LockBusy, lambda: FileLock(path, shared=True, timeout=0))
        assert path.read_text() == "content"
    assert not is_locked(path)
    with lock_folder(Path.cwd(), across_machines=False):
        assert raises(LockBusy, lock_folder(Path.cwd(), timeout=0).__enter__)


def hold_a_lock():
    with FileLock(Path("lock")):
        print(os.getpid(), flush=True)
        sys.stdin.read()


def a_killed_holder_frees_its_lock():
    command = [sys.executable, __file__, "hold_a_lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        pid = int(holder.stdout.readline())
        assert is_locked(Path("lock"))
        assert is_running(pid)
        os.kill(pid, 9)
        FileLock(Path("lock")).close()
    assert not is_running(pid)


def a_killed_launcher_takes_its_command_along():
    launcher = Path(__file__).resolve().parents[3] / "bin" / "brigade"
    command = [sys._base_executable, launcher, "watch"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as watching:
        assert watching.stdout.readline(), watching.stderr.read()
        watching.kill()
        # The pipes close only when every process that has them has ended.
        watching.communicate(timeout=120)


def a_file_is_replaced_once_its_reader_lets_go():
    path = Path("state").absolute()
    write_private(path, "old\n")
    Path("other").touch()
    reader = path.open("rb")
    assert raises(PermissionError, lambda: os.replace("other", path))
    replace = os.replace

    def let_go_after_a_refusal(draft, target):
        try:
            replace(draft, target)
        finally:
            reader.close()

    os.replace = let_go_after_a_refusal
    write_private(path, "new\n")
    assert read_at_most(path, 100) == b"new\n"


def post(address, *, timeout):
    event_loop.run(send_to_local_socket(address, b"x" * 2**20, timeout=timeout))


def a_post_fails_where_the_pipe_is_missing_stuck_closed_or_a_file():
    name = rf"\\.\pipe\checks-{os.getpid()}"
    assert raises(FileNotFoundError, lambda: post(name, timeout=60))

    def new_pipe():
        return _winapi.CreateNamedPipe(name, _winapi.PIPE_ACCESS_DUPLEX, 0, 1, 512, 512, 0, 0)

    unread = new_pipe()
    assert raises(TimeoutError, lambda: post(name, timeout=0.2))
    _winapi.CloseHandle(unread)

    def read_a_little(pipe):
        while not raises(OSError, lambda: _winapi.ConnectNamedPipe(pipe)):
            pass  # The second call fails, as the client is there by then.
        _winapi.ReadFile(pipe, 10)
        _winapi.CloseHandle(pipe)

    name += "-closing"
    threading.Thread(target=read_a_little, args=[new_pipe()]).start()
    assert raises(ConnectionError, lambda: post(name, timeout=60))

    Path("file").write_text("kept")
    assert raises(OSError, lambda: post(str(Path("file").absolute()), timeout=60))
    assert Path("file").read_text() == "kept"


def a_server_keeps_listening_after_a_client_that_left_early():
    # A real client causes this only if its timing is just so.
    accept = asyncio.IocpProactor.accept

    def fail_once(proactor, listener):
        asyncio.IocpProactor.accept = accept
        raise OSError(22, "The specified network name is no longer available", None, 64)

    async def serve_one():
        served = asyncio.Event()
        server = await asyncio.start_server(lambda *_: served.set(), "127.0.0.1", 0)
        with socket.create_connection(server.sockets[0].getsockname()):
            await asyncio.wait_for(served.wait(), 60)

    asyncio.IocpProactor.accept = fail_once
    event_loop.run(serve_one())


def a_program_in_the_current_folder_is_not_run():
    Path("planted.exe").write_bytes(Path(r"C:\windows\system32\hostname.exe").read_bytes())
    subprocess.run(["planted"], capture_output=True, check=True)
    launching.prepare_process()
    assert raises(FileNotFoundError, lambda: subprocess.run(["planted"]))


def the_users_path_keeps_its_variables_and_its_type():
    before = stored_settings.user_path()
    stored_settings.set_user_path([r"%USERPROFILE%\é", *before])
    with winreg.OpenKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        value, kind = winreg.QueryValueEx(key, "Path")
    stored_settings.set_user_path(before)
    assert value.startswith("%USERPROFILE%\\é;")
    assert kind == winreg.REG_EXPAND_SZ


def an_organisations_policy_keeps_mail_out():
    from brigade_mcp.host.claude_code.settings import Settings

    assert Settings(Path.cwd()).accepts_peer_messages()
    name = r"SOFTWARE\Policies\ClaudeCode"
    with winreg.CreateKey(winreg.HKEY_LOCAL_MACHINE, name) as key:
        winreg.SetValueEx(key, "Settings", 0, winreg.REG_SZ, '{"crossSessionInbound": "refuse"}')
    try:
        assert not Settings(Path.cwd()).accepts_peer_messages()
    finally:
        winreg.DeleteKey(winreg.HKEY_LOCAL_MACHINE, name)


globals()[sys.argv[1]]()
