"""Who is answering which request.

A claim is a file that its monitor keeps locked. The kernel drops the lock when the monitor dies, which frees the
request at once; the lease frees it when the monitor lives on but has stopped working. Call everything inside
`Claims.locked()`.
"""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from brigade_mcp.bridge.limits import LIFETIME_SECONDS
from brigade_mcp.wire.errors import Unavailable

VERSION = 1
_LOCK_SECONDS = 5


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class Claims:
    """`stamp` tells one request file from a later one of the same name."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._held: dict[str, int] = {}

    @contextmanager
    def locked(self) -> Iterator[None]:
        descriptor, deadline = os.open(self._path, os.O_RDONLY), time.monotonic() + _LOCK_SECONDS
        try:
            while not _try_lock(
                descriptor
            ):  # a blocking lock would hang behind a suspended process
                if time.monotonic() > deadline:
                    raise Unavailable(
                        f"Another process keeps {self._path} locked. Resume or end it."
                    )
                time.sleep(0.001)
            yield
        finally:
            os.close(descriptor)

    def _file(self, request_id: str) -> Path:
        return self._path / f"{request_id}.json"

    def state(self, request_id: str, stamp: str) -> str | None:
        """`held` by a live process, `leased` by time alone, `answered`, or None where the request is free."""
        try:
            with self._file(request_id).open("rb") as file:
                claim = json.load(file)
                if claim["version"] != VERSION:
                    return (
                        "leased"  # a newer monitor's claim is respected until its request has gone
                    )
                if claim["request"] != stamp or claim["expires"] <= time.time():
                    return None
                return (
                    None
                    if claim["state"] == "held" and _try_lock(file.fileno())
                    else str(claim["state"])
                )
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return None

    def _replace(self, request_id: str, state: str, stamp: str, seconds: float) -> None:
        self.forget(request_id)
        # A new file, as a monitor whose lease ran out may still have the old one locked.
        self._file(request_id).unlink(missing_ok=True)
        descriptor = os.open(self._file(request_id), os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        self._held[request_id] = descriptor
        fcntl.flock(descriptor, fcntl.LOCK_EX)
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
        self._replace(request_id, "leased" if outlive_process else "held", stamp, seconds)

    def finish(self, request_id: str, stamp: str) -> None:
        """A client may delete the response before the request, which must not look unanswered in between."""
        self._replace(request_id, "answered", stamp, LIFETIME_SECONDS)

    def is_mine(self, request_id: str) -> bool:
        """True also after the lease, until another monitor takes over."""
        return request_id in self._held and os.fstat(self._held[request_id]).st_nlink > 0

    def forget(self, request_id: str) -> None:
        """Give up a claim, exactly as dying would. This alone needs no lock."""
        if request_id in self._held:
            os.close(self._held.pop(request_id))

    def sweep(self, present: set[str]) -> None:
        """Drop the claims of every request that is not `present`."""
        for path in self._path.glob("*.json"):
            if path.stem not in present:
                path.unlink(missing_ok=True)
        for request_id in [held for held in self._held if not self.is_mine(held)]:
            self.forget(request_id)
