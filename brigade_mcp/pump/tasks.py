"""What one session knows of the task board: what it has been offered, and what it holds."""

from collections import OrderedDict
from collections.abc import Callable, Sequence

from brigade_mcp.pump import task_words
from brigade_mcp.pump.mailbox import Mailbox
from brigade_mcp.pump.work_mode import WorkMode
from brigade_mcp.wire.ids import normal_id
from brigade_mcp.wire.messages import Mail
from brigade_mcp.wire.tasks import Task

_REMEMBERED_TASKS = 200
_READING = ("list", "show")
_ANSWERING_AN_OFFER = ("take", "release")
_ENDING = ("done", "fail", "release")
_TAKEN_AWAY = ("abandoned", "closed")


def _is_offer(mail: Mail) -> bool:
    return mail.task is not None and mail.task.event == "offered"


def _remember(titles: OrderedDict[str, str], task_id: str, title: str) -> None:
    titles[task_id] = title
    titles.move_to_end(task_id)
    if len(titles) > _REMEMBERED_TASKS:
        titles.popitem(last=False)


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
        # Each of these maps a task's id to its title.
        self._known: OrderedDict[str, str] = OrderedDict()
        self._offered: OrderedDict[str, str] = OrderedDict()
        self._held: OrderedDict[str, str] = OrderedDict()
        self._owes_reminder = False

    @property
    def held_count(self) -> int:
        return len(self._held)

    def title_of(self, task_id: str) -> str | None:
        return self._known.get(normal_id(task_id))

    def screen(self, mails: Sequence[Mail]) -> list[Mail]:
        """Take note of news of tasks, and return the mail that may go on to the model."""
        admitted = [mail for mail in mails if self._work.is_on or not _is_offer(mail)]
        for mail in admitted:
            if mail.task is None:
                continue
            _remember(self._known, mail.task.task_id, mail.task.title)
            if _is_offer(mail):
                _remember(self._offered, mail.task.task_id, mail.task.title)
            elif mail.task.event in _TAKEN_AWAY:
                self._held.pop(mail.task.task_id, None)
        return admitted

    def observe(self) -> None:
        """Once work mode has ended, no offer may start a turn, whatever the relay yet knows."""
        if self._offered and not self._work.is_on:
            self._offered.clear()
            self.withdraw_offers()

    def withdraw_offers(self) -> None:
        """Drop the offers that wait. A new stream brings back any that still stands."""
        waiting = [entry.mail for entry in self._mailbox.entries()]
        self._mailbox.forget(mail.message_id for mail in waiting if _is_offer(mail))

    def note_step(self, action: str, task: Task) -> None:
        """Take in a task as the relay returned it to a tool's `action`."""
        _remember(self._known, task.task_id, task.title)
        was_held = task.task_id in self._held
        if task.status == "taken" and task.holder_session_id == self._session_id:
            _remember(self._held, task.task_id, task.title)
        else:
            self._held.pop(task.task_id, None)
        is_declined = action == "release" and task.task_id in self._offered and not was_held
        line = task_words.about_step("decline" if is_declined else action, task)
        if line:
            self._tell_user(line)

    def is_agreed(self, action: str, task_id: str) -> bool:
        """Whether work mode covers this step, so that the user need not be asked."""
        if not self._work.is_on:
            return False
        task_id = normal_id(task_id)
        if action in _ANSWERING_AN_OFFER and task_id in self._offered:
            return True
        return action in _READING or (action in _ENDING and task_id in self._held)

    def note_conversation_lost(self) -> None:
        self._owes_reminder = True

    def take_reminder(self, room: int) -> str:
        """What a model that has lost its conversation must know of the tasks that it holds."""
        text = task_words.reminder(list(self._held)) if self._owes_reminder and self._held else ""
        if len(text) > room:
            return ""
        self._owes_reminder = False
        return text
