"""Editing files that belong to the user and not to Brigade, such as a shell's profile."""

import errno
import os
import shutil
import tempfile
from pathlib import Path

from brigade_mcp.local.system import busy_files


def read_if_there(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def replace_file(path: Path, content: bytes) -> None:
    """Replace a file whole or not at all. Its mode stays, and so does a link that leads to it."""
    target = path.resolve()
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "The file is read-only", str(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        if target.exists():
            shutil.copymode(target, draft)
        busy_files.replace(draft, target)
    except BaseException:
        os.unlink(draft)
        raise
