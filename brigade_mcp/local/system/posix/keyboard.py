"""Reading what a person types, also where standard input is a pipe."""

import os
import select
import sys
import termios
from contextlib import suppress
from typing import Self

assert sys.platform != "win32"

_PASTE_PAUSE_SECONDS = 0.2


class Keyboard:
    """The terminal that this process runs in."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    @classmethod
    def find(cls) -> Self | None:
        """The keyboard, or None where no person would see a question."""
        if os.isatty(0):
            return cls(0)
        if sys.stderr is not None and sys.stderr.isatty():
            with suppress(OSError):
                return cls(os.open("/dev/tty", os.O_RDONLY))
        return None

    @property
    def is_in_foreground(self) -> bool:
        """False for a job that was started with `&`, which a read would stop."""
        try:
            return os.tcgetpgrp(self._descriptor) == os.getpgrp()
        except OSError:
            return False

    def read_line(self) -> str | None:
        """The next line, or None after Ctrl-D."""
        data = os.read(self._descriptor, 65_536)
        return data.decode(errors="replace") if data else None

    def has_more(self) -> bool:
        """Whether another line follows at once, as it does within a paste."""
        readable, _, _ = select.select([self._descriptor], [], [], _PASTE_PAUSE_SECONDS)
        return bool(readable)

    def discard_rest(self) -> None:
        """Drop the rest of a paste, which the shell or the next question would get."""
        while self.has_more() and self.read_line() is not None:
            pass
        termios.tcflush(self._descriptor, termios.TCIFLUSH)
