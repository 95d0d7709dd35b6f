"""The board as one member sees it: with none of the text that their controls keep out."""

from collections.abc import Sequence
from typing import NamedTuple

from brigade_mcp.relay.services import files, history, task_board, task_mail, task_marks
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.screening import Screen, screen_of
from brigade_mcp.relay.services.task_reasons import Reasons
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.tables import MEMBERS, MemberRow
from brigade_mcp.relay.store.task_tables import STEPS, TASKS, TaskRow
from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.ids import normal_id
from brigade_mcp.wire.tasks import HIDDEN_TITLE, LateResult, Task, TaskRef, Tasks, TasksQuery
from brigade_mcp.wire.text import fold

_FINISHED = ("done", "failed")
_LATE_RESULTS_SHOWN = 10


class Owner(NamedTuple):
    """A session, and the name of its member."""

    id: str
    member: str


OWNERS = Select(Owner, "sessions s JOIN members m ON m.id = s.member_id", member="m.name")


def one_task(tx: Tx, caller: Caller, request: TaskRef) -> Task:
    return whole(tx, caller, task_board.find(tx, caller, request.task_id))


def whole(tx: Tx, caller: Caller, row: TaskRow) -> Task:
    """A task with its body, its result and its late results."""
    screen = screen_of(tx, caller.member_id)
    (task,) = _summaries(tx, caller, screen, [row])
    if not task_marks.hidden(tx, screen, {row.seq: row.author_id}):
        task.body = task_mail.body_of(tx, row)
    if row.failed_after:
        task.result = f"It waited for {row.failed_after}, which failed."
    elif row.ending_id:
        ending = STEPS.only(tx, "WHERE id = ?", row.ending_id)
        if screen.hides(ending.member_id):
            task.hidden = True
        else:
            task.result = ending.text.decode()
    _add_late_results(tx, screen, task)
    return task


def _add_late_results(tx: Tx, screen: Screen, task: Task) -> None:
    late = "WHERE task_id = ? AND action = 'late'"
    newest = STEPS.all(
        tx, f"{late} ORDER BY created_at DESC LIMIT ?", task.task_id, _LATE_RESULTS_SHOWN
    )
    for step in reversed(newest):
        is_hidden = screen.hides(step.member_id)
        result = LateResult(
            member=task_board.name_of(tx, step.member_id),
            text=None if is_hidden else step.text.decode(),
            sent_at=step.created_at,
        )
        task.late_results.append(result)
        task.hidden = task.hidden or is_hidden
    if len(newest) == _LATE_RESULTS_SHOWN:
        count = tx.number(f"SELECT count(*) FROM task_steps {late}", task.task_id)
        task.late_results_left_out = count - len(newest)


def list_tasks(tx: Tx, caller: Caller, query: TasksQuery) -> Tasks:
    is_finished = query.status in _FINISHED
    conditions = ["t.team_id = ?", f"t.finished_at IS {'NOT NULL' if is_finished else 'NULL'}"]
    values: list[object] = [caller.team_id]
    if query.status:
        conditions.append("t.status = ?")
        values.append(query.status)
    if query.repo:
        conditions.append("t.repo = ?")
        values.append(fold(query.repo).removeprefix("repo:").strip())
    if query.member:
        member_ids = history.ids_of(tx, caller, query.member)
        roles = ("author_id", "holder_id", "assignee_id")
        conditions.append(
            f"({' OR '.join(f't.{role} IN ({marks(member_ids)})' for role in roles)})"
        )
        values += member_ids * len(roles)
    if query.after:
        last = _end_of_last_page(tx, caller, query.after, is_finished)
        conditions.append("(t.finished_at, t.seq) < (?, ?)" if is_finished else "t.seq > ?")
        values += [last.finished_at, last.seq] if is_finished else [last.seq]

    where = f"WHERE {' AND '.join(conditions)}"
    order = "t.finished_at DESC, t.seq DESC" if is_finished else "t.seq"
    rows = TASKS.all(tx, f"{where} ORDER BY {order} LIMIT ?", *values, query.limit)
    summaries = _summaries(tx, caller, screen_of(tx, caller.member_id), rows)
    page = _fitting(summaries, caller.limits.page_bytes)
    left = tx.number(f"SELECT count(*) FROM tasks t {where}", *values) - len(page)
    return Tasks(tasks=page, left=left, next=page[-1].task_id if left else None)


def _end_of_last_page(tx: Tx, caller: Caller, after: str, is_finished: bool) -> TaskRow:
    last = TASKS.one(tx, "WHERE id = ? AND team_id = ?", normal_id(after), caller.team_id)
    if last is None or (is_finished and last.finished_at is None):
        raise InvalidInput("`after` must be the `next` of the page before.")
    return last


def _fitting(tasks: list[Task], max_bytes: int) -> list[Task]:
    """The first of these tasks that fit in a page. One always does."""
    total = 0
    for count, task in enumerate(tasks):
        total += len(task.model_dump_json().encode())
        if count and total > max_bytes:
            return tasks[:count]
    return tasks


def _members_in(tx: Tx, rows: Sequence[TaskRow]) -> dict[str, MemberRow]:
    named = {
        member_id
        for row in rows
        for member_id in (row.author_id, row.assignee_id, row.holder_id, row.closed_by)
        if member_id
    }
    return {member.id: member for member in MEMBERS.among(tx, "WHERE id IN", list(named))}


def _summaries(tx: Tx, caller: Caller, screen: Screen, rows: Sequence[TaskRow]) -> list[Task]:
    """These tasks without their long texts."""
    members = _members_in(tx, rows)
    names: dict[str | None, str] = {member.id: member.name for member in members.values()}
    offered = OWNERS.among(tx, "WHERE s.id IN", [row.offered_to for row in rows if row.offered_to])
    owners: dict[str | None, str] = {owner.id: owner.member for owner in offered}
    hidden = task_marks.hidden(tx, screen, {row.seq: row.author_id for row in rows})
    files_of = files.of_messages(tx, [row.seq for row in rows if row.seq not in hidden])
    needs_of = task_board.needs_of(tx, [row.id for row in rows])
    reasons = Reasons(tx, caller.team_id, members)
    summaries = []
    for row in rows:
        is_hidden = row.seq in hidden
        # A repository's name is the text of whoever last said whom the task is for.
        hides_repo = (
            is_hidden if row.addressed_by == row.author_id else screen.hides(row.addressed_by)
        )
        needs = needs_of[row.id]
        waiting_for = [need.after_id for need in needs if not need.is_met and row.status == "open"]
        summary = Task(
            task_id=row.id,
            title=HIDDEN_TITLE if is_hidden else row.title,
            body=None,
            status=row.status,
            abandoned=bool(row.abandoned),
            author=names[row.author_id],
            repo=None if hides_repo else row.repo,
            assignee=names.get(row.assignee_id),
            offered_to=owners.get(row.offered_to),
            holder=names.get(row.holder_id),
            holder_session_id=row.holder_session_id,
            closed_by=names.get(row.closed_by),
            after=[need.after_id for need in needs],
            waiting_for=waiting_for,
            reason=reasons.of(row, waiting_for),
            files=files_of.get(row.seq, []),
            message_id=row.message_id,
            hidden=is_hidden or (hides_repo and row.repo is not None),
            created_at=row.created_at,
            updated_at=row.updated_at,
        )
        summaries.append(summary)
    return summaries
