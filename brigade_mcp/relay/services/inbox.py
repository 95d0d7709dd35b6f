"""Reading an inbox, and acknowledging what is in it."""

from collections.abc import Sequence

from brigade_mcp.relay.services import deliveries, sessions
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.wire.ids import normal_id, terminal_id
from brigade_mcp.wire.messages import Ack, Changed, Inbox, Mail
from brigade_mcp.wire.sessions import AsSession

_REASONS = {
    "held": "the recipient's Claude Code did not take it; it is still in their inbox",
    "posted": "given to the recipient's Claude Code, which has not confirmed it",
}


def inboxes(caller: Caller, session_id: str) -> tuple[str, ...]:
    """At a terminal the person also sees the mail that waits for their next session."""
    return (
        (session_id, caller.member_id)
        if session_id == terminal_id(caller.member_id)
        else (session_id,)
    )


def waiting(tx: Tx, boxes: Sequence[str]) -> dict[str, int]:
    """The unacknowledged set: each message's id and number, oldest first."""
    rows = tx.all(
        "SELECT m.id, d.seq FROM deliveries d JOIN messages m ON m.seq = d.seq "
        f"WHERE d.stage IS NOT NULL AND d.stage = 'ready' AND d.inbox IN ({marks(boxes)}) ORDER BY d.seq",
        *boxes,
    )
    return {row[0]: row[1] for row in rows}


def fetch(tx: Tx, boxes: Sequence[str], seqs: Sequence[int] | None = None) -> list[Mail]:
    only = "" if seqs is None else f"AND d.seq IN ({marks(seqs)})"
    rows = tx.all(
        f"{deliveries.MAIL} AND d.stage = 'ready' AND d.inbox IN ({marks(boxes)}) {only} ORDER BY d.seq",
        *boxes,
        *(seqs or ()),
    )
    return [deliveries.as_mail(row) for row in rows]


def read(tx: Tx, caller: Caller, request: AsSession) -> Inbox:
    sessions.own(tx, caller, request)
    return Inbox(messages=fetch(tx, inboxes(caller, request.session_id)))


def acknowledge(tx: Tx, caller: Caller, request: Ack) -> Changed:
    sessions.own(tx, caller, request)
    boxes, ids = inboxes(caller, request.session_id), [*map(normal_id, request.message_ids), ""]
    rows = tx.all(
        f"SELECT {deliveries.COLUMNS} WHERE d.seq IN (SELECT seq FROM messages WHERE id IN ({marks(ids)}))",
        *ids,
    )
    rows = [
        row
        for row in rows
        if row["inbox"] in boxes and row["status"] not in ("delivered", "answered")
    ]
    if request.status == "delivered":
        # Even if it was held or expired a moment ago: the model has it, and the record should say so.
        deliveries.mark(tx, rows, None, "delivered")
    else:
        rows = [row for row in rows if row["stage"] == "ready"]
        deliveries.mark(tx, rows, "ready", request.status, _REASONS[request.status])
    return Changed(count=len(rows))


def page(tx: Tx, boxes: Sequence[str], seqs: Sequence[int], max_bytes: int) -> list[Mail]:
    """The oldest of these messages that fit in `max_bytes`: at least one, and at most 100."""
    mail = fetch(tx, boxes, seqs[:100]) if seqs else []
    while len(mail) > 1 and sum(len(each.body) for each in mail) > max_bytes:
        mail.pop()
    return mail
