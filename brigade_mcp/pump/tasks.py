"""What one session knows of the task board: what it has been offered, and what it holds."""

import logging
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from brigade_mcp.pump import task_words
from brigade_mcp.pump.mailbox import Mailbox
from brigade_mcp.pump.signal import Signal
from brigade_mcp.pump.work_mode import WorkMode
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.ids import normal_id
from brigade_mcp.wire.messages import Mail
from brigade_mcp.wire.tasks import Task

log = logging.getLogger(__name__)

FetchTaken = Callable[[], Awaitable[Sequence[Task]]]

_REMEMBERED_TASKS = 200
_READING = ("list", "show")
_ANSWERING_AN_OFFER = ("take", "release")
_ENDING = ("done", "fail", "release")
_TAKEN_AWAY = ("abandoned", "closed")


@dataclass(kw_only=True)
class KnownTask:
    """A task that mail or a tool's result has named."""

    title: str
    author: str | None = None
    is_offered: bool = False


def _is_offer(mail: Mail) -> bool:
    return mail.task is not None and mail.task.event == "offered"


class SessionTasks:
    """Lets offers in only during work mode, and says which steps that mode has agreed to."""

    def __init__(
        self,
        *,
        session_id: str,
        work: WorkMode,
        mailbox: Mailbox,
        tell_user: Callable[[str], None],
    ) -> None:
        self._session_id = session_id
        self._work = work
        self._mailbox = mailbox
        self._tell_user = tell_user
        self._known: OrderedDict[str, KnownTask] = OrderedDict()
        self._held: set[str] = set()
        self._told_unfinished: set[str] = set()
        self._was_working = False
        self._owes_reminder = False
        self._changes = 0
        self._check_due = Signal()

    @property
    def held_count(self) -> int:
        return len(self._held)

    def known(self, task_id: str) -> KnownTask | None:
        return self._known.get(normal_id(task_id))

    def screen(self, mails: Sequence[Mail]) -> list[Mail]:
        """Take note of news of tasks, and return the mail that may go on to the model."""
        admitted = [mail for mail in mails if self._work.is_on or not _is_offer(mail)]
        for mail in admitted:
            if mail.task is None:
                continue
            known = self._remember(mail.task.task_id, mail.task.title)
            if _is_offer(mail):
                known.is_offered = True
            if _is_offer(mail) or mail.task.event in _TAKEN_AWAY:
                self.check_soon()
        return admitted

    def note_task(self, task: Task) -> None:
        """Take in a task as the relay has just returned it to a tool."""
        self._changes += 1
        known = self._remember(task.task_id, task.title)
        known.author = task.author
        if self._is_held_here(task):
            self._held.add(task.task_id)
        else:
            self._held.discard(task.task_id)

    def is_agreed(self, action: str, task_id: str) -> bool:
        """Whether work mode covers this step, so that the user need not be asked."""
        if not self._work.is_on:
            return False
        known = self.known(task_id)
        if action in _ANSWERING_AN_OFFER and known and known.is_offered:
            return True
        return action in _READING or (action in _ENDING and normal_id(task_id) in self._held)

    def observe(self) -> None:
        """Follow work mode. Once it ends no offer may start a turn, whatever the relay knows."""
        if self._work.is_on == self._was_working:
            return
        self._was_working = self._work.is_on
        self._told_unfinished.clear()
        if self._work.is_on:
            self._check_due.set()  # A session that was resumed may hold a task from before.
            return
        self.withdraw_offers()
        for known in self._known.values():
            known.is_offered = False

    def withdraw_offers(self) -> None:
        """Drop the offers that wait. A new stream brings back any that still stands."""
        waiting = [entry.mail for entry in self._mailbox.entries()]
        self._mailbox.forget(mail.message_id for mail in waiting if _is_offer(mail))

    def check_soon(self) -> None:
        """A task can also end elsewhere, as on the command line. With none held this is free."""
        if self._held:
            self._check_due.set()

    def note_turn_end(self) -> None:
        """A task that a working session leaves unfinished keeps all offers away, so say that."""
        self.check_soon()
        self._tell_of_unfinished()

    def note_conversation_lost(self) -> None:
        self._owes_reminder = True

    def take_reminder(self, room: int) -> str:
        """What a model that has lost its conversation must know of the tasks that it holds."""
        text = task_words.reminder(sorted(self._held)) if self._owes_reminder and self._held else ""
        if len(text) > room:
            return ""
        self._owes_reminder = False
        return text

    async def run(self, fetch: FetchTaken) -> None:
        """Ask the relay which tasks the session holds, whenever that is in doubt."""
        while True:
            await self._check_due.wait()
            changes = self._changes
            try:
                taken = await fetch()
            except BrigadeError as error:
                log.debug("cannot fetch the tasks: %s", error)
                continue
            if changes != self._changes:
                self._check_due.set()  # A tool's result may be newer than this answer.
                continue
            self._replace_held([task for task in taken if self._is_held_here(task)])

    def _replace_held(self, tasks: Sequence[Task]) -> None:
        before = self._held
        self._held = {task.task_id for task in tasks}
        for task in tasks:
            self._remember(task.task_id, task.title)
        if self._held - before:
            self._owes_reminder = True
            self._tell_of_unfinished()

    def _tell_of_unfinished(self) -> None:
        if not self._work.is_on:
            return
        for task_id in sorted(self._held - self._told_unfinished):
            known = self.known(task_id)
            self._tell_user(task_words.about_unfinished(task_id, known.title if known else ""))
        self._told_unfinished = set(self._held)

    def _is_held_here(self, task: Task) -> bool:
        return task.status == "taken" and task.holder_session_id == self._session_id

    def _remember(self, task_id: str, title: str) -> KnownTask:
        known = self._known.setdefault(task_id, KnownTask(title=title))
        self._known.move_to_end(task_id)
        if len(self._known) > _REMEMBERED_TASKS:
            self._known.popitem(last=False)
        return known
