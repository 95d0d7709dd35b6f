"""Taking a task, and each way in which its holder or its author lets go of it.

A team's writes never overlap, on any node, so a task that is seen to be open can be taken.
"""

from brigade_mcp.relay.services import (
    audit,
    task_board,
    task_endings,
    task_loops,
    task_mail,
    task_marks,
    task_offers,
    task_views,
)
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.directory import TERMINAL
from brigade_mcp.relay.services.names import listed
from brigade_mcp.relay.services.screening import screen_of
from brigade_mcp.relay.services.task_requests import Step
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.task_tables import TaskRow
from brigade_mcp.wire.errors import Conflict, InvalidInput, Unauthorized
from brigade_mcp.wire.tasks import Task, TaskStep


def take(tx: Batch, caller: Caller, request: TaskStep) -> Task:
    step = Step(tx, caller, "take", request)
    task = step.task
    is_held_here = task.status == "taken" and task.holder_session_id == step.session.id
    # Many scripts share one terminal, so there only a retry may succeed a second time.
    if is_held_here and (step.earlier or step.session.delivery != TERMINAL):
        return task_views.whole(tx, caller, task)
    if step.earlier:
        raise Conflict(f"You took {task.id}, but hold it no longer. {_state(tx, caller, task)}")
    _check_can_take(tx, caller, task)
    _check_takes_left(tx, step)
    step.count_as_send()

    step.record()
    task_loops.record_take(tx, step.session, task)
    task_mail.withdraw_assignment(tx, task)
    task = task_offers.withdraw(tx, task)
    taken = task._replace(
        status="taken", abandoned=0, holder_id=caller.member_id, holder_session_id=step.session.id
    )
    task_board.save(tx, task, taken)
    return _answer(tx, step)


def _check_can_take(tx: Tx, caller: Caller, task: TaskRow) -> None:
    if task.status != "open":
        raise Conflict(f"{task.id} cannot be taken. {_state(tx, caller, task)}")
    if task.assignee_id and task.assignee_id != caller.member_id:
        raise Conflict(
            f"{task.id} is assigned to {task_board.name_of(tx, task.assignee_id)}. "
            "They, its author or an admin can assign it to you."
        )
    needs = task_board.needs_of(tx, [task.id])[task.id]
    unmet = [need.after_id for need in needs if not need.is_met]
    if unmet:
        raise Conflict(f"{task.id} cannot be taken until these are done: {listed(unmet)}.")
    if task_marks.hidden(tx, screen_of(tx, caller.member_id), {task.seq: task.author_id}):
        raise Conflict(
            f"You hold, refuse or mute the mail of {task_board.name_of(tx, task.author_id)}, who "
            f"wrote {task.id}, so you could not read it. A person must let that in first."
        )


def _check_takes_left(tx: Tx, step: Step) -> None:
    """News passes every backlog limit, so this bounds how much of it one member can cause."""
    limit = step.caller.limits.takes_per_task
    if len(_sessions_that_took(tx, step)) >= limit:
        raise Conflict(
            f"You have taken {step.task.id} {limit} times (takes_per_task). Leave it to someone "
            "else, or ask its author to add it again."
        )


def release(tx: Batch, caller: Caller, request: TaskStep) -> Task:
    """Give back a task or an assignment, or decline an offer."""
    step = Step(tx, caller, "release", request)
    task = step.task
    if step.earlier:
        return task_views.whole(tx, caller, task)
    # This comes first, as another session of the same person may have taken the task since.
    if task.offered_to == step.session.id or _has_unanswered_offer(tx, step):
        _decline(tx, step)
    elif _holds(tx, step) or (task.status == "open" and task.assignee_id == caller.member_id):
        step.record()
        if task.holder_session_id:
            task_offers.record_pass(tx, task, task.holder_session_id)
        task_endings.reopen(tx, task, step.news("released", "gave back {task}. It is open again."))
    else:
        raise _not_the_holder(tx, step)
    return _answer(tx, step)


def _has_unanswered_offer(tx: Tx, step: Step) -> bool:
    return task_offers.was_offered(tx, step.task, step.session.id) and not tx.exists(
        "SELECT 1 FROM task_steps "
        "WHERE task_id = ? AND action IN ('take', 'decline') AND session_id = ?",
        step.task.id,
        step.session.id,
    )


def _decline(tx: Batch, step: Step) -> None:
    step.record("decline")
    task_offers.record_pass(tx, step.task, step.session.id)
    if step.task.offered_to == step.session.id:
        task_offers.withdraw_untaken(tx, step.task)


def finish(tx: Batch, caller: Caller, request: TaskStep) -> Task | Conflict:
    return _end_as_holder(tx, Step(tx, caller, "done", request), "done", "finished {task}.")


def fail(tx: Batch, caller: Caller, request: TaskStep) -> Task | Conflict:
    step = Step(tx, caller, "fail", request)
    if not step.text:
        raise InvalidInput("Say why the task failed, so that its author can act on it.")
    return _end_as_holder(tx, step, "failed", "could not do {task}. It has failed.")


def _end_as_holder(tx: Batch, step: Step, status: str, what: str) -> Task | Conflict:
    task = step.task
    if step.earlier and step.earlier.action == "late":
        return _too_late(tx, step)
    if step.earlier:
        return task_views.whole(tx, step.caller, task)
    if not _holds(tx, step):
        _keep_late_result(tx, step, status)
        return _too_late(tx, step)
    step.record()
    ended = task._replace(status=status, ending_id=step.id, holder_session_id=step.session.id)
    task_endings.end(tx, task, ended, step.news(status, what))
    answer = _answer(tx, step)
    task_endings.tell_next_assignees(tx, task)
    return answer


def _keep_late_result(tx: Batch, step: Step, status: str) -> None:
    """Store the result of someone who has lost the task, and pass it to the author.

    Each take earns one result, in time or late.
    """
    task = step.task
    results = tx.number(
        "SELECT count(*) FROM task_steps "
        "WHERE task_id = ? AND action IN ('done', 'fail', 'late') AND member_id = ?",
        task.id,
        step.caller.member_id,
    )
    if results >= len(_sessions_that_took(tx, step)):
        raise _not_the_holder(tx, step)
    step.record("late")
    task_board.save(tx, task, task)
    what = f"reports {{task}} as {status}, but no longer held it. The task is still {task.status}."
    task_mail.tell_author(tx, task, step.news("late", what))


def close(tx: Batch, caller: Caller, request: TaskStep) -> Task:
    """End a task that is no longer wanted. It counts as failed."""
    step = Step(tx, caller, "close", request)
    task = step.task
    if step.earlier:
        return task_views.whole(tx, caller, task)
    if caller.member_id != task.author_id and caller.role != "admin":
        raise Unauthorized("Only a task's author or an admin can close it.")
    if task.finished_at is not None:
        raise Conflict(f"{task.id} cannot be closed. {_state(tx, caller, task)}")
    step.record()
    news = step.news("closed", "closed {task}. It is no longer to be done.")
    task_mail.tell_holder(tx, task, news)
    closed = task._replace(
        status="failed",
        ending_id=step.id,
        closed_by=caller.member_id,
        holder_id=None,
        holder_session_id=None,
    )
    task_endings.end(tx, task, closed, news)
    if caller.member_id != task.author_id:
        audit.record(tx, caller, "task.close", task.id)
    return _answer(tx, step)


def _answer(tx: Batch, step: Step) -> Task:
    """Make the offers that a step has made possible, and describe its task."""
    task_offers.refresh(tx, step.task.team_id)
    return task_views.whole(tx, step.caller, task_board.current(tx, step.task))


def _sessions_that_took(tx: Tx, step: Step) -> list[str]:
    """The session of each time that the caller has taken the task."""
    return tx.texts(
        "SELECT session_id FROM task_steps WHERE task_id = ? AND action = 'take' AND member_id = ?",
        step.task.id,
        step.caller.member_id,
    )


def _holds(tx: Tx, step: Step) -> bool:
    """A task is its person's, at any of their sessions but one that it was taken from."""
    task = step.task
    if task.status != "taken" or task.holder_id != step.caller.member_id:
        return False
    if task.holder_session_id == step.session.id or step.session.delivery == TERMINAL:
        return True
    return step.session.id not in _sessions_that_took(tx, step)


def _state(tx: Tx, caller: Caller, task: TaskRow) -> str:
    """A sentence on who has the task, or how it ended."""
    if task.status == "open":
        return "It is open: take it first."
    if task.closed_by:
        return f"{task_board.name_of(tx, task.closed_by)} has closed it."
    if task.holder_id is None:
        return f"It has failed, as {task.failed_after} did."
    if task.status == "taken" and task.holder_id == caller.member_id:
        return f"You hold it in {task.holder_session_id}. To move it, release it and take it again."
    what = {"taken": "holds it", "done": "has finished it", "failed": "has failed it"}[task.status]
    return f"{task_board.name_of(tx, task.holder_id)} {what}."


def _not_the_holder(tx: Tx, step: Step) -> Conflict:
    return Conflict(
        f"You do not hold {step.task.id}, so nothing was changed or kept. "
        + _state(tx, step.caller, step.task)
    )


def _too_late(tx: Tx, step: Step) -> Conflict:
    """This refusal is returned and not raised, so that what the step wrote is committed."""
    return Conflict(
        f"You no longer hold {step.task.id}, so this did not end it. Your text is kept with the "
        f"task, for its author. {_state(tx, step.caller, step.task)}"
    )
