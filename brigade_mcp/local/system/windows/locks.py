"""Windows' counterpart of `flock`."""

import ctypes
import errno
import msvcrt
import sys

from brigade_mcp.local.system.windows import api

assert sys.platform == "win32"

_FAIL_AT_ONCE = 1
_EXCLUSIVE = 2
_ERROR_LOCK_VIOLATION = 33
# Nobody else can read a locked byte, so the one that is locked lies far past the end of any file.
_OFFSET_HIGH = 2**30


def lock(descriptor: int, *, shared: bool, wait: bool) -> None:
    """Lock a file until it is closed. Without `wait`, a taken lock raises BlockingIOError."""
    flags = 0 if shared else _EXCLUSIVE
    if not wait:
        flags |= _FAIL_AT_ONCE
    start = api.Overlapped(offset_high=_OFFSET_HIGH)
    try:
        api.lock_file(msvcrt.get_osfhandle(descriptor), flags, 0, 1, 0, ctypes.byref(start))
    except OSError as error:
        if error.winerror == _ERROR_LOCK_VIOLATION:
            raise BlockingIOError(errno.EAGAIN, "The file is locked") from None
        raise
