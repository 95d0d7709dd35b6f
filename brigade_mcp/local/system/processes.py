"""What can be learned about other processes.

psutil takes about 30 ms to import, so it is loaded only by a call that needs it.
"""

import os
import sys
from pathlib import Path


def is_running(pid: int) -> bool:
    """Whether the process is alive. One that has exited and waits to be reaped is not."""
    import psutil

    if pid <= 0:
        return False
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.AccessDenied:
        return True
    except (psutil.NoSuchProcess, OverflowError):
        return False


def parent_pid() -> int:
    """The id of the process that started Brigade."""
    if sys.platform == "win32":
        from brigade_mcp.local.system.windows import processes

        return processes.parent_pid()
    return os.getppid()


def command_line(pid: int) -> list[str]:
    """A process's program and arguments, or an empty list where they cannot be read."""
    if sys.platform == "linux":
        # Every start of the MCP server asks this, and the file is much quicker than the import.
        try:
            data = Path(f"/proc/{pid}/cmdline").read_bytes()
        except OSError:
            return []
        words = data.removesuffix(b"\0").split(b"\0") if data else []
        return [os.fsdecode(word) for word in words]
    else:  # noqa: RET505 (mypy skips another platform's code only inside `else`)
        import psutil

        try:
            return psutil.Process(pid).cmdline()
        except (psutil.Error, OSError):
            return []


class Parent:
    """The process that started this one. Create it early, while that process is surely alive."""

    def __init__(self) -> None:
        self.pid = parent_pid()

    @property
    def is_gone(self) -> bool:
        """An orphan is given a new parent, so a reused process id cannot mislead this."""
        return parent_pid() != self.pid

    def command_line(self) -> list[str]:
        return command_line(self.pid)


def is_own_file(status: os.stat_result) -> bool:
    """Whether a file belongs to the user whom this process runs as. Windows does not say."""
    return sys.platform != "win32" and status.st_uid == os.geteuid()
