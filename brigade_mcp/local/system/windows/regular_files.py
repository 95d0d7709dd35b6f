"""Opening a file so that what is opened is what was checked."""

import ctypes
import msvcrt
import os
import stat
import sys
from pathlib import Path
from typing import BinaryIO

from brigade_mcp.local.system.errors import NotRegular
from brigade_mcp.local.system.windows import api

assert sys.platform == "win32"

_LONGEST_PATH = 32_768


def open_regular(path: Path) -> BinaryIO:
    """Open a regular file for reading. Links are followed."""
    # Merely opening a device can have an effect, so the kind is also checked beforehand.
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise NotRegular
    file = path.open("rb")
    if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        file.close()
        raise NotRegular
    return file


def open_beneath(root: Path, relative: Path) -> BinaryIO:
    """Open a regular file under a folder whose own links are resolved, following no link.

    The open file is asked where it is. So a link that is put in after the path was resolved makes
    this fail, and cannot lead it out of the root.
    """
    file = open_regular(root / relative)
    try:
        if _place_of(file) != root / relative:
            raise NotRegular
    except BaseException:
        file.close()
        raise
    return file


def _place_of(file: BinaryIO) -> Path:
    buffer = ctypes.create_unicode_buffer(_LONGEST_PATH)
    api.get_final_path(msvcrt.get_osfhandle(file.fileno()), buffer, _LONGEST_PATH, 0)
    return Path(buffer.value.replace("\\\\?\\UNC\\", "\\\\", 1).removeprefix("\\\\?\\"))
