"""Locks between processes, which the system frees when their holder dies.

They are `flock` locks, like those of every earlier Brigade, so that old and new processes exclude
each other. The filelock library would add about 90 ms to every start, and has no shared `flock`.
On Windows they are its own locks, which behave alike.

NFS turns `flock` into a byte-range lock. A shared lock then needs a file that is open for reading,
and an exclusive lock one that is open for writing, so every file here is opened for both.
"""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

if sys.platform == "win32":
    from brigade_mcp.local.system.windows.locks import lock as _lock
else:
    from brigade_mcp.local.system.posix.locks import lock as _lock

# Windows can neither lock a folder nor hand a lock on to a child.
HAS_FLOCK = sys.platform != "win32"

_RETRY_SECONDS = 0.001
_CANNOT_LOCK_A_FOLDER = (errno.EBADF, errno.EISDIR, errno.EINVAL, errno.ENOLCK, errno.ENOTSUP)
_FOLDER_LOCK_NAME = ".lock"


class LockBusy(TimeoutError):
    """Another holder kept the lock for longer than the caller would wait."""


def lock_descriptor(descriptor: int, *, shared: bool = False, timeout: float | None = None) -> None:
    """Lock a file that is open for reading and writing, until it is closed.

    With no `timeout` this waits for as long as it takes. With one it raises `LockBusy`.
    """
    if timeout is None:
        _lock(descriptor, shared=shared, wait=True)
        return
    deadline = time.monotonic() + timeout
    while True:
        try:
            _lock(descriptor, shared=shared, wait=False)
            return
        except BlockingIOError:
            if time.monotonic() >= deadline:
                raise LockBusy("Another process holds the lock.") from None
        time.sleep(_RETRY_SECONDS)


class FileLock:
    """A lock on a file, held from its creation until `close` or the end of a `with` block.

    The file is made if it is missing, and never deleted: two processes could otherwise lock two
    different files of one name. `timeout=0` raises `LockBusy` at once where the lock is taken.
    """

    def __init__(self, path: Path, *, shared: bool = False, timeout: float | None = None) -> None:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        self._file = open(descriptor, "r+b", buffering=0)  # noqa: SIM115
        try:
            lock_descriptor(descriptor, shared=shared, timeout=timeout)
        except BaseException:
            self._file.close()
            raise

    def close(self) -> None:
        """Free the lock. Closing twice is harmless."""
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def is_locked(path: Path) -> bool:
    """Whether anyone, this process included, holds a lock of either kind on the file.

    The check takes the lock for an instant. Callers that could collide hold `lock_folder` first.
    """
    try:
        file = path.open("r+b", buffering=0)
    except FileNotFoundError:
        return False
    with file:
        try:
            lock_descriptor(file.fileno(), timeout=0)
        except LockBusy:
            return True
    return False


def _lock_folder_itself(stack: ExitStack, folder: Path, timeout: float | None) -> bool:
    """Returns False where the file system refuses that."""
    descriptor = os.open(folder, os.O_RDONLY)
    stack.callback(os.close, descriptor)
    try:
        lock_descriptor(descriptor, timeout=timeout)
    except OSError as error:
        if error.errno not in _CANNOT_LOCK_A_FOLDER:
            raise
        return False
    return True


@contextmanager
def lock_folder(
    folder: Path, *, timeout: float | None = None, across_machines: bool = True
) -> Iterator[None]:
    """Keep every other caller out of an existing folder. This is not re-entrant.

    It takes two locks. The one on the folder itself is all that Brigade 0.1 knows. A network file
    system refuses that one or keeps it to one machine, so a file `.lock` in the folder is locked
    too. With `across_machines=False`, that file is made only where the first lock is refused.
    """
    with ExitStack() as stack:
        is_folder_locked = HAS_FLOCK and _lock_folder_itself(stack, folder, timeout)
        if across_machines or not is_folder_locked:
            stack.enter_context(FileLock(folder / _FOLDER_LOCK_NAME, timeout=timeout))
        yield
