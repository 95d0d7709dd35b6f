"""Slowing those who keep failing to log in."""

import math
import time
from collections import Counter

from starlette.types import ASGIApp, Receive, Scope, Send

from brigade_mcp.relay.http.middleware.errors import client_address
from brigade_mcp.wire.errors import RateLimited, Unauthenticated

_WINDOW_SECONDS = 60
_ADDRESSES_TRACKED = 100_000


class FailedLoginMiddleware:
    """Turns `unauthenticated` into `rate_limited` once an address has failed too often.

    Only failures are limited. A valid token or invite gets in from the same address at any time.
    The application and the short-cut for sends each have one of these, and share `failures`.
    """

    def __init__(self, app: ASGIApp, *, failures: "FailedLogins") -> None:
        self.app = app
        self._failures = failures

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self.app(scope, receive, send)
        except Unauthenticated:
            self._failures.count(client_address(scope))
            raise


class FailedLogins:
    """How often each address has failed in the current minute."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._counts: Counter[str] = Counter()
        self._window_started = -math.inf

    def count(self, address: str) -> None:
        """Record a failure, and raise if it is one too many."""
        now = time.monotonic()
        # The window also ends if time runs backwards, as it can in a restored virtual machine.
        in_window = 0 <= now - self._window_started < _WINDOW_SECONDS
        if not in_window or len(self._counts) > _ADDRESSES_TRACKED:
            self._counts.clear()
            self._window_started = now
        self._counts[address] += 1
        if self._counts[address] > self._per_minute:
            wait = math.ceil(self._window_started + _WINDOW_SECONDS - now)
            raise RateLimited(
                f"More than {self._per_minute} failed logins a minute came from this address "
                f"(failed_logins_per_minute). Retry in {wait} s with a valid token or invite.",
                retry_after=wait,
            )
