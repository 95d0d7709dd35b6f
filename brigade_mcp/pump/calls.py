"""The tool calls that wait for mail, and the mail that each of them gets."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field

import anyio

from brigade_mcp.host.protocol import Caller, Host
from brigade_mcp.pump import sizing
from brigade_mcp.pump.intake import Charge, Intake
from brigade_mcp.pump.mailbox import Entry, Handover, Mailbox
from brigade_mcp.wire.messages import Obstacle, Sent

_REMEMBERED_QUESTIONS = 256
_CLOCK_MARGIN_SECONDS = 10  # The host starts to time a call before this server sees it.


@dataclass(eq=False, kw_only=True)
class Waiter:
    """One call's wait. Once `done` is set, it has mail, an `update` or an `obstacle`."""

    caller: Caller
    started_at: float

    question_id: str | None = None
    """The question whose answer it waits for. Without one it takes any mail."""

    answering: str | None = None
    """The question that this one asks back about, which therefore cannot interrupt it."""

    takes_notice: bool = True
    """Whether the relay's notice that a recipient will not answer ends the wait."""

    done: anyio.Event = field(default_factory=anyio.Event)
    handover: Handover | None = None

    update: Sent | None = None
    """The relay's news that the question cannot be answered now."""

    obstacle: Obstacle | None = None
    """Why mail for this call is not in its result."""

    def collect(self) -> Handover | None:
        """Take charge of the mail. What is not collected goes back when the wait ends."""
        handover = self.handover
        self.handover = None
        return handover


class WaitingCalls:
    """Gives each waiting call as much mail as fits its result and the intake limits.

    Calls choose before anything is posted, and an answer goes to its question's call first.
    """

    def __init__(
        self,
        host: Host,
        mailbox: Mailbox,
        intake: Intake,
        *,
        clock: Callable[[], float] = anyio.current_time,
    ) -> None:
        self._host = host
        self._mailbox = mailbox
        self._intake = intake
        self._clock = clock
        self._waiters: list[Waiter] = []
        self._subagent_by_question: OrderedDict[str, str] = OrderedDict()
        mailbox.on_available = self.offer

    def reading(self, caller: Caller) -> AbstractContextManager[Waiter]:
        """Wait for any mail, oldest first. A subagent gets only answers to its own questions."""
        waiter = Waiter(caller=caller, started_at=self._clock())
        if caller.is_subagent and caller.subagent_id not in self._subagent_by_question.values():
            waiter.done.set()
        return self._waiting(waiter)

    def asking(
        self,
        caller: Caller,
        question_id: str,
        *,
        answering: str | None = None,
        takes_notice: bool = True,
    ) -> AbstractContextManager[Waiter]:
        """Wait for a question's answer, or for a teammate's question, which might be waiting too.

        Enter this before sending, because the answer can overtake the relay's reply to the send.
        """
        if caller.subagent_id:
            self._subagent_by_question[question_id] = caller.subagent_id
            if len(self._subagent_by_question) > _REMEMBERED_QUESTIONS:
                self._subagent_by_question.popitem(last=False)
        waiter = Waiter(
            caller=caller,
            started_at=self._clock(),
            question_id=question_id,
            answering=answering,
            takes_notice=takes_notice,
        )
        return self._waiting(waiter)

    def room_for_text(self, caller: Caller) -> int:
        """How much of other people's text, such as history, this call's result may hold."""
        self._note_call(caller)
        room = self._host.limits.result_chars - sizing.RESULT_RESERVE_CHARS
        if caller.is_subagent:
            return room
        return max(0, min(room, self._intake.room(self._clock())))

    def count_text(self, caller: Caller, chars: int) -> Charge:
        """Count other people's text in a result towards the intake limits."""
        if caller.is_subagent:
            return self._intake.take_for_subagent(self._clock(), chars)
        return self._intake.take(self._clock(), chars, as_result=True)

    def note_updates(self, updates: Iterable[Sent]) -> None:
        for update in updates:
            for waiter in self._open_waiters():
                if waiter.question_id == update.message_id:
                    waiter.update = update
                    waiter.done.set()

    def end_waits(self) -> None:
        """No more mail will come, so each call returns with what it has."""
        for waiter in self._waiters:
            waiter.done.set()

    def offer(self) -> None:
        """Let the calls take what they can of the waiting mail."""
        if not self._waiters:
            return
        for choose in (self._choose_answer, self._choose_other):
            for waiter in self._open_waiters():
                if not self._mailbox:
                    return
                entries = choose(waiter)
                if entries:
                    self._give(waiter, entries)

    def _note_call(self, caller: Caller) -> None:
        if caller.is_subagent:
            return
        if caller.ends_with_event:
            self._intake.note_tool_call()
        elif not self._waiters:
            self._intake.note_all_seen()

    @contextmanager
    def _waiting(self, waiter: Waiter) -> Iterator[Waiter]:
        self._note_call(waiter.caller)
        self._waiters.append(waiter)
        try:
            self.offer()
            yield waiter
        finally:
            self._waiters.remove(waiter)
            handover = waiter.collect()
            if handover:
                handover.lost()

    def _open_waiters(self) -> list[Waiter]:
        return [waiter for waiter in self._waiters if not waiter.done.is_set()]

    def _choose_answer(self, waiter: Waiter) -> list[Entry]:
        if not waiter.question_id:
            return []
        for entry in self._mailbox.entries():
            is_wanted = waiter.takes_notice or entry.mail.kind != "notice"
            if is_wanted and entry.mail.reply_to == waiter.question_id:
                return [entry]
        return []

    def _choose_other(self, waiter: Waiter) -> list[Entry]:
        if waiter.caller.is_subagent:
            return [] if waiter.question_id else self._late_answers(waiter.caller)
        if not waiter.question_id:
            return self._mailbox.entries()
        if self._host.state.one_shot:
            return []
        for entry in self._mailbox.entries():
            if self._interrupts(entry, waiter):
                return [entry] if self._host.accepts_mail() else []
        return []

    def _late_answers(self, caller: Caller) -> list[Entry]:
        return [
            entry
            for entry in self._mailbox.entries()
            if self._subagent_by_question.get(entry.mail.reply_to or "") == caller.subagent_id
        ]

    def _interrupts(self, entry: Entry, waiter: Waiter) -> bool:
        if entry.mail.kind != "question" or entry.item.id == waiter.answering or entry.item.held:
            return False
        # A question that was posted blind has probably been read.
        if entry.item.post is not None and not self._host.state.hooks_fire:
            return False
        return self._obstacle(waiter, self._size(entry)) is None

    def _size(self, entry: Entry) -> int:
        return entry.bytes_in_result if self._host.limits.counts_bytes else entry.size_in_result

    def _obstacle(self, waiter: Waiter, size: int) -> Obstacle | None:
        """What keeps a result from holding even one message of this size."""
        largest = self._host.limits.largest_result_chars
        if largest is not None and size > largest - sizing.RESULT_RESERVE_CHARS:
            return "too_long"
        if waiter.caller.is_subagent:
            return "hourly_limit" if self._intake.is_over_hour(self._clock(), size) else None
        return self._intake.obstacle(self._clock(), size)

    def _give(self, waiter: Waiter, entries: list[Entry]) -> None:
        chosen, total = self._fit(waiter, entries)
        if chosen and self._would_be_cut_in_background(waiter, chosen):
            # The mail goes in as a post instead, or in the result of a new call.
            chosen = []
            waiter.obstacle = "request_full"
        if not chosen:
            # A full request empties only when the call returns, and an ask has no more to wait for.
            if waiter.obstacle == "request_full" or waiter.question_id:
                waiter.done.set()
            return

        for entry in chosen:
            self._subagent_by_question.pop(entry.mail.reply_to or "", None)
        charge = self.count_text(waiter.caller, total)
        waiter.handover = self._mailbox.hand_over(
            [entry.item.id for entry in chosen],
            on_lost=lambda: self._intake.refund(charge),
            # A subagent's results are no part of the conversation that is resumed.
            trace="" if waiter.caller.is_subagent else chosen[0].item.id,
        )
        waiter.done.set()
        if waiter.caller.if_dropped:
            waiter.caller.if_dropped(waiter.handover.lost)

    def _would_be_cut_in_background(self, waiter: Waiter, entries: list[Entry]) -> bool:
        limits = self._host.limits
        if limits.background_after_seconds is None:
            return False
        seconds = limits.background_after_seconds
        if self._clock() - waiter.started_at < max(seconds - _CLOCK_MARGIN_SECONDS, seconds / 2):
            return False
        size = sizing.escaped_result_size([sizing.mail_in_result(each.mail) for each in entries])
        return size > limits.background_result_chars - sizing.RESULT_RESERVE_CHARS

    def _fit(self, waiter: Waiter, entries: list[Entry]) -> tuple[list[Entry], int]:
        """The oldest entries that fit, and their size. The senders of the others are told why."""
        result_room = self._host.limits.result_chars - sizing.RESULT_RESERVE_CHARS
        room = min(result_room, self._intake.room(self._clock()))
        chosen: list[Entry] = []
        total = 0
        stuck_senders = set()
        waiter.obstacle = None
        for position, entry in enumerate(entries):
            if entry.item.sender in stuck_senders:
                continue
            size = self._size(entry)
            obstacle = self._obstacle(waiter, size)
            if obstacle == "too_long":
                # No result will ever hold it, so it must not keep other senders' mail back.
                waiter.obstacle = obstacle
                stuck_senders.add(entry.item.sender)
                self._mailbox.report_obstacle([entry.item], obstacle)
                continue
            if obstacle or (chosen and total + size > room):
                waiter.obstacle = obstacle or "request_full"
                rest = [each.item for each in entries[position:] if each.item.post is None]
                self._mailbox.report_obstacle(rest, waiter.obstacle)
                break
            chosen.append(entry)
            total += size
        return chosen, total
