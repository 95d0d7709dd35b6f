"""Opening a file so that what is opened is what was checked."""

import os
import stat
import sys
from pathlib import Path
from typing import BinaryIO

from brigade_mcp.local.system.errors import NotRegular

assert sys.platform != "win32"


def open_regular(path: Path) -> BinaryIO:
    """Open a regular file for reading. Links are followed."""
    return _open(str(path), folder=None, follow_links=True)


def open_beneath(root: Path, relative: Path) -> BinaryIO:
    """Open a regular file under a folder, following no link on the way.

    Each folder is opened from the one before. So a link that is put in after the path was resolved
    makes this fail, and cannot lead it out of the root.
    """
    folder = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for part in relative.parent.parts:
            inner = os.open(part, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            os.close(folder)
            folder = inner
        return _open(relative.name or ".", folder=folder, follow_links=False)
    finally:
        os.close(folder)


def _open(name: str, *, folder: int | None, follow_links: bool) -> BinaryIO:
    # Merely opening a device can have an effect, so the kind is also checked beforehand.
    if not stat.S_ISREG(os.stat(name, dir_fd=folder, follow_symlinks=follow_links).st_mode):
        raise NotRegular
    # Without O_NONBLOCK, a pipe that was swapped in would be waited on for ever.
    flags = os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY
    if not follow_links:
        flags |= os.O_NOFOLLOW
    descriptor = os.open(name, flags, dir_fd=folder)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise NotRegular
    return open(descriptor, "rb")
