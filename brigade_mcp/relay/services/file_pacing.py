"""Leaving the database to the mail between two steps of work on a file."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

# A step that took longer was waiting for something else, and needs no rest to match.
_LONGEST_REST_SECONDS = 0.01


@asynccontextmanager
async def resting() -> AsyncIterator[None]:
    """After the block, rest for as long as it took, up to a bound."""
    started = time.monotonic()
    yield
    await asyncio.sleep(min(time.monotonic() - started, _LONGEST_REST_SECONDS))
