"""Collecting garbage in short steps, as every request waits while the collector runs.

Python collects after a net number of allocations. A stream that wakes replaces its objects and adds
none, so with thousands of streams the young objects pile up unseen, and one pass takes 50 ms.
"""

import asyncio
import gc
import sys

_STEP_SECONDS = 0.05
_STEPS_BETWEEN_CHECKS = 20
# Python's own rule for a full pass is much the same.
_GROWTH_BEFORE_FULL_PASS = 1.25


async def collect_in_steps() -> None:
    """Collect the young objects often, and all of them once memory has grown, until cancelled."""
    blocks_after_full_pass = sys.getallocatedblocks()
    while True:
        for _ in range(_STEPS_BETWEEN_CHECKS):
            await asyncio.sleep(_STEP_SECONDS)
            gc.collect(1)
        if sys.getallocatedblocks() > _GROWTH_BEFORE_FULL_PASS * blocks_after_full_pass:
            gc.collect()
            blocks_after_full_pass = sys.getallocatedblocks()
