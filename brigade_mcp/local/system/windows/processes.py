"""Finding a process's parent on Windows, where nothing replaces a process or adopts an orphan."""

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

assert sys.platform == "win32"

# brigade.exe starts Python, which starts the environment's python.exe, which starts Python again.
_GO_BETWEENS = ("brigade", "brigade-mcp", "cmd", "py", "python", "python3")
_QUOTING = str.maketrans("", "", '"^ ')


def _only_passes_on(process: psutil.Process) -> bool:
    """Whether the process was itself started to run this very command of Brigade's."""
    words = process.cmdline()
    if not words or Path(words[0]).stem.lower() not in _GO_BETWEENS:
        return False
    command = "".join(words).translate(_QUOTING)
    arguments = "".join(sys.argv[1:]).translate(_QUOTING)
    return "brigade" in command.lower() and command.endswith(arguments)


@cache
def _parent() -> psutil.Process | None:
    with suppress(psutil.Error):
        process = psutil.Process().parent()
        with suppress(psutil.AccessDenied, OSError):
            while process and _only_passes_on(process):
                process = process.parent()
        return process
    return None


def parent_pid() -> int:
    """The id of the process that started Brigade, or 0 once that has ended, as an orphan sees."""
    parent = _parent()
    # This also compares the time of its start, so a reused id does not count.
    return parent.pid if parent and parent.is_running() else 0
