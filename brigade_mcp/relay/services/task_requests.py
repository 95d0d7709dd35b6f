"""What every request to change a task goes through: its checks, and the record that it was made."""

from brigade_mcp.relay.services import guards, sessions, task_board
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.task_mail import News, Sender
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import SESSIONS, SessionRow
from brigade_mcp.relay.store.task_tables import STEPS, StepRow
from brigade_mcp.wire import ids
from brigade_mcp.wire.errors import Conflict, TooLarge
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.tasks import Assignment, TaskStep

REUSED_KEY = "This idempotency key was already used for another request. Use a new key."


def session_of(tx: Batch, caller: Caller, session_id: str | None) -> SessionRow:
    session_id = session_id or ids.terminal_id(caller.member_id)
    return sessions.check_owner(caller, SESSIONS.one(tx, "WHERE id = ?", session_id))


def _check_size(text: str, limits: Limits) -> None:
    size = len(text.encode())
    if size > limits.body_bytes:
        raise TooLarge(
            f"The text has {size} bytes; the limit is {limits.body_bytes} (body_bytes). Nothing "
            "was changed. Shorten it, and send the rest as a file in the task's thread."
        )


class Step:
    """One request to change a task.

    `task` is the task as the request found it. `earlier` is set if the request is a retry.
    """

    def __init__(
        self, tx: Batch, caller: Caller, action: str, request: TaskStep | Assignment
    ) -> None:
        self._tx = tx
        self._action = action
        self.caller = caller
        text = request.text if isinstance(request, TaskStep) else request.to or ""
        _check_size(text, caller.limits)
        self.text = "" if text.isspace() else text
        self.task = task_board.find(tx, caller, request.task_id)
        self.session = session_of(tx, caller, request.from_session_id)
        self.sender = Sender(caller.member_id, self.session.id, self.session.name)
        self.id = ids.digest(self.session.id, request.idempotency_key)[:32]
        self._fingerprint = ids.digest(action, self.task.id, text)[:32]
        self.earlier = STEPS.one(tx, "WHERE id = ?", self.id)
        if self.earlier and self.earlier.fingerprint != self._fingerprint:
            raise Conflict(REUSED_KEY)

    def count_as_send(self) -> None:
        """Refuse the request if it is over a rate, and else count it. This is the last check.

        Only adding, taking and assigning count. Each other step needs one of those before it, and
        a finished piece of work should never be turned away.
        """
        session_window, member_window = guards.check_rates(self._tx, self.caller, self.session.id)
        self._tx.set_session_window(self.session.id, session_window)
        self._tx.set_member_window(self.caller.member_id, member_window)

    def record(self, action: str | None = None) -> None:
        """Store the step, under the action that it turned out to be if that is another."""
        row = StepRow(
            id=self.id,
            task_id=self.task.id,
            action=action or self._action,
            member_id=self.caller.member_id,
            session_id=self.session.id,
            fingerprint=self._fingerprint,
            created_at=self._tx.now,
            text=self.text.encode(),
        )
        STEPS.insert(self._tx, row)

    def news(self, event: str, what: str) -> News:
        """The news that the caller has done this. `what` follows their name."""
        return News(event, f"{self.caller.member} {what}", self.sender, self.text)
