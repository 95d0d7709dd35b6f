"""Group commit: writes that arrive while one commit waits for the disk all share the next."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from brigade_mcp.relay.store.base import T, Tx
from brigade_mcp.wire.errors import Unavailable

# Under load this keeps two batches in play: the event loop answers one's senders while the disk takes the other.
MAX_BATCH = 32


@dataclass(slots=True)
class Job:
    work: Callable[[Tx], Any]
    foresee: Callable[[Tx], None] | None
    waiter: asyncio.Future[Any]
    result: Any = None
    error: Exception | None = None
    spoils: bool = False


def run_jobs(tx: Tx, jobs: list[Job], fatal: type[Exception]) -> bool:
    """Run each job in `tx`. False means that one failed after writing: roll back and call again, to run the rest.

    Rules nearly always refuse before they write, so this costs less than a savepoint for every job.
    """
    for job in jobs:
        if job.foresee:
            job.foresee(tx)
    # The others go last, as their writes would throw away what was read ahead. None has been answered, so any order
    # is one in which they might have arrived.
    for job in sorted(jobs, key=lambda job: job.foresee is None):
        if job.spoils:
            continue
        before = tx.writes
        try:
            job.result, job.error = job.work(tx), None
        except fatal:
            raise
        except Exception as error:
            job.error, job.spoils = error, tx.writes > before
            if job.spoils:
                return False
    tx.flush()
    return True


class Batcher:
    def __init__(self, commit: Callable[[list[Job]], Awaitable[None]]) -> None:
        self._commit = commit
        self._queue: list[Job] = []
        self._task: asyncio.Task[None] | None = None

    def submit(
        self, work: Callable[[Tx], T], foresee: Callable[[Tx], None] | None
    ) -> asyncio.Future[T]:
        waiter: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._queue.append(Job(work, foresee, waiter))
        if self._task is None:
            self._task = asyncio.create_task(self._drain())
        return waiter

    async def _drain(self) -> None:
        while self._queue:
            jobs, self._queue = self._queue[:MAX_BATCH], self._queue[MAX_BATCH:]
            try:
                await self._commit(jobs)
            except Exception as error:
                # Those queued behind would only wait out the same failure again.
                jobs, self._queue = jobs + self._queue, []
                for job in jobs:
                    job.error = (
                        Unavailable(error.message) if isinstance(error, Unavailable) else error
                    )
            for job in jobs:
                if job.waiter.cancelled():
                    continue
                if job.error:
                    job.waiter.set_exception(job.error)
                else:
                    job.waiter.set_result(job.result)
        self._task = None
