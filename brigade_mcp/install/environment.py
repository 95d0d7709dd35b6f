"""Where the dependencies are installed, and whether they are ready.

The launcher imports this on every start, on any Python from 3.8, before any dependency exists.
"""

from __future__ import annotations

import os
import zlib

from brigade_mcp.local.system import launching

# The stamp is written last. Its words are the checksum, the interpreter's mark and the extras.
STAMP = "brigade-ready"
# This file marks a folder that Brigade made, and so may empty.
OWNED = "brigade-owned"


def read_text(*parts: str) -> str:
    """The text of a file, or an empty string where it cannot be read."""
    try:
        with open(os.path.join(*parts), encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def checksum(root: str) -> str:
    """A value that changes with the dependencies, and with nothing else in pyproject.toml."""
    from_dependencies = read_text(root, "pyproject.toml").partition("\ndependencies")[2]
    declared = from_dependencies.partition("\n[project.scripts]")[0]
    pinned = read_text(root, "constraints.txt")
    return f"{zlib.crc32((declared + pinned).encode()):08x}"


def default_folder(root: str) -> str:
    """The environment in the user's cache. Copies with the same dependencies share it."""
    return os.path.join(launching.cache_folder(), "brigade", f"venv-{checksum(root)}")


def chosen_folder(root: str) -> str:
    """The environment that this run uses."""
    chosen = os.environ.get("BRIGADE_VENV")
    return os.path.abspath(os.path.expanduser(chosen)) if chosen else default_folder(root)


def python_in(folder: str) -> str:
    return os.path.join(folder, launching.ENVIRONMENT_PYTHON)


def interpreter_mark(folder: str) -> str:
    """A value that changes when the Python behind the environment is replaced or removed."""
    try:
        status = os.stat(launching.python_behind(folder))
    except OSError:
        return "python-missing"
    return f"python-{status.st_size}-{int(status.st_mtime)}"


def is_ready(root: str, folder: str, extras: set[str]) -> bool:
    stamp = set(read_text(folder, STAMP).split())
    return {checksum(root), interpreter_mark(folder), *extras} <= stamp
