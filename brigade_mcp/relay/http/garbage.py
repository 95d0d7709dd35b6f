"""Collecting garbage in short steps, as every request waits while the collector runs.

Python collects after a net number of allocations. A stream that wakes replaces its objects and adds
none, so with thousands of streams the young objects pile up unseen, and one pass takes 50 ms.
"""

import asyncio
import gc
import sys
from collections.abc import Sized

_CHECK_SECONDS = 1
_STEPS_BETWEEN_CHECKS = 20
# Fewer streams pile up too little to matter, and each step walks the requests in flight.
_MANY_STREAMS = 200
# Python's own rule for a full pass is much the same.
_GROWTH_BEFORE_FULL_PASS = 1.25


async def collect_in_steps(streams: Sized) -> None:
    """Collect the young objects often, and all of them once memory has grown, until cancelled."""
    blocks_after_full_pass = sys.getallocatedblocks()
    while True:
        steps = _STEPS_BETWEEN_CHECKS if len(streams) >= _MANY_STREAMS else 1
        for _ in range(steps):
            await asyncio.sleep(_CHECK_SECONDS / steps)
            gc.collect(1)
        if sys.getallocatedblocks() > _GROWTH_BEFORE_FULL_PASS * blocks_after_full_pass:
            gc.collect()
            blocks_after_full_pass = sys.getallocatedblocks()
