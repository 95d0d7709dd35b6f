"""Starting Brigade's own processes. The launcher imports this, on any Python from 3.8."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing `typing` would slow every start.
if TYPE_CHECKING:
    from typing import Any


def prepare_process() -> None:
    """Do away with two defaults of Windows. Call this before any command runs."""
    if sys.platform != "win32":
        return
    # Windows looks for a program in the current folder first, where a clone could have a git.exe.
    os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    # A pipe or a file would get the code page's encoding, which lacks most characters.
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        reconfigure = getattr(stream, "reconfigure", None)
        if reconfigure:
            reconfigure(encoding="utf-8", errors=stream.errors)


def become_python(python: str, arguments: list[str], *, ends_by_itself: bool) -> None:
    """Run another Python in place of this process. This does not return.

    Windows cannot replace a process, so there this one waits. If it is killed, so is the other,
    unless that one `ends_by_itself`.
    """
    if sys.platform == "win32":
        import signal
        import subprocess
        from contextlib import suppress

        from brigade_mcp.local.system.windows.jobs import end_with_this_process

        # Ctrl-C reaches both processes, and is the other's to act on.
        for number in (signal.SIGINT, signal.SIGBREAK):
            signal.signal(number, lambda *_: None)
        child = subprocess.Popen([python, "-X", "utf8", *arguments], close_fds=False)
        if not ends_by_itself:
            with suppress(OSError):  # It has ended already.
                end_with_this_process(child.pid)
        sys.exit(child.wait())
    else:
        os.execv(python, [python, *arguments])


def detached() -> dict[str, Any]:
    """The options of `Popen` for a child that outlives this process and its terminal."""
    if sys.platform == "win32":
        import subprocess

        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def read_growing_file(descriptor: int, name: str) -> bytes:
    """All of a temporary file that a child writes to. The place where it writes does not move."""
    if sys.platform == "win32":
        with open(os.open(name, os.O_RDONLY | os.O_TEMPORARY), "rb") as file:
            return file.read()
    else:
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0)


def can_redraw_a_line() -> bool:
    """Whether standard error takes escape sequences. An older console of Windows prints them."""
    return sys.stderr.isatty() and (sys.platform != "win32" or "WT_SESSION" in os.environ)


def cache_folder() -> str:
    """Where this user's programs keep what they can make again."""
    if sys.platform == "win32":
        local = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~\\AppData\\Local")
        return os.path.join(local, "cache")
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(usual)


if sys.platform == "win32":
    # The folders of a virtual environment, and its Python.
    ENVIRONMENT_FOLDERS = ("Scripts", "Lib")
    ENVIRONMENT_PYTHON = "Scripts\\python.exe"
else:
    ENVIRONMENT_FOLDERS = ("bin", "lib")
    ENVIRONMENT_PYTHON = "bin/python"


def python_behind(environment: str) -> str:
    """A path that leads to the Python from which a virtual environment was made."""
    own = os.path.join(environment, ENVIRONMENT_PYTHON)
    if sys.platform == "win32" and os.path.exists(own):
        # There the environment has no link, but a small program that reads this file.
        with open(os.path.join(environment, "pyvenv.cfg"), encoding="utf-8") as settings:
            for line in settings:
                name, _, value = line.partition("=")
                if name.strip() == "home":
                    return os.path.join(value.strip(), "python.exe")
    return own
