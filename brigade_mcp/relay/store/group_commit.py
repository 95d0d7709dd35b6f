"""Group commit: writes that arrive while one commit waits for the disk all share the next."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.wire.errors import Unavailable

T = TypeVar("T")

# It tells a batch what a job is going to read. Where that depends on what an earlier read finds, it
# yields first, so that every job's earlier read is made together.
Prefetch = Callable[[Batch], Iterator[None] | None]

# Under load this keeps two batches in play: the event loop answers the senders of one while the
# disk takes the other.
MAX_BATCH = 32


class Pending(Protocol):
    """A write or a read whose caller waits to learn what became of it."""

    waiter: asyncio.Future[Any]
    result: Any
    error: Exception | None


@dataclass(slots=True)
class Job:
    """One request's write, and what became of it."""

    work: Callable[[Batch], Any]
    prefetch: Prefetch | None
    waiter: asyncio.Future[Any]
    team_id: str = ""
    result: Any = None
    error: Exception | None = None
    failed_after_writing: bool = False


def run_jobs(batch: Batch, jobs: list[Job], fatal: type[Exception]) -> bool:
    """Run each job. False means that one failed after it had written something.

    The caller then rolls back and calls again, which runs the rest. Rules nearly always refuse
    before they write, so this costs less than a savepoint for every job.
    """
    with batch.reading_ahead():
        _prefetch(batch, jobs, fatal)
    # Jobs with no prefetch go last, as their writes would throw away what was read ahead. None
    # has been answered yet, so any order is one in which they might have arrived.
    for job in sorted(jobs, key=lambda job: job.prefetch is None):
        if job.failed_after_writing:
            continue
        writes_before = batch.writes
        job.error = None
        try:
            job.result = job.work(batch)
        except fatal:
            raise
        except Exception as error:
            job.error = error
            if batch.writes > writes_before:
                job.failed_after_writing = True
                return False
    batch.flush()
    return True


def _prefetch(batch: Batch, jobs: list[Job], fatal: type[Exception]) -> None:
    """Take each prefetch one step further, in turn, until all have ended."""
    started = (job.prefetch(batch) for job in jobs if job.prefetch)
    unfinished = deque(steps for steps in started if steps)
    while unfinished:
        steps = unfinished.popleft()
        try:
            next(steps)
        except fatal:
            raise
        except Exception:
            # It has ended, or has met what the job itself will meet and report.
            continue
        unfinished.append(steps)


class Group:
    """The jobs that share one commit, taken from the front of a key's queue."""

    def __init__(self, key: str, queue: deque[Job]) -> None:
        self.key = key
        self.jobs: list[Job] = []
        self._queue = queue
        self.admit_waiting()

    def admit_waiting(self) -> None:
        """Take in the jobs that have arrived since, if there is room. Any thread may call this."""
        while self._queue and len(self.jobs) < MAX_BATCH:
            self.jobs.append(self._queue.popleft())


class GroupCommitter:
    """Queues of jobs by key. Each queue commits one batch at a time, and waits for no other."""

    def __init__(self, commit: Callable[[Group], Awaitable[None]]) -> None:
        self._commit = commit
        self._queues: dict[str, deque[Job]] = {}
        # The event loop keeps only weak references to its tasks.
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def submit(
        self, key: str, work: Callable[[Batch], T], prefetch: Prefetch | None, team_id: str = ""
    ) -> asyncio.Future[T]:
        """Queue a job. `team_id` is for a queue that several teams share."""
        waiter: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        if key not in self._queues:
            self._queues[key] = deque()
            self._tasks[key] = asyncio.create_task(self._drain(key))
        _add_fairly(self._queues[key], Job(work, prefetch, waiter, team_id))
        return waiter

    async def _drain(self, key: str) -> None:
        queue = self._queues[key]
        try:
            while queue:
                group = Group(key, queue)
                try:
                    await self._commit(group)
                except Exception as error:
                    # Those queued behind would only wait out the same failure again.
                    group.jobs += queue
                    queue.clear()
                    fail_all(group.jobs, error)
                answer_all(group.jobs)
        finally:
            del self._queues[key]
            del self._tasks[key]


def _add_fairly(queue: deque[Job], job: Job) -> None:
    """A team with nothing queued waits for one job of each other team, and not for its backlog."""
    # Only a queue that teams share is searched, as another thread may be taking from any other.
    is_crowded = job.team_id and len(queue) >= MAX_BATCH
    if not is_crowded or any(other.team_id == job.team_id for other in reversed(queue)):
        queue.append(job)
        return
    teams_ahead = set()
    for other in queue:
        if other.team_id in teams_ahead:
            break
        teams_ahead.add(other.team_id)
    queue.insert(len(teams_ahead), job)


def fail_all(jobs: Iterable[Pending], error: Exception) -> None:
    for job in jobs:
        # One exception that is raised in many tasks would collect all of their tracebacks.
        job.error = Unavailable(error.message) if isinstance(error, Unavailable) else error


def answer_all(jobs: Iterable[Pending]) -> None:
    for job in jobs:
        if job.waiter.cancelled():
            continue
        if job.error:
            job.waiter.set_exception(job.error)
        else:
            job.waiter.set_result(job.result)
