"""A program's session that takes the tasks which the relay offers it, one at a time."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import anyio

from brigade_mcp.client.board import Board, reference
from brigade_mcp.client.listener import Listener
from brigade_mcp.client.relay import RelayClient, backoff
from brigade_mcp.wire import api
from brigade_mcp.wire.admin import Me
from brigade_mcp.wire.errors import Conflict, NotFound, RateLimited, Unauthorized, Unavailable
from brigade_mcp.wire.tasks import Task, TasksQuery
from brigade_mcp.wire.text import one_line

log = logging.getLogger("brigade_mcp")

T = TypeVar("T")

_LEFT_UNFINISHED = "The program that took it left it unfinished."


async def _patiently(request: Callable[[], Awaitable[T]]) -> T:
    """Make a request that is safe to repeat, waiting for a relay that is down."""
    waits = backoff()
    while True:
        try:
            return await request()
        except (Unavailable, RateLimited) as error:
            await anyio.sleep(error.retry_after or next(waits))


class Worker:
    """One loop over `Team.work`. It is busy, and so is offered nothing, while it has a task."""

    def __init__(self, client: RelayClient, listener: Listener, board: Board, me: Me) -> None:
        self._client = client
        self._listener = listener
        self._board = board
        self._member = me.member
        self._session_id = listener.receipts.session.session_id
        self._held_before: list[str] = []

    async def start(self, repo: str | None) -> None:
        """Find the tasks that an earlier run of the program left, which come first."""
        self._listener.begin_work(self, repo)
        self._held_before = await _patiently(self._find_held)

    def stop(self) -> None:
        self._listener.end_work(self)

    async def next_task(self) -> Task:
        while self._held_before:
            task = await self._if_held(self._held_before.pop(0))
            if task:
                await self._listener.set_busy(True)
                return task
        await self._listener.set_busy(False)
        while True:
            offer = await self._listener.next_offer(self)
            task = await self._take(offer.task.task_id) if offer.task else None
            await self._listener.receipts.acknowledge(offer.message_id)
            if task:
                await self._listener.set_busy(True)
                return task

    async def give_back_if_held(self, task: Task) -> None:
        if await self._if_held(task.task_id):
            with suppress(Conflict):
                await _patiently(
                    lambda: self._board.step(api.RELEASE_TASK, task.task_id, _LEFT_UNFINISHED)
                )

    async def _take(self, task_id: str) -> Task | None:
        try:
            return await _patiently(lambda: self._board.step(api.TAKE_TASK, task_id))
        except (Conflict, NotFound, Unauthorized) as error:
            # A try that got no answer may have taken it.
            task = await self._if_held(task_id)
            if task is None:
                log.info("%s was not taken. %s", task_id, one_line(error.message))
            return task

    async def _if_held(self, task_id: str) -> Task | None:
        """The task, if this session has it and may read it."""
        try:
            task = await _patiently(lambda: self._client.call(api.TASK, reference(task_id)))
        except NotFound:
            return None
        return task if self._holds(task) and not task.hidden else None

    async def _find_held(self) -> list[str]:
        query = TasksQuery(status="taken", member=self._member)
        held = []
        while True:
            page = await self._client.call(api.TASKS, query)
            held += [task.task_id for task in page.tasks if self._holds(task)]
            if page.next is None:
                return held
            query.after = page.next

    def _holds(self, task: Task) -> bool:
        return task.status == "taken" and task.holder_session_id == self._session_id
