"""Whom a reply to a task reaches. From there on, its discussion is an ordinary thread."""

from brigade_mcp.relay.services import task_mail
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.deliveries import IS_WRITTEN
from brigade_mcp.relay.services.history import Envelope
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.tables import MEMBERS, SESSIONS
from brigade_mcp.relay.store.task_tables import TASKS
from brigade_mcp.wire.ids import terminal_id

NOBODY = "Nobody else who can be written to has a part in that task yet. Name a recipient."


def addresses(tx: Tx, caller: Caller, sender: str, root: Envelope) -> list[str]:
    """One address for each other person: the author, the holder, the assignee, those who wrote.

    If there is nobody else, it is the caller's own session that wrote the task or holds it.
    """
    task = TASKS.one(tx, "WHERE seq = ?", root.seq)
    involved: list[tuple[str | None, str | None]] = []
    if task:
        involved = [
            (task.author_id, task.author_session_id),
            (task.holder_id, task.holder_session_id),
            (task.assignee_id, None),
        ]
    writers = tx.all(
        "SELECT m.from_member_id, m.from_session_id FROM messages m "
        f"WHERE m.thread_id = ? AND {IS_WRITTEN} AND m.from_member_id || '' <> ? "
        "GROUP BY m.from_member_id, m.from_session_id ORDER BY max(m.seq) DESC",
        root.id,
        caller.member_id,
    )
    found: dict[str, str] = {}
    for member_id, session_id in [*involved, *writers]:
        if member_id is None or member_id in found or session_id == sender:
            continue
        address = _address(tx, member_id, session_id)
        if address and (member_id != caller.member_id or address == session_id):
            found[member_id] = address
    own = found.pop(caller.member_id, None)
    if found:
        return list(found.values())
    return [own] if own else []


def _address(tx: Tx, member_id: str, session_id: str | None) -> str | None:
    """The session if it is still there, or else its member. None if no mail can reach them."""
    member = MEMBERS.only(tx, "WHERE id = ?", member_id)
    if not task_mail.can_be_told(tx, member):
        return None
    is_online = SESSIONS.one(tx, "WHERE id = ? AND lease_until > ?", session_id, tx.now)
    if is_online or session_id == terminal_id(member_id):
        return session_id
    return f"@{member.name}"
