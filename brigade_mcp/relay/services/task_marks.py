"""Which messages belong to a task, and whose controls keep a task's text out."""

from collections.abc import Mapping

from brigade_mcp.relay.services import traits
from brigade_mcp.relay.services.screening import Screen
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.task_tables import TASK_MAIL, TASKS
from brigade_mcp.wire.tasks import TaskMark

# An offer is a kind of its own. Nobody wrote it, so history, search and the counts leave it out.
OFFER = "offer"

# These are conditions on a message `m`. The second takes a team's id.
IS_ROOT = (
    f"((m.traits & {traits.TASK_ROOT}) <> 0 AND EXISTS (SELECT 1 FROM tasks t WHERE t.seq = m.seq))"
)
IS_ROOT_IN_TEAM = (
    f"((m.traits & {traits.TASK_ROOT}) <> 0 "
    "AND EXISTS (SELECT 1 FROM tasks t WHERE t.seq = m.seq AND t.team_id = ?))"
)


def mark_of(tx: Tx, seq: int) -> TaskMark:
    row = TASK_MAIL.only(tx, "WHERE seq = ?", seq)
    return TaskMark(task_id=row.task_id, title=row.title, event=row.event)


def hidden(tx: Tx, screen: Screen, authors: Mapping[int, str]) -> set[int]:
    """Those of some tasks whose text a member's controls keep out. `authors` is by root number.

    Someone who holds their mail lets one task in by releasing the note of its assignment.
    """
    kept_out = {seq for seq, author_id in authors.items() if screen.hides(author_id)}
    if not kept_out or screen.inbound != "hold":
        return kept_out
    released = tx.numbers(
        "SELECT t.seq FROM reviews r JOIN task_mail k ON k.seq = r.seq "
        "JOIN tasks t ON t.id = k.task_id JOIN messages m ON m.seq = r.seq "
        "WHERE r.member_id = ? AND r.released = 1 AND m.from_member_id = t.author_id",
        screen.member_id,
    )
    let_in = {seq for seq in kept_out.intersection(released) if authors[seq] not in screen.muted}
    return kept_out - let_in


def readable_roots(tx: Tx, screen: Screen, seqs: list[int]) -> set[int]:
    """Those of these messages that are tasks whose text the member may read."""
    authors = {task.seq: task.author_id for task in TASKS.among(tx, "WHERE seq IN", seqs)}
    return authors.keys() - hidden(tx, screen, authors)
