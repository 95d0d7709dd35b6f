"""Putting a task on the board, and saying whom it is for."""

from typing import NamedTuple

from brigade_mcp.relay.services import (
    repositories,
    task_board,
    task_loops,
    task_mail,
    task_offers,
    task_requests,
    task_views,
    traits,
)
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.directory import find_by_alias, find_member, member_named
from brigade_mcp.relay.services.names import check_length, quoted
from brigade_mcp.relay.services.outgoing import Outgoing
from brigade_mcp.relay.services.task_mail import Sender
from brigade_mcp.relay.services.task_requests import Step
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.task_tables import (
    NEEDS,
    TASK_MAIL,
    TASKS,
    NeedRow,
    TaskMailRow,
    TaskRow,
)
from brigade_mcp.wire import ids
from brigade_mcp.wire.errors import Conflict, InvalidInput, NotFound, RateLimited, Unauthorized
from brigade_mcp.wire.messages import Send
from brigade_mcp.wire.tasks import BOARD_ADDRESS, Assignment, NewTask, Task
from brigade_mcp.wire.text import fold


class _Audience(NamedTuple):
    repo: str | None = None
    assignee_id: str | None = None


def add(tx: Batch, caller: Caller, request: NewTask) -> Task:
    title = request.title.strip()
    if not title:
        raise InvalidInput("The title is blank. Say what is to be done.")
    check_length("title", title, caller.limits.summary_chars, "summary_chars")
    session = task_requests.session_of(tx, caller, request.from_session_id)
    root = _root_message(caller, request, title)
    earlier = tx.fingerprint(root.id)
    task_id = ids.task_id(root.id)
    if earlier is not None:
        if earlier != root.fingerprint:
            raise Conflict(task_requests.REUSED_KEY)
        return task_views.whole(tx, caller, task_board.find(tx, caller, task_id))

    audience = _audience(tx, caller, request.to)
    after = _checked_needs(tx, caller, request.after)
    _check_room(tx, caller)
    its_round = task_loops.next_round(tx, caller, session, prompted=request.prompted)
    duplicate_hash = root.duplicate_hash(repr((title, audience, after)))
    message = root.store(
        tx,
        windows=root.check(tx, duplicate_hash),
        duplicate_hash=duplicate_hash,
        address=BOARD_ADDRESS,
        parent=None,
        more_traits=traits.TASK_ROOT,
        may_wake=False,
    )
    task = TaskRow(
        id=task_id,
        seq=message.seq,
        team_id=caller.team_id,
        message_id=message.id,
        title=title,
        author_id=caller.member_id,
        author_session_id=session.id,
        round=its_round,
        repo=audience.repo,
        assignee_id=audience.assignee_id,
        addressed_by=caller.member_id,
        created_at=tx.now,
        updated_at=tx.now,
    )
    TASKS.insert(tx, task)
    TASK_MAIL.insert(tx, TaskMailRow(seq=task.seq, task_id=task.id, event="added", title=title))
    for place, after_id in enumerate(after):
        NEEDS.insert(tx, NeedRow(task_id=task.id, place=place, after_id=after_id))
    task_loops.record_round(tx, session, its_round)
    task_board.announce(tx, task.team_id)
    return _publish(tx, caller, task, Sender(caller.member_id, session.id, session.name))


def assign(tx: Batch, caller: Caller, request: Assignment) -> Task:
    """Give an open task another repository and assignee. Every session gets a new chance at it."""
    step = Step(tx, caller, "assign", request)
    task = step.task
    if step.earlier:
        return task_views.whole(tx, caller, task)
    if caller.role != "admin" and caller.member_id not in (task.author_id, task.assignee_id):
        raise Unauthorized("Only a task's author, its assignee or an admin can assign it.")
    if task.status != "open":
        raise Conflict(f"Only an open task can be assigned, and {task.id} is {task.status}.")
    audience = _audience(tx, caller, request.to)
    its_round = task_loops.next_round(tx, caller, step.session, prompted=request.prompted)
    step.count_as_send()

    step.record()
    task_loops.record_round(tx, step.session, its_round)
    task_mail.withdraw_assignment(tx, task)
    task = task_offers.withdraw(tx, task)
    task_offers.forget_passes(tx, task)
    assigned = task._replace(
        repo=audience.repo,
        assignee_id=audience.assignee_id,
        addressed_by=caller.member_id,
        round=its_round,
    )
    return _publish(tx, caller, task_board.save(tx, task, assigned), step.sender)


def _publish(tx: Batch, caller: Caller, task: TaskRow, sender: Sender) -> Task:
    """Offer the task if a session is free for it, or else tell its assignee."""
    task_offers.refresh(tx, task.team_id)
    task = task_board.current(tx, task)
    if task.offered_to is None:
        task_mail.note_assignment(tx, task, sender)
    return task_views.whole(tx, caller, task)


def _root_message(caller: Caller, request: NewTask, title: str) -> Outgoing:
    has_body = bool(request.body.strip())
    send = Send(
        idempotency_key=request.idempotency_key,
        from_session_id=request.from_session_id,
        body=request.body if has_body else title,
        summary=title if has_body else None,
        file_ids=request.file_ids,
    )
    root = Outgoing(caller, send)
    root.also_repeats(repr((BOARD_ADDRESS, request.to, request.after)))
    return root


def _audience(tx: Tx, caller: Caller, to: str | None) -> _Audience:
    """Read `repo:NAME`, `@member` or `@member/REPO`."""
    address = fold(to or "")
    if to is None or address == "@all":
        return _Audience()
    if address.startswith(repositories.PREFIX):
        return _Audience(repo=_repository(caller, address.removeprefix(repositories.PREFIX)))
    person, slash, repo = address.partition("/")
    member = find_member(tx, caller.team_id, person) or find_by_alias(tx, caller.team_id, person)
    if member is None and ("," in person or person.startswith(("#", "ses_", "cli_"))):
        raise InvalidInput(
            f"A task is for one @member, a repo:NAME or @member/REPO, not for {quoted(to)}. "
            "With none of these, anyone may take it."
        )
    member = member or member_named(tx, caller.team_id, person)
    if not task_mail.can_be_told(tx, member):
        raise InvalidInput(f"{member.name} is a bot that can only send, so it can take no task.")
    return _Audience(repo=_repository(caller, repo) if slash else None, assignee_id=member.id)


def _repository(caller: Caller, name: str) -> str:
    name = name.strip()
    if not name:
        raise InvalidInput("The repository's name is missing, as in repo:shop or @bob/shop.")
    check_length("repository's name", name, caller.limits.summary_chars, "summary_chars")
    return name


def _checked_needs(tx: Tx, caller: Caller, after: list[str]) -> list[str]:
    """The ids of the tasks to wait for, each once. They exist already, so no cycle can form."""
    wanted = list(dict.fromkeys(map(ids.normal_id, after)))
    limit = caller.limits.task_dependencies
    if len(wanted) > limit:
        raise InvalidInput(
            f"The task would wait for {len(wanted)} others; the limit is {limit} "
            "(task_dependencies). Put a task between them that waits for some."
        )
    found = TASKS.among(tx, "WHERE team_id = ? AND id IN", wanted, caller.team_id)
    statuses = {task.id: task.status for task in found}
    for task_id in wanted:
        if task_id not in statuses:
            raise NotFound(f"There is no task {quoted(task_id)} to wait for. Add that one first.")
        if statuses[task_id] == "failed":
            raise Conflict(f"{task_id} has failed, so a task that waits for it could never start.")
    return wanted


def _check_room(tx: Tx, caller: Caller) -> None:
    limit = caller.limits.unfinished_tasks
    count = tx.number(
        f"SELECT count(*) FROM tasks t WHERE {task_board.IS_UNFINISHED_IN_TEAM}", caller.team_id
    )
    if count >= limit:
        raise RateLimited(
            f"The team has {limit} unfinished tasks (unfinished_tasks). Finish or close some."
        )
