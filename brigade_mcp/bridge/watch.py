"""File events, as a hint to look at the folder again."""

import logging
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeVar

import anyio
from anyio.abc import TaskStatus

log = logging.getLogger(__name__)
T = TypeVar("T")

_STEP_MS = 5


async def while_watching(
    path: Path, on_change: Callable[[], None], work: Callable[[], Awaitable[T]]
) -> T:
    """Run `work`, which starts once no event in `path` can be missed."""
    from watchfiles import awatch

    stop = threading.Event()

    async def watch(task_status: TaskStatus[None]) -> None:
        # `work` gets its turn at the first await below, and by then the watch is set.
        task_status.started()
        changes = awatch(
            path,
            watch_filter=None,
            debounce=1,
            step=_STEP_MS,
            stop_event=stop,
            recursive=False,
        )
        try:
            async for _ in changes:
                on_change()
        except (OSError, RuntimeError) as error:
            log.warning(
                "no file events for the bridge, so requests are noticed more slowly: %s", error
            )

    try:
        async with anyio.create_task_group() as tasks:
            await tasks.start(watch)
            try:
                result = await work()
            finally:
                stop.set()
    except ExceptionGroup as group:
        raise group.exceptions[0] from None
    return result
