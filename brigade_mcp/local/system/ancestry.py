"""The processes that led to this one. Most commands ask, so on Linux this does without psutil."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from brigade_mcp.local.system.processes import command_line

_MOST_ANCESTORS = 64
_INTERPRETERS = ("node", "nodejs", "bun")

if sys.platform == "linux":

    def _parent_of(pid: int) -> int:
        try:
            status = Path(f"/proc/{pid}/stat").read_bytes()
        except OSError:
            return 0
        return int(status.rpartition(b")")[2].split()[1])

    def environment_of(pid: int) -> dict[str, str] | None:
        """The variables that a process started with, or None where they cannot be read."""
        try:
            data = Path(f"/proc/{pid}/environ").read_bytes()
        except OSError:
            return None
        pairs = (os.fsdecode(entry).partition("=") for entry in data.split(b"\0"))
        return {name: value for name, _, value in pairs}

    def reads_from_terminal(pid: int) -> bool | None:
        """Whether a process's standard input is a terminal, or None where that cannot be told."""
        try:
            source = Path(f"/proc/{pid}/fd/0").readlink()
        except OSError:
            return None
        return str(source).startswith(("/dev/pts/", "/dev/tty", "/dev/console"))

else:

    def _parent_of(pid: int) -> int:
        import psutil

        try:
            parent = psutil.Process(pid).parent()
        except psutil.Error:
            return 0
        return parent.pid if parent else 0

    def environment_of(pid: int) -> dict[str, str] | None:
        import psutil

        try:
            return psutil.Process(pid).environ()
        except (psutil.Error, OSError):
            return None

    def reads_from_terminal(pid: int) -> bool | None:
        return None


def ancestors() -> Iterator[int]:
    """The ids of this process's parent, of that one's parent, and so on."""
    pid = _parent_of(os.getpid())
    for _ in range(_MOST_ANCESTORS):
        if pid <= 0:
            return
        yield pid
        pid = _parent_of(pid)


def folder_of(pid: int) -> Path | None:
    """A process's current folder, or None where it cannot be read."""
    import psutil

    try:
        return Path(psutil.Process(pid).cwd())
    except (psutil.Error, OSError):
        return None


def start_time(pid: int) -> float | None:
    """When a process started, or None where there is no such process."""
    import psutil

    try:
        return psutil.Process(pid).create_time()
    except (psutil.Error, OSError):
        return None


def program_name(pid: int) -> str:
    """The name of a process's program, or of the script that Node runs, without its ending."""
    for word in command_line(pid):
        name = Path(word).stem.lower().lstrip(".")
        if name not in _INTERPRETERS and not word.startswith("-"):
            return name
        if word.startswith("-") and not word.startswith("--"):
            break  # This is a login shell, or code that is given as an argument.
    return ""
