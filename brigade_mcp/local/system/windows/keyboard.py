"""Reading what a person types into a console."""

import ctypes
import msvcrt
import sys
import time
from ctypes.wintypes import DWORD
from typing import Self

from brigade_mcp.local.system.windows import api

assert sys.platform == "win32"

_PASTE_PAUSE_SECONDS = 0.2
_CTRL_D = b"\x04"


def _is_console(descriptor: int) -> bool:
    """`isatty` would also say yes for NUL."""
    try:
        api.get_console_mode(msvcrt.get_osfhandle(descriptor), ctypes.byref(DWORD()))
    except OSError:
        return False
    return True


class Keyboard:
    """The console that this process runs in."""

    is_in_foreground = True

    @classmethod
    def find(cls) -> Self | None:
        """The keyboard, or None where no person would see a question."""
        return cls() if _is_console(0) or _is_console(2) else None

    def read_line(self) -> str | None:
        """The next line, or None after Ctrl-Z or Ctrl-D, and Enter."""
        # Python reads a console as Unicode and gives UTF-8, whatever the code page.
        with open("CONIN$", "rb", buffering=0) as console:
            data = console.read(16_384)
        if not data or data.startswith(_CTRL_D):
            return None
        return data.decode(errors="replace")

    def has_more(self) -> bool:
        """Whether more text follows at once, as it does within a paste."""
        time.sleep(_PASTE_PAUSE_SECONDS)
        return bool(msvcrt.kbhit())

    def discard_rest(self) -> None:
        """Drop the rest of a paste, which the shell or the next question would get."""
        while self.has_more():
            while msvcrt.kbhit():
                msvcrt.getwch()
