"""Shared reads: those of a team that wait at the same time share a snapshot and their lookups.

One commit can wake dozens of streams. Apart, each would cost a transaction and several statements.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.group_commit import answer_all, fail_all
from brigade_mcp.relay.store.interface import Store
from brigade_mcp.relay.store.lookup import Memory
from brigade_mcp.wire.errors import BrigadeError

T = TypeVar("T")

# A read that says what it expects of each `Lookup`, and then yields, so that the others can too.
Steps = Generator[None, None, T]

MOST_TOGETHER = 32


@dataclass(slots=True)
class _Read:
    """One caller's read, and what became of it."""

    start: Callable[[Tx], Steps[Any]]
    waiter: asyncio.Future[Any]
    result: Any = None
    error: Exception | None = None


class SharedReads:
    """A queue of reads for each team, which has one transaction under way at a time.

    A read never joins a transaction that has begun, so it sees all that was committed before it.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._queues: dict[str, deque[_Read]] = {}
        # The event loop keeps only weak references to its tasks.
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def together(self, team_id: str, start: Callable[[Tx], Steps[T]]) -> asyncio.Future[T]:
        """Queue a read. It must be a small one, as the others in its transaction wait for it."""
        waiter: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        if team_id not in self._queues:
            self._queues[team_id] = deque()
            self._tasks[team_id] = asyncio.create_task(self._drain(team_id))
        self._queues[team_id].append(_Read(start, waiter))
        return waiter

    async def alone(self, start: Callable[[Tx], Steps[T]]) -> T:
        """Make a read that may be large, in a transaction of its own."""
        waiter: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        await self._answer([_Read(start, waiter)])
        return waiter.result()

    async def _drain(self, team_id: str) -> None:
        queue = self._queues[team_id]
        try:
            while queue:
                count = min(len(queue), MOST_TOGETHER)
                await self._answer([queue.popleft() for _ in range(count)])
                if queue:
                    # A read on SQLite does not suspend, so it would give other requests no turn.
                    await asyncio.sleep(0)
        finally:
            del self._queues[team_id]
            del self._tasks[team_id]

    async def _answer(self, reads: list[_Read]) -> None:
        try:
            await self._store.read(partial(_run_in_step, reads=reads))
        except Exception as error:
            fail_all(reads, error)
        answer_all(reads)


def _run_in_step(tx: Tx, reads: list[_Read]) -> None:
    """Take each read one step further, in turn, until all have ended. A refusal ends only one."""
    tx.memory = Memory(tx, tx.all_of)
    with closing(tx.memory):
        unfinished = deque((read, read.start(tx)) for read in reads)
        while unfinished:
            read, steps = unfinished.popleft()
            if _take_step(read, steps):
                unfinished.append((read, steps))


def _take_step(read: _Read, steps: Steps[Any]) -> bool:
    """Return whether there are more."""
    try:
        next(steps)
    except StopIteration as end:
        read.result = end.value
        return False
    except BrigadeError as error:
        read.error = error
        return False
    return True
