"""The public client's calls on the task board. `Team` inherits them."""

from collections.abc import AsyncIterator, Sequence
from math import inf

import anyio

from brigade_mcp.client.arguments import Duration, checking_arguments, whole_seconds
from brigade_mcp.client.board import FINISHED, Board, reference
from brigade_mcp.client.files import Progress
from brigade_mcp.client.relay import backoff
from brigade_mcp.client.session_calls import SessionCalls
from brigade_mcp.client.team_calls import FilePath
from brigade_mcp.client.worker import Worker
from brigade_mcp.wire import api, features
from brigade_mcp.wire.api import Endpoint
from brigade_mcp.wire.errors import BrigadeError, RateLimited, Unavailable
from brigade_mcp.wire.files import FileInfo
from brigade_mcp.wire.tasks import Status, Task, Tasks, TasksQuery, TaskStep

_LONGEST_PAUSE_SECONDS = 3


class Unfinished(BrigadeError):
    """The time to wait for a task is up. `task` is how it last stood, and it stays on the board."""

    code = "pending"

    def __init__(self, message: str, *, task: Task) -> None:
        super().__init__(message)
        self.task = task


class TaskCalls(SessionCalls):
    """Adding, taking and finishing tasks. Each call returns the task as it then stands."""

    async def add_task(
        self,
        title: str,
        body: str = "",
        *,
        to: str | None = None,
        after: Sequence[str] = (),
        files: Sequence[FilePath | FileInfo] = (),
        progress: Progress | None = None,
        key: str | None = None,
    ) -> Task:
        """Put a task on the board. Every member can read it.

        Args:
            title: One line.
            body: All that its taker needs to know.
            to: Whom it is for: `repo:NAME`, `@member`, an alias or `@member/REPO`. Default: anyone.
            after: The ids of the tasks that must be done first.
            files: The files to attach: paths, or what `upload` gave.
            progress: Called with a file's name, the bytes uploaded so far, and its size.
            key: An idempotency key. However often it is used, one task is added.
        """
        board = await self._board()
        request = await board.prepare(title, body, to=to, after=after, key=key)
        if files:
            attached = await self.upload(files, progress=progress)
            request.file_ids = [each.file_id for each in attached]
        return await self._from_session(lambda: board.add(request, has_own_key=bool(key)))

    async def tasks(
        self,
        status: Status | None = None,
        *,
        repo: str | None = None,
        member: str | None = None,
        cursor: str | None = None,
        limit: int = 50,
    ) -> Tasks:
        """One page of the board, without bodies and results.

        Args:
            status: Only tasks with this status. Default: the open and the taken.
            repo: Only this repository's tasks.
            member: Only the tasks that this member wrote, holds or is given.
            cursor: For the next page: the `next` of this one.
            limit: The most tasks to give.
        """
        with checking_arguments():
            query = TasksQuery(status=status, repo=repo, member=member, after=cursor, limit=limit)
        await self._require(features.TASKS)
        return await self._client.call(api.TASKS, query)

    async def task(self, task_id: str) -> Task:
        """One task, with its body and its result."""
        request = reference(task_id)
        await self._require(features.TASKS)
        return await self._client.call(api.TASK, request)

    async def take_task(self, task_id: str) -> Task:
        """Become a task's holder. Raises `Conflict` if it has one, or cannot start yet."""
        return await self._step(api.TAKE_TASK, task_id, "")

    async def release_task(self, task_id: str, reason: str = "") -> Task:
        """Give a task back, so that someone else can take it."""
        return await self._step(api.RELEASE_TASK, task_id, reason)

    async def finish_task(self, task_id: str, result: str = "") -> Task:
        """Finish a task that one holds. Its author is told the result."""
        return await self._step(api.FINISH_TASK, task_id, result)

    async def fail_task(self, task_id: str, reason: str) -> Task:
        """End a task that one holds as failed. Its author is told the reason."""
        return await self._step(api.FAIL_TASK, task_id, reason)

    async def close_task(self, task_id: str, reason: str = "") -> Task:
        """End a task that is no longer wanted, as its author or an admin. It counts as failed."""
        return await self._step(api.CLOSE_TASK, task_id, reason)

    async def assign_task(self, task_id: str, to: str | None) -> Task:
        """Change whom an open task is for. None means anyone."""
        board = await self._board()
        return await self._from_session(lambda: board.assign(task_id, to))

    async def wait_for_task(self, task_id: str, *, timeout: Duration | None = None) -> Task:
        """Wait until a task is done or has failed. Its `status` says which.

        The wait goes on while the task changes hands, and while the relay restarts. Raises
        `Unfinished` after `timeout`, such as "30m". With none, it waits for ever.
        """
        seconds = whole_seconds(timeout, name="timeout")
        task = await self.task(task_id)
        outage: BrigadeError | None = None
        # A send-only token can open no stream, so this asks again and again.
        pauses = backoff(most=_LONGEST_PAUSE_SECONDS)
        with anyio.move_on_after(seconds or inf):
            while task.status not in FINISHED:
                await anyio.sleep(next(pauses))
                try:
                    task = await self._client.call(api.TASK, reference(task_id), attempts=1)
                    outage = None
                except (Unavailable, RateLimited) as error:
                    outage = error
        if task.status in FINISHED:
            return task
        if outage:
            raise outage
        raise Unfinished(f"After {seconds} s, {task.task_id} {_standing(task)}.", task=task)

    async def work(self, *, repo: str | None = None) -> AsyncIterator[Task]:
        """Go online as a free session, and take and yield each task that is offered, for ever.

        The loop's body finishes or fails the task. One that it leaves unfinished is given back.
        After a `break`, an error or a crash the session still holds it, and it comes again.

        With `repo`, the session is offered that repository's tasks too.
        """
        listener = await self._listen()
        await self._require(features.TASKS)
        worker = Worker(self._client, listener, await self._board(), await self._whoami())
        try:
            await worker.start(repo)
            while True:
                task = await worker.next_task()
                yield task
                await worker.give_back_if_held(task)
        finally:
            worker.stop()

    async def _board(self) -> Board:
        await self._require(features.TASKS)
        session_id = await self._acting_session_id()
        return Board(self._client, self._outbox, session_id=session_id, prompted=self._attended)

    async def _step(self, endpoint: Endpoint[TaskStep, Task], task_id: str, text: str) -> Task:
        board = await self._board()
        return await self._from_session(lambda: board.step(endpoint, task_id, text))


def _standing(task: Task) -> str:
    if task.status == "taken":
        return f"is still with {task.holder}"
    return f"is still open: {task.reason}" if task.reason else "is still open"
