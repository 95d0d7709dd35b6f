"""A message's way into an inbox and out of it. The count of what waits in each lane changes only here."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from brigade_mcp.relay.services import ledger
from brigade_mcp.relay.services.context import traffic_topic
from brigade_mcp.relay.store.base import Row, Tx
from brigade_mcp.relay.store.writes import Write
from brigade_mcp.wire.ids import new_id
from brigade_mcp.wire.messages import Mail

COLUMNS = "d.*, m.id, m.kind, m.from_member_id FROM deliveries d JOIN messages m ON m.seq = d.seq"
WAITING = f"SELECT {COLUMNS} WHERE d.stage IS NOT NULL"
MAIL = (
    "SELECT m.id, m.from_session_id, p.name, m.from_name, m.body, m.summary, m.reply_to, m.kind, m.wake, d.status, "
    "m.created_at FROM deliveries d JOIN messages m ON m.seq = d.seq JOIN members p ON p.id = m.from_member_id "
    "WHERE d.stage IS NOT NULL"
)
SPOKEN = ("message", "question")  # the kinds that someone wrote; the rest are Brigade's own signals
_IDS_A_NOTICE = 10


class Message(NamedTuple):
    id: str
    from_session_id: str
    from_member_id: str
    from_name: str
    address: str
    kind: str
    wake: int
    body: bytes
    summary: bytes | None = None
    reply_to: str | None = None
    thread_id: str | None = None
    fingerprint: int = 0
    echo: int = 0


_MESSAGE = Write("insert", "messages", ("seq", "created_at", *Message._fields))
_DELIVERY = Write(
    "insert",
    "deliveries",
    (
        "seq",
        "lane",
        "inbox",
        "member_id",
        "sender",
        "movable",
        "stage",
        "status",
        "reason",
        "created_at",
    ),
)


def store(tx: Tx, message: Message) -> int:
    seq = tx.get(ledger.last_seqs, "messages") + 1
    tx.defer(_MESSAGE, seq, tx.now, *message)
    tx.put(ledger.last_seqs, "messages", seq)
    tx.put(ledger.fingerprints, message.id, message.fingerprint)
    return seq


def enqueue(
    tx: Tx,
    seq: int,
    sender: str,
    inbox: str,
    member_id: str,
    *,
    status: str = "accepted",
    reason: str | None = None,
    movable: bool = False,
    turn: int | None = None,
) -> None:
    ledger.change_lane(tx, inbox, sender, more=1, turn=turn)
    stage = "held" if status == "held" else "ready"
    tx.defer(
        _DELIVERY, seq, inbox, inbox, member_id, sender, int(movable), stage, status, reason, tx.now
    )
    tx.wake(inbox, traffic_topic(member_id))


def as_mail(row: Row) -> Mail:
    (
        message_id,
        from_session_id,
        from_member,
        from_name,
        body,
        summary,
        reply_to,
        kind,
        wake,
        status,
        sent_at,
    ) = row
    return Mail(
        message_id=message_id,
        from_session_id=from_session_id,
        from_member=from_member,
        from_name=from_name,
        body=body.decode(),
        summary=summary and summary.decode(),
        reply_to=reply_to,
        kind=kind,
        wake=bool(wake),
        status=status,
        sent_at=sent_at,
    )


def inboxes_of(member_id: str) -> tuple[str, str, str]:
    """A condition with its values. It goes by inbox so that the index of waiting mail serves it."""
    return (
        "d.inbox IN (SELECT id FROM sessions WHERE member_id = ? UNION ALL SELECT CAST(? AS TEXT))",
        member_id,
        member_id,
    )


def waiting_for_member(tx: Tx, member_id: str) -> list[Row]:
    condition, *values = inboxes_of(member_id)
    return tx.all(f"{WAITING} AND {condition} ORDER BY d.seq", *values)


def mark(
    tx: Tx, rows: Sequence[Row], stage: str | None, status: str, reason: str | None = None
) -> None:
    """Give each delivery a new status. With no stage it is settled, and leaves its inbox for good."""
    for row in rows:
        tx.run(
            "UPDATE deliveries SET stage = ?, status = ?, reason = ?, settled_at = ? WHERE seq = ? AND lane = ?",
            *(stage, status, reason, None if stage else tx.now, row["seq"], row["lane"]),
        )
        tx.wake(traffic_topic(row["member_id"]), traffic_topic(row["from_member_id"]))
        if (
            stage != row["stage"] and status != "delivered"
        ):  # the reader that delivered it needs no telling
            tx.wake(row["inbox"])
    if stage is None:
        for (inbox, sender), count in Counter(
            (row["lane"], row["sender"]) for row in rows if row["stage"]
        ).items():
            tx.run(
                "UPDATE lanes SET waiting = waiting - ? WHERE inbox = ? AND sender = ?",
                count,
                inbox,
                sender,
            )


def give_up(tx: Tx, rows: Sequence[Row], status: str, reason: str) -> None:
    """Settle mail that will never be read, and tell each sender in a note that does not wake them."""
    # Posted mail went to a host that confirms nothing. It was probably read, so it is not reported as lost.
    mark(tx, [row for row in rows if row["status"] == "posted"], None, "posted")
    rows = [row for row in rows if row["status"] != "posted"]
    mark(tx, rows, None, status, reason)
    groups: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        if row["kind"] in SPOKEN:
            groups[row["sender"], row["member_id"]].append(row)
    for (sender, member_id), lost in groups.items():
        name = tx.value("SELECT name FROM members WHERE id = ?", member_id)
        ids = ", ".join(row["id"] for row in lost[:_IDS_A_NOTICE])
        rest = f" and {len(lost) - _IDS_A_NOTICE} more" if len(lost) > _IDS_A_NOTICE else ""
        body = f"Your mail to {name} was not delivered. Status: {status} ({reason}). Messages: {ids}{rest}."
        notice = Message(
            new_id("msg"), "relay", member_id, "relay", sender, "notice", 0, body.encode()
        )
        enqueue(
            tx,
            store(tx, notice._replace(reply_to=lost[0]["id"])),
            "relay",
            sender,
            lost[0]["from_member_id"],
        )
