"""Keeps a session's user informed: the status line, lines in the conversation, and alerts.

The rest of the server reports what happens by the `note_…` methods, none of which waits.
"""

import os
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

import anyio
from anyio import to_thread

from brigade_mcp.client.relay import RelayClient
from brigade_mcp.local.settings import load_settings
from brigade_mcp.local.standing import StatusFile, claim_alert
from brigade_mcp.pump import notices
from brigade_mcp.pump.notices import Link
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.messages import HistoryQuery, Mail, Send, Sent
from brigade_mcp.wire.overview import Overview

__all__ = ["Attention", "Link"]

_TICK_SECONDS = 0.5
_BLIP_SECONDS = 3  # A relay that is back within this time is not worth a word.
_QUESTION_SECONDS = 3600  # After this long, nobody is taken to be waiting for the answer.
_MOST_LINES = 10
_MOST_REMEMBERED = 200


@dataclass
class _Receipt:
    """A receipt that is kept back for a moment, in the hope that it can say `delivered`."""

    client: RelayClient
    sent: Sent
    is_question: bool

    def text(self) -> str:
        return notices.about_sent(self.sent, is_question=self.is_question)


@dataclass(frozen=True)
class _Question:
    """A teammate's question that this session has not answered."""

    message_id: str
    member: str
    arrived_at: float


def _raise_alert(subject: str, text: str) -> None:
    from brigade_mcp.local.system.notifications import notify

    with suppress(BrigadeError, OSError):
        if load_settings().notifications and claim_alert(subject):
            notify(text)


class Attention:
    """All that one server process shows to its user. It outlives any one pump."""

    def __init__(self) -> None:
        self._status_file = StatusFile()
        self._conversation = f"process{os.getpid()}"
        self._is_watched = True
        self._link = Link.CONNECTING
        self._detail = ""
        self._cut_off_since: float | None = None
        self._link_told: Link | None = None
        self._overview: Overview | None = None
        self._held_told = 0
        self._withheld = 0
        self._takes_tasks = False
        self._held_tasks = 0
        self._overlapping = 0
        self._lines: deque[str] = deque(maxlen=_MOST_LINES)
        self._lines_dropped = 0
        self._host_shows_lines = False
        self._receipts: deque[_Receipt] = deque(maxlen=_MOST_LINES)
        self._questions: deque[_Question] = deque(maxlen=_MOST_REMEMBERED)
        self._mentioned: deque[str] = deque(maxlen=_MOST_REMEMBERED)
        self._alerts: dict[str, str] = {}

    def note_session(
        self,
        *,
        conversation: str | None,
        blocked: str | None,
        withheld: int,
        is_watched: bool,
    ) -> None:
        """Take in the host's state.

        `withheld` counts the mail that an intake limit or the host's settings keep from the model.
        `is_watched` is false for a script's run, which raises no alerts.
        """
        self._conversation = conversation or self._conversation
        self._withheld = withheld
        self._is_watched = is_watched
        if blocked == "approval":
            self._alert_about_askers()

    def note_work(self, *, takes_tasks: bool, held_tasks: int, overlapping: int) -> None:
        """Take in work mode, the tasks that the session holds, and its files that overlap."""
        self._takes_tasks = takes_tasks
        self._held_tasks = held_tasks
        self._overlapping = overlapping

    def note_link(self, link: Link, detail: str = "") -> None:
        """Take in how the session stands with its team. `detail` says what is `BROKEN`."""
        if link is Link.CUT_OFF and self._link is Link.ONLINE:
            self._cut_off_since = self._cut_off_since or time.monotonic()
            return
        self._cut_off_since = None
        self._link = link
        self._detail = detail
        if link not in (Link.ONLINE, Link.CUT_OFF):
            self._overview = None

    def note_overview(self, overview: Overview) -> None:
        self._overview = overview
        for mail in overview.newest_for_person:
            if self._is_first_mention(mail.message_id):
                text = notices.about_personal_mail(mail.from_member, mail.preview)
                self.tell(text)
                self._alerts[mail.message_id] = text

    def note_arrival(self, mail: Mail) -> None:
        """Take in mail that has reached this process for the first time."""
        if mail.kind == "question":
            self._questions.append(_Question(mail.message_id, mail.from_member, time.monotonic()))
        text = notices.about_arrival(mail)
        if text and self._is_first_mention(mail.message_id):
            self.tell(text)

    def note_sent(self, client: RelayClient, request: Send, sent: Sent) -> None:
        """Take in a send, or an ask that ended with no answer, for its receipt."""
        if request.reply_to:
            for question in list(self._questions):
                if question.message_id == request.reply_to:
                    self._questions.remove(question)
        receipt = _Receipt(client=client, sent=sent, is_question=request.kind == "question")
        # A post or a pin waits for its readers' next turns, so a moment would add nothing.
        is_announcement = sent.channel or sent.pin
        if not is_announcement and any(map(notices.is_on_its_way, sent.recipients)):
            self._receipts.append(receipt)
        else:
            self.tell(receipt.text())

    def note_answered(self, answer: Mail) -> None:
        """Take in an ask that ended with its answer, for its receipt."""
        self.tell(notices.answered_receipt(answer))

    def note_reply_outside_result(self, sent: Sent) -> None:
        """Take in an ask whose reply did not fit into its result, for its receipt."""
        self.tell(notices.replied_receipt(sent.recipients))

    def take_lines(self, *, turn_is_ending: bool) -> str:
        """What the user has not yet been told, for the host to show. Usually that is nothing."""
        self._host_shows_lines = True
        while turn_is_ending and self._receipts:
            self.tell(self._receipts.popleft().text())
        lines = [*self._news_of_link(), *self._news_of_held_mail(), *self._lines]
        if self._lines_dropped:
            lines.append(
                f"{self._lines_dropped} earlier lines are left out. See `brigade history`."
            )
        self._lines.clear()
        self._lines_dropped = 0
        return "\n".join(f"Brigade: {line}" for line in lines)

    def status_line(self) -> str:
        if self._link is Link.ONLINE and self._overview:
            return notices.online_line(
                self._overview,
                withheld=self._withheld,
                takes_tasks=self._takes_tasks,
                held_tasks=self._held_tasks,
                overlapping=self._overlapping,
            )
        return self._link.value

    async def run(self) -> None:
        """Keep the status line fresh, raise alerts and complete receipts, until cancelled."""
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._complete_receipts)
                while True:
                    self._end_blip()
                    self._status_file.show(self._conversation, self.status_line())
                    await self._raise_alerts()
                    await anyio.sleep(_TICK_SECONDS)
        finally:
            self._status_file.remove()

    def tell(self, line: str) -> None:
        """Show the user a line, at the host's next event."""
        if len(self._lines) == _MOST_LINES:
            self._lines_dropped += 1
        self._lines.append(line)

    def _is_first_mention(self, subject: str) -> bool:
        if subject in self._mentioned:
            return False
        self._mentioned.append(subject)
        return True

    def _end_blip(self) -> None:
        if self._cut_off_since and time.monotonic() > self._cut_off_since + _BLIP_SECONDS:
            self._cut_off_since = None
            self._link = Link.CUT_OFF

    def _news_of_link(self) -> list[str]:
        if self._link in (self._link_told, Link.CONNECTING):
            return []
        was_cut_off = self._link_told is Link.CUT_OFF
        self._link_told = self._link
        if was_cut_off and self._link is Link.ONLINE:
            return ["The relay is back."]
        text = notices.about_link(self._link, self._detail)
        return [text] if text else []

    def _news_of_held_mail(self) -> list[str]:
        held = self._overview.held if self._overview else 0
        has_grown = held > self._held_told
        self._held_told = held
        return [notices.about_held(held)] if has_grown else []

    def _alert_about_askers(self) -> None:
        for question in self._questions:
            is_recent = time.monotonic() < question.arrived_at + _QUESTION_SECONDS
            subject = f"approval {question.message_id}"
            if is_recent and self._is_first_mention(subject):
                self._alerts[subject] = notices.about_waiting_asker(question.member)

    async def _raise_alerts(self) -> None:
        alerts = self._alerts
        self._alerts = {}
        if not self._is_watched:
            return
        for subject, text in alerts.items():
            await to_thread.run_sync(_raise_alert, subject, text, abandon_on_cancel=True)

    async def _complete_receipts(self) -> None:
        while True:
            # Each receipt waits for at least a tick, which is ample time for an idle recipient.
            due = list(self._receipts) if self._host_shows_lines else []
            await anyio.sleep(_TICK_SECONDS)
            for receipt in due:
                await self._complete(receipt)

    async def _complete(self, receipt: _Receipt) -> None:
        if receipt not in self._receipts:
            return
        # The client raises RuntimeError if its pump has been stopped since the send.
        with suppress(BrigadeError, RuntimeError):
            query = HistoryQuery(message_id=receipt.sent.message_id, limit=5)
            history = await receipt.client.call(api.HISTORY, query, attempts=1)
            for record in history.messages:
                if record.message_id == receipt.sent.message_id:
                    receipt.sent = receipt.sent.model_copy(update={"recipients": record.recipients})
        if receipt in self._receipts:  # The turn may have ended meanwhile.
            self._receipts.remove(receipt)
            self.tell(receipt.text())
