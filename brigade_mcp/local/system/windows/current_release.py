"""`current` as a copy of a release, since a link takes an administrator's rights.

Coding agents read the plugin, the status line and the hooks from the copy. Its brigade.exe runs
the release itself, which a file names, so an upgrade changes nothing under an open session.
"""

import os
import secrets
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from brigade_mcp.local.system import busy_files
from brigade_mcp.local.system.windows import programs

assert sys.platform == "win32"

COMMAND = "bin/brigade.exe"

# Its first line is the format's version, and its second the release's folder.
_POINTER = "release.txt"
_FIRST_LINE = "brigade-release 1"
_SCRIPT = f"""\
import os, runpy, sys
current = os.path.dirname(os.path.dirname(os.path.abspath(sys.path.pop(0))))
with open(os.path.join(current, "{_POINTER}"), encoding="utf-8") as pointer:
    release = os.path.join(os.path.dirname(current), pointer.read().splitlines()[1])
runpy.run_path(os.path.join(release, "bin", "brigade"), run_name="__main__")
"""


def lasting_python() -> Path:
    """The Python behind this environment."""
    return Path(getattr(sys, "_base_executable", sys.executable))


def release_behind(current: Path) -> Path:
    """The folder of the release in use. Where there is none, it does not exist."""
    try:
        with busy_files.open_for_reading(current / _POINTER) as pointer:
            name = pointer.read().decode().splitlines()[1]
    except (FileNotFoundError, IndexError, UnicodeDecodeError):
        name = "no-release"
    return (current.parent / name).resolve()


def _files_in(folder: Path) -> list[Path]:
    return [
        path.relative_to(folder)
        for path in folder.rglob("*")
        if path.is_file() and path.parent.name != "__pycache__"
    ]


def _write(path: Path, content: bytes) -> None:
    if path.exists() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.new")
    draft.write_bytes(content)
    if path.suffix == ".exe" and path.exists():
        # A program that is running cannot be replaced, but it can be renamed.
        path.rename(path.with_name(f"{secrets.token_hex(4)}.old"))
    busy_files.replace(draft, path)


def switch(current: Path, release: Path) -> None:
    files = {name: (release / name).read_bytes() for name in _files_in(release)}
    # Git Bash would run this script in place of the program.
    del files[Path("bin", "brigade")]
    files[Path(COMMAND)] = programs.make_program(lasting_python(), _SCRIPT)
    # This is written last, so a switch that was cut short is made again.
    files[Path(_POINTER)] = f"{_FIRST_LINE}\n{release.relative_to(current.parent)}\n".encode()
    for name, content in files.items():
        _write(current / name, content)
    for name in set(_files_in(current)) - set(files):
        with suppress(OSError):  # It is still running, and goes at a later switch.
            (current / name).unlink()


def remove(current: Path) -> None:
    """Delete all that can be. A brigade.exe that is running stays, under another name."""
    with suppress(FileNotFoundError):
        os.unlink(current / _POINTER)
    with suppress(OSError):
        (current / COMMAND).rename(current / f"{secrets.token_hex(4)}.old")
    shutil.rmtree(current, ignore_errors=True)
