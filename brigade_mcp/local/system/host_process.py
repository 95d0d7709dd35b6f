"""Finds the coding agent that started this process, through any shells and launchers in between.

A hook command asks this at each run, so it uses only the standard library.
"""

import os
import sys

_MOST_STEPS = 12
_GO_BETWEENS = {
    "sh",
    "bash",
    "dash",
    "zsh",
    "ksh",
    "fish",
    "uv",
    "uvx",
    "cmd",
    "powershell",
    "pwsh",
}
if sys.platform == "win32":
    # Windows cannot replace a process, so each launcher on the way stays alive.
    _GO_BETWEENS |= {"py", "python", "python3", "brigade", "brigade-mcp"}

if sys.platform == "linux":

    def _describe(pid: int) -> tuple[str, int]:
        with open(f"/proc/{pid}/stat", "rb") as file:
            head, _, rest = file.read().rpartition(b")")
        return os.fsdecode(head.partition(b"(")[2]), int(rest.split()[1])

elif sys.platform == "win32":

    def _describe(pid: int) -> tuple[str, int]:
        import ctypes
        from ctypes import wintypes

        class ProcessEntry(ctypes.Structure):
            _fields_ = (
                ("size", wintypes.DWORD),
                ("usage", wintypes.DWORD),
                ("pid", wintypes.DWORD),
                ("heap", ctypes.c_size_t),
                ("module", wintypes.DWORD),
                ("threads", wintypes.DWORD),
                ("parent", wintypes.DWORD),
                ("priority", wintypes.LONG),
                ("flags", wintypes.DWORD),
                ("program", wintypes.WCHAR * wintypes.MAX_PATH),
            )

        all_processes = 0x2
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateToolhelp32Snapshot.restype = wintypes.HANDLE
        snapshot = wintypes.HANDLE(kernel.CreateToolhelp32Snapshot(all_processes, 0))
        entry = ProcessEntry(size=ctypes.sizeof(ProcessEntry))
        try:
            has_entry = kernel.Process32FirstW(snapshot, ctypes.byref(entry))
            while has_entry:
                if entry.pid == pid:
                    return entry.program.lower().removesuffix(".exe"), entry.parent
                has_entry = kernel.Process32NextW(snapshot, ctypes.byref(entry))
        finally:
            kernel.CloseHandle(snapshot)
        raise ProcessLookupError(pid)

else:

    def _describe(pid: int) -> tuple[str, int]:
        import subprocess

        command = ["/bin/ps", "-o", "ppid=", "-o", "comm=", "-p", str(pid)]
        output = subprocess.run(command, capture_output=True, text=True).stdout
        parent, program = output.split(maxsplit=1)
        # A login shell's name starts with a hyphen.
        return os.path.basename(program.strip()).lstrip("-"), int(parent)


def host_pid() -> int:
    """The id of the nearest ancestor that is no shell or launcher.

    The search goes no further, so an agent that another agent started is never taken for it.
    """
    # Wine lacks the function behind `getppid`.
    pid = _describe(os.getpid())[1] if sys.platform == "win32" else os.getppid()
    for _ in range(_MOST_STEPS):
        try:
            program, parent = _describe(pid)
        except (OSError, ValueError):
            break
        if program not in _GO_BETWEENS:
            break
        pid = parent
    return pid


def is_in_terminal(pid: int) -> bool:
    """Whether a process reads from and writes to a terminal. Where that is unknown, it does."""
    try:
        streams = [os.readlink(f"/proc/{pid}/fd/{number}") for number in (0, 1)]
    except OSError:
        return True
    return all(name.startswith(("/dev/pts/", "/dev/tty", "/dev/console")) for name in streams)
