"""`flock`."""

import fcntl
import sys

assert sys.platform != "win32"


def lock(descriptor: int, *, shared: bool, wait: bool) -> None:
    """Lock a file until it is closed. Without `wait`, a taken lock raises BlockingIOError."""
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    fcntl.flock(descriptor, mode if wait else mode | fcntl.LOCK_NB)
