"""One session's serving of the bridge: the requests that it has taken, and what became of them."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import anyio

from brigade_mcp.bridge import limits
from brigade_mcp.bridge.queue import Entry, Queue, Response, failure
from brigade_mcp.bridge.request import Request
from brigade_mcp.bridge.watch import while_watching
from brigade_mcp.wire.errors import Conflict, InvalidInput, NotFound
from brigade_mcp.wire.text import one_line, shorten

_RESCAN_SECONDS = 1  # a dead monitor or a lease that runs out causes no file event


@dataclass(frozen=True)
class _Job:
    characters: int
    taken_at: float


class Monitor:
    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._jobs: dict[str, _Job] = {}
        self._lines: list[str] = []
        self._unreadable: dict[tuple[str, str], str] = {}
        self._reported: set[tuple[str, str]] = set()
        self._waiters: set[anyio.Event] = set()
        self.start()

    def start(self) -> None:
        self._served, self._failed, self._started_at = 0, 0, time.monotonic()

    async def wait(
        self, seconds: float, limit: int, *, tickets: bool, interrupted: Callable[[], bool]
    ) -> tuple[list[Request], bool]:
        """Claim up to `limit` requests as soon as there are any. Also tells whether all was quiet throughout."""
        deadline, taken = time.monotonic() + seconds, list[Request]()

        def has_news() -> bool:
            self._take(taken, limit, tickets)
            return bool(taken or self._lines or interrupted())

        async def wait_for_news() -> bool:
            while not has_news():
                if (left := deadline - time.monotonic()) <= 0:
                    return False
                self._waiters.add(woken := anyio.Event())
                try:
                    with anyio.move_on_after(min(left, _RESCAN_SECONDS)):
                        await woken.wait()
                finally:
                    self._waiters.discard(woken)
            return True

        try:
            news = has_news()
            if not news and seconds:
                news = await while_watching(self._queue.folder.requests, self._wake, wait_for_news)
        except BaseException:
            self.release(*(request.id for request in taken))
            raise
        return taken, not news and not self._jobs

    def _wake(self) -> None:
        for waiter in self._waiters:
            waiter.set()

    def _take(self, taken: list[Request], limit: int, tickets: bool) -> None:
        pending = self._queue.pending()
        self._reported &= {(entry.id, entry.stamp) for entry, _ in pending}
        claimed = {entry.id for entry, is_claimed in pending if is_claimed}
        self._jobs = {
            name: job
            for name, job in self._jobs.items()
            if name in claimed and self._queue.holds(name)
        }
        for entry, is_claimed in pending:
            if len(taken) >= limit or (tickets and len(self._jobs) >= limits.MAX_AGENTS):
                return
            with suppress(
                FileNotFoundError, NotFound, Conflict
            ):  # withdrawn, or another monitor was quicker
                if is_claimed or not (request := self._read(entry)):
                    continue
                size = sum(each.characters for each in (*taken, request))
                if taken and not tickets and size > limits.MAX_BATCH_CHARACTERS:
                    return
                self._queue.claim(
                    entry.id, limits.TICKET_SECONDS if tickets else limits.LEASE_SECONDS
                )
                self._jobs[entry.id] = _Job(request.characters, time.monotonic())
                taken.append(request)

    def _read(self, entry: Entry) -> Request | None:
        try:
            return entry.read()
        except InvalidInput as error:
            if (key := (entry.id, entry.stamp)) not in self._reported:
                self._reported.add(key)
                self._unreadable[key] = error.message
            if entry.age > limits.SETTLE_SECONDS:
                with suppress(
                    InvalidInput
                ):  # no response can be written under a name that is not plain
                    self.note(self.answer(entry.id, failure(error.message)))
            return None

    def begin(self, request_id: str) -> Request:
        """The request that an agent is about to answer, now claimed for as long as its client waits."""
        request = self._queue.find(request_id).read()
        self._queue.claim(request_id, limits.LIFETIME_SECONDS)
        self._jobs.setdefault(request_id, _Job(request.characters, time.monotonic()))
        return request

    def answer(self, request_id: str, response: Response) -> str:
        """Write the response, and return a line about it for the user."""
        self._queue.answer(request_id, response)
        job = self._jobs.pop(request_id, None)
        facts = [f"{job.characters:,} characters in"] if job else []
        if "error" in response:
            self._failed += 1
            facts.append(f"failed: {shorten(one_line(str(response['error'])[:1000]), 200)}")
        else:
            self._served += 1
            facts.append(f"{len(str(response['content'])):,} out")
            facts += [f"{time.monotonic() - job.taken_at:.1f} s"] if job else []
        return f"{request_id[:8]}: {', '.join(facts)}"

    def release(self, *request_ids: str) -> None:
        for request_id in request_ids:
            self._jobs.pop(request_id, None)
            self._queue.release(request_id)

    def note(self, line: str) -> None:
        """Keep a line for the next report, which a waiting call then returns at once."""
        self._lines.append(line)
        self._wake()

    def report(self) -> dict[str, object]:
        """What has happened since the last report, and the totals."""
        unreadable = [
            {"id": request_id, "error": why} for (request_id, _), why in self._unreadable.items()
        ]
        news = {"finished": self._lines, "unreadable": unreadable}
        self._lines, self._unreadable = [], {}
        totals = {
            "served": self._served,
            "failed": self._failed,
            "seconds": round(time.monotonic() - self._started_at),
        }
        return {name: items for name, items in news.items() if items} | totals
