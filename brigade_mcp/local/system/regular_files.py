"""Opening a file so that what is opened is what was checked."""

import os
import sys

from brigade_mcp.local.system.errors import NotRegular

if sys.platform == "win32":
    from brigade_mcp.local.system.windows.regular_files import open_beneath, open_regular
else:
    from brigade_mcp.local.system.posix.regular_files import open_beneath, open_regular

__all__ = ["NotRegular", "open_beneath", "open_no_link", "open_regular"]


def open_no_link(path: str, flags: int) -> int:
    """An `opener` that follows no link and waits for no pipe, where the system has such flags."""
    if sys.platform != "win32":
        flags |= os.O_NOFOLLOW | os.O_NONBLOCK
    return os.open(path, flags)
