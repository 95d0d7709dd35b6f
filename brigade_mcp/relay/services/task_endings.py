"""A task's end, and its way back to the board. Its author is told in the same transaction."""

from brigade_mcp.relay.services import task_board, task_mail, task_offers
from brigade_mcp.relay.services.task_mail import News
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.task_tables import TASKS, TaskRow


def reopen(tx: Batch, task: TaskRow, news: News) -> None:
    """Put a task back for anyone to take. It keeps its repository, and loses its assignee."""
    task = _take_back_mail(tx, task)
    reopened = task._replace(
        status="open",
        abandoned=int(news.event == "abandoned"),
        assignee_id=None,
        holder_id=None,
        holder_session_id=None,
        absent_since=None,
    )
    task_mail.tell_author(tx, task_board.save(tx, task, reopened), news)


def end(tx: Batch, task: TaskRow, ended: TaskRow, news: News) -> None:
    """Finish a task as `ended` has it. If it has failed, so do all that wait for it."""
    _end_one(tx, task, ended, news)
    failures = [task.id] if ended.status == "failed" else []
    while failures:
        cause = failures.pop()
        for waiting in _waiting_for(tx, cause):
            sentence = f"Nobody can start {{task}}, as it waited for {cause}. Both have failed."
            failed = waiting._replace(status="failed", failed_after=cause)
            _end_one(tx, waiting, failed, News("failed", sentence))
            failures.append(waiting.id)


def tell_next_assignees(tx: Batch, finished: TaskRow) -> None:
    """Tell those whose tasks can start now. Call it after the offers, which make this needless."""
    untold = "t.assignee_id IS NOT NULL AND t.offered_to IS NULL"
    for task in _waiting_for(tx, finished.id, f"{untold} AND {task_board.WAITS_FOR_NOTHING}"):
        task_mail.note_assignment(tx, task)


def _waiting_for(tx: Batch, task_id: str, condition: str = "TRUE") -> list[TaskRow]:
    waiting = "t.id IN (SELECT task_id FROM task_needs WHERE after_id = ?)"
    found = TASKS.all(tx, f"WHERE {waiting} AND {condition}", task_id)
    return sorted((task for task in found if task.status == "open"), key=lambda task: task.seq)


def _end_one(tx: Batch, task: TaskRow, ended: TaskRow, news: News) -> None:
    task = _take_back_mail(tx, task)
    ended = ended._replace(
        abandoned=0, absent_since=None, offered_to=None, offered_at=None, finished_at=tx.now
    )
    task_board.save(tx, task, ended)
    tx.run("DELETE FROM task_offers WHERE task_id = ?", task.id)
    task_mail.tell_author(tx, ended, news)


def _take_back_mail(tx: Batch, task: TaskRow) -> TaskRow:
    task_mail.withdraw_assignment(tx, task)
    return task_offers.withdraw(tx, task)
