"""Letting callers in, and slowing those who keep failing."""

import math
import time
from collections import Counter
from contextlib import suppress

from starlette.types import Scope

from brigade_mcp.relay.http.codec import header
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import access
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.wire.api import Access
from brigade_mcp.wire.errors import BrigadeError, RateLimited, Unauthenticated, Unavailable

_ADDRESSES_TRACKED = 100_000


def bearer_token(scope: Scope) -> str:
    scheme, _, token = header(scope, b"authorization").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def _is_fresh(caller: Caller, now: float) -> bool:
    return now < min(
        (caller.last_used_at or 0) + access.LAST_USE_PRECISION, caller.expires_at or math.inf
    )


class Gate:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._failures: Counter[str] = Counter()
        self._window_ends = 0.0

    async def admit(self, scope: Scope, needed: Access, *, rechecked: bool) -> Caller:
        """`rechecked` says that on a shared store the rule looks at the token again, in its own transaction."""
        token, node = bearer_token(scope), self._node
        if not token:
            raise Unauthenticated("Send a token in the header `Authorization: Bearer …`.")
        caller, now = node.callers.get(token), time.time()
        # Another node's revocation takes a moment to reach this one's memory.
        if caller is None or not _is_fresh(caller, now) or (node.store.is_shared and not rechecked):
            caller = await node.store.read(lambda tx: access.authenticate(tx, token, node.limits))
            if _is_fresh(caller, now):
                node.callers[token] = caller
            else:
                await self._record_use(caller)
        access.authorize(caller, needed)
        return caller

    async def _record_use(self, caller: Caller) -> None:
        with suppress(Unavailable):  # on a full disk, reading should still work
            await self._node.store.write(lambda tx: access.record_use(tx, caller))

    def count_failure(self, address: str, error: Unauthenticated) -> BrigadeError:
        """Only failures are limited: a valid token or invite gets in from the same address at any time."""
        now, limit = time.monotonic(), self._node.limits.failed_logins_per_minute
        if now >= self._window_ends or len(self._failures) > _ADDRESSES_TRACKED:
            self._failures.clear()
            self._window_ends = now + 60
        self._failures[address] += 1
        if self._failures[address] <= limit:
            return error
        wait = math.ceil(self._window_ends - now)
        message = f"More than {limit} failed logins a minute came from this address (failed_logins_per_minute)."
        return RateLimited(
            f"{message} Retry in {wait} s with a valid token or invite.", retry_after=wait
        )
