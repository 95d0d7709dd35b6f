"""Who is answering which request.

A claim is a file that its monitor keeps locked. The system drops the lock when the monitor dies,
which frees the request at once. The lease frees it when the monitor lives on but has stopped
working. Call everything inside `Claims.locked()`.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from brigade_mcp.bridge.limits import LIFETIME_SECONDS
from brigade_mcp.local.system.locks import LockBusy, is_locked, lock_descriptor, lock_folder
from brigade_mcp.wire.errors import Unavailable

VERSION = 1
_LOCK_SECONDS = 5  # With no limit, a suspended process would hang every other monitor.


class Claims:
    """The folder of claims. A `stamp` tells one request file from a later one of the same name."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptors: dict[str, int] = {}  # These keep this process's claims locked.

    @contextmanager
    def locked(self) -> Iterator[None]:
        with ExitStack() as stack:
            lock = lock_folder(self._path, timeout=_LOCK_SECONDS, across_machines=False)
            try:
                stack.enter_context(lock)
            except LockBusy:
                raise Unavailable(
                    f"Another process keeps {self._path} locked. Resume or end it."
                ) from None
            yield

    def _file(self, request_id: str) -> Path:
        return self._path / f"{request_id}.json"

    def state(self, request_id: str, stamp: str) -> str | None:
        """`held` by a live process, `leased` by time alone, `answered`, or None if it is free."""
        path = self._file(request_id)
        try:
            claim = json.loads(path.read_bytes())
            if claim["version"] != VERSION:
                # A newer monitor's claim is respected until its request has gone.
                return "leased"
            if claim["request"] != stamp or claim["expires"] <= time.time():
                return None
            if claim["state"] == "held" and not is_locked(path):
                return None
            return str(claim["state"])
        except (FileNotFoundError, ValueError, LookupError, TypeError, RecursionError):
            return None

    def _replace(self, request_id: str, *, state: str, stamp: str, seconds: float) -> None:
        self.forget(request_id)
        # It must be a new file, as a monitor whose lease ran out may still have the old one locked.
        path = self._file(request_id)
        path.unlink(missing_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        self._descriptors[request_id] = descriptor
        lock_descriptor(descriptor)
        claim = {
            "version": VERSION,
            "state": state,
            "request": stamp,
            "expires": time.time() + seconds,
        }
        os.write(descriptor, json.dumps(claim).encode())
        if state != "held":
            self.forget(request_id)

    def take(
        self, request_id: str, stamp: str, seconds: float, *, outlive_process: bool = False
    ) -> None:
        state = "leased" if outlive_process else "held"
        self._replace(request_id, state=state, stamp=stamp, seconds=seconds)

    def finish(self, request_id: str, stamp: str) -> None:
        """Mark a request answered, since its client may delete the response before the request."""
        self._replace(request_id, state="answered", stamp=stamp, seconds=LIFETIME_SECONDS)

    def is_mine(self, request_id: str) -> bool:
        """This stays true after the lease, until another monitor takes over."""
        descriptor = self._descriptors.get(request_id)
        return descriptor is not None and os.fstat(descriptor).st_nlink > 0

    def forget(self, request_id: str) -> None:
        """Give up a claim, exactly as dying would. This alone needs no lock."""
        if request_id in self._descriptors:
            os.close(self._descriptors.pop(request_id))

    def sweep(self, present: set[str]) -> None:
        """Drop the claims of every request that is not `present`."""
        for path in self._path.glob("*.json"):
            if path.stem not in present:
                path.unlink(missing_ok=True)
        for request_id in list(self._descriptors):
            if not self.is_mine(request_id):
                self.forget(request_id)
