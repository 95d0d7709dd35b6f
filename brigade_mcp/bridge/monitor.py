"""One session's serving of the bridge: the requests that it has taken, and what became of them."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import anyio

from brigade_mcp.bridge import limits
from brigade_mcp.bridge.queue import Entry, Queue, Response, failure
from brigade_mcp.bridge.request import Request
from brigade_mcp.bridge.watch import while_watching
from brigade_mcp.wire.errors import Conflict, InvalidInput, NotFound
from brigade_mcp.wire.text import one_line, safe_json, shorten

_RESCAN_SECONDS = 1  # A monitor that dies, or a lease that runs out, causes no file event.
_REASON_CHARS = 200


@dataclass(frozen=True)
class _Job:
    characters: int
    taken_at: float


@dataclass(frozen=True)
class Batch:
    """What one wait brought. It is `idle` only if nothing came and nothing is in progress."""

    status: Literal["ready", "waiting", "idle"]
    requests: list[Request]


def _fit_one_result(requests: list[Request]) -> bool:
    # The plain count comes first, because writing out megabytes only to measure them is slow.
    if sum(request.characters for request in requests) > limits.MAX_BATCH_CHARACTERS:
        return False
    written = safe_json([request.for_model() for request in requests])
    return len(written) <= limits.MAX_BATCH_CHARACTERS


class Monitor:
    """Claims requests, writes their responses, and keeps what the user should be told."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._jobs: dict[str, _Job] = {}
        self._finished_lines: list[str] = []
        self._unreadable: list[dict[str, str]] = []
        self._known_unreadable: set[tuple[str, str]] = set()  # Each is an id and a stamp.
        self._waiters: set[anyio.Event] = set()
        self.reset_totals()

    def reset_totals(self) -> None:
        self._served = 0
        self._failed = 0
        self._started_at = time.monotonic()

    async def wait(
        self, *, seconds: float, limit: int, use_tickets: bool, interrupted: Callable[[], bool]
    ) -> Batch:
        """Claim up to `limit` requests as soon as there are any. Other news ends the wait too."""
        deadline = time.monotonic() + seconds
        taken: list[Request] = []

        def has_news() -> bool:
            self._claim_into(taken, limit=limit, use_tickets=use_tickets)
            return bool(taken or self._finished_lines or interrupted())

        async def wait_for_news() -> bool:
            while not has_news():
                left = deadline - time.monotonic()
                if left <= 0:
                    return False
                await self._sleep(min(left, _RESCAN_SECONDS))
            return True

        try:
            news = has_news()
            if not news and seconds:
                news = await while_watching(self._queue.folder.requests, self._wake, wait_for_news)
        except BaseException:
            self.release(*(request.id for request in taken))
            raise
        if taken:
            return Batch("ready", taken)
        return Batch("waiting" if news or self._jobs else "idle", [])

    async def _sleep(self, seconds: float) -> None:
        """Sleep, unless `_wake` is called first."""
        woken = anyio.Event()
        self._waiters.add(woken)
        try:
            with anyio.move_on_after(seconds):
                await woken.wait()
        finally:
            self._waiters.discard(woken)

    def _wake(self) -> None:
        for waiter in self._waiters:
            waiter.set()

    def _claim_into(self, taken: list[Request], *, limit: int, use_tickets: bool) -> None:
        """Add to the caller's list, so that it can release what was claimed before a failure."""
        pending = self._queue.pending()
        self._forget_departed(pending)
        lease = limits.TICKET_SECONDS if use_tickets else limits.LEASE_SECONDS
        for entry, is_claimed in pending:
            if len(taken) >= limit or (use_tickets and len(self._jobs) >= limits.MAX_AGENTS):
                return
            if is_claimed:
                continue
            # Its client may have withdrawn it by now, or another monitor may have been quicker.
            with suppress(FileNotFoundError, NotFound, Conflict):
                request = self._read(entry)
                if request is None:
                    continue
                if taken and not use_tickets and not _fit_one_result([*taken, request]):
                    return
                self._queue.claim(entry.id, lease)
                self._jobs[entry.id] = _Job(request.characters, time.monotonic())
                taken.append(request)

    def _forget_departed(self, pending: list[tuple[Entry, bool]]) -> None:
        self._known_unreadable &= {(entry.id, entry.stamp) for entry, _ in pending}
        claimed = {entry.id for entry, is_claimed in pending if is_claimed}
        self._jobs = {
            request_id: job
            for request_id, job in self._jobs.items()
            if request_id in claimed and self._queue.holds(request_id)
        }

    def _read(self, entry: Entry) -> Request | None:
        """Read a request, or else report it once, and fail it when it has stopped changing."""
        try:
            return entry.read()
        except InvalidInput as error:
            if (entry.id, entry.stamp) not in self._known_unreadable:
                self._known_unreadable.add((entry.id, entry.stamp))
                self._unreadable.append({"id": entry.id, "error": error.message})
            if entry.age > limits.SETTLE_SECONDS:
                # No response can be written under a name that is not plain.
                with suppress(InvalidInput):
                    self.note(self.answer(entry.id, failure(error.message)))
            return None

    def begin(self, request_id: str) -> Request:
        """Return the request that an agent is about to answer, claimed until it expires."""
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
            reason = one_line(str(response["error"])[: 5 * _REASON_CHARS])
            facts.append(f"failed: {shorten(reason, _REASON_CHARS)}")
        else:
            self._served += 1
            facts.append(f"{len(str(response['content'])):,} out")
            if job:
                facts.append(f"{time.monotonic() - job.taken_at:.1f} s")
        return f"{request_id[:8]}: {', '.join(facts)}"

    def release(self, *request_ids: str) -> None:
        for request_id in request_ids:
            self._jobs.pop(request_id, None)
            self._queue.release(request_id)

    def note(self, line: str) -> None:
        """Keep a line for the next report, which a waiting call then returns at once."""
        self._finished_lines.append(line)
        self._wake()

    def report(self) -> dict[str, object]:
        """What has happened since the last report, and the totals."""
        report: dict[str, object] = {}
        if self._finished_lines:
            report["finished"] = self._finished_lines[: limits.MAX_REPORT_LINES]
            del self._finished_lines[: limits.MAX_REPORT_LINES]
        if self._unreadable:
            report["unreadable"] = self._unreadable[: limits.MAX_REPORT_LINES]
            del self._unreadable[: limits.MAX_REPORT_LINES]
        if self._finished_lines or self._unreadable:
            report["more_to_report"] = len(self._finished_lines) + len(self._unreadable)
        report["served"] = self._served
        report["failed"] = self._failed
        report["seconds"] = round(time.monotonic() - self._started_at)
        return report
