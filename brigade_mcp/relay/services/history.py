"""What was sent and what became of it. A member sees only what they sent or were sent."""

from collections import defaultdict

from brigade_mcp.relay.services import sessions
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.directory import member_named
from brigade_mcp.relay.store.base import Row, Tx, marks
from brigade_mcp.wire.errors import NotFound
from brigade_mcp.wire.ids import normal_id
from brigade_mcp.wire.messages import History, HistoryQuery, Recipient, Record

_PROGRESS = ["refused", "expired", "held", "accepted", "posted", "delivered", "answered"]
_HANDED_OVER = {"posted", "delivered", "answered"}
_SPOKEN = "m.kind IN ('message', 'question')"
_RECEIVED_BY = "EXISTS (SELECT 1 FROM deliveries d WHERE d.seq = m.seq AND d.member_id = ?)"
_RECIPIENTS = (
    "SELECT d.seq, d.inbox, d.member_id, d.status, d.reason, p.name AS member, s.name, s.busy, s.lease_until "
    "FROM deliveries d JOIN members p ON p.id = d.member_id LEFT JOIN sessions s ON s.id = d.inbox WHERE d.seq"
)


def readable(tx: Tx, caller: Caller, message_id: str) -> Row:
    row = tx.one(
        "SELECT seq, id, kind, thread_id, from_session_id, address FROM messages m "
        f"WHERE id = ? AND (from_member_id = ? OR {_RECEIVED_BY})",
        *(normal_id(message_id), caller.member_id, caller.member_id),
    )
    if row is None:
        raise NotFound(
            "You have sent or received no message with that id, or it is past the relay's retention."
        )
    return row


def _recipient(tx: Tx, row: Row) -> Recipient:
    return Recipient(
        session_id=None if row["inbox"] == row["member_id"] else row["inbox"],
        state=sessions.state(tx, row),
        **{name: row[name] for name in ("member", "name", "status", "reason")},
    )


def recipients_of(tx: Tx, message_id: str) -> list[Recipient]:
    return [
        _recipient(tx, row)
        for row in tx.all(f"{_RECIPIENTS} = (SELECT seq FROM messages WHERE id = ?)", message_id)
    ]


def _latest(tx: Tx, caller: Caller, query: HistoryQuery) -> list[int]:
    """Sent and received mail are read apart, each from the end of its own index, so the cost follows the limit."""
    me, count = caller.member_id, query.limit + 1
    if query.message_id:
        asked = readable(tx, caller, query.message_id)
        thread = asked["thread_id"] or asked["id"]
        rows = tx.all(
            f"SELECT seq FROM messages m WHERE (id = ? OR thread_id = ?) AND (m.from_member_id = ? OR {_RECEIVED_BY}) "
            "ORDER BY seq DESC LIMIT ?",
            *(thread, thread, me, me, count),
        )
    else:
        peer = [member_named(tx, caller.team_id, query.member)["id"]] if query.member else []
        rows = tx.all(
            f"SELECT seq FROM messages m WHERE from_member_id = ? AND {_SPOKEN} "
            f"{f'AND {_RECEIVED_BY}' if peer else ''} ORDER BY seq DESC LIMIT ?",
            *(me, *peer, count),
        ) + tx.all(
            f"SELECT DISTINCT d.seq FROM deliveries d CROSS JOIN messages m WHERE m.seq = d.seq AND d.member_id = ? "
            f"AND {_SPOKEN} {'AND m.from_member_id = ?' if peer else ''} ORDER BY d.seq DESC LIMIT ?",
            *(me, *peer, count),
        )
    return sorted({row[0] for row in rows})[-count:]


def history(tx: Tx, caller: Caller, query: HistoryQuery) -> History:
    found = _latest(tx, caller, query)
    seqs = found[-query.limit :] or [0]
    copies: defaultdict[int, list[Row]] = defaultdict(list)
    for row in tx.all(f"{_RECIPIENTS} IN ({marks(seqs)})", *seqs):
        copies[row["seq"]].append(row)

    def record(row: Row) -> Record:
        mine = row["from_member_id"] == caller.member_id
        shown = [
            copy for copy in copies[row["seq"]] if mine or copy["member_id"] == caller.member_id
        ]
        statuses = {copy["status"] for copy in shown}
        # History must not be a way round `brigade inbound hold`, nor a second way in for mail still to be delivered.
        open_to_read = mine or query.unread_bodies or statuses & _HANDED_OVER
        return Record(
            message_id=row["id"],
            thread_id=row["thread_id"] or row["id"],
            from_session_id=row["from_session_id"],
            from_member=row["member"],
            to=row["address"],
            body=row["body"].decode() if open_to_read else None,
            summary=row["summary"].decode() if open_to_read and row["summary"] else None,
            reply_to=row["reply_to"],
            kind=row["kind"],
            sent_at=row["created_at"],
            status=min(statuses, key=_PROGRESS.index, default="expired"),
            recipients=[_recipient(tx, copy) for copy in shown],
        )

    rows = tx.all(
        "SELECT m.*, p.name AS member FROM messages m JOIN members p ON p.id = m.from_member_id "
        f"WHERE m.seq IN ({marks(seqs)}) ORDER BY m.seq",
        *seqs,
    )
    return History(messages=[record(row) for row in rows], more=len(found) > query.limit)
