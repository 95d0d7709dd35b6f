"""Telling an asker that a question cannot be answered now.

A question is open for an hour, or until one of its recipients has replied.
"""

from brigade_mcp.relay.services import receipts, topics
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.screening import screen_of
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.wire.limits import HOUR
from brigade_mcp.wire.messages import Sent, why_no_answer_soon

_NEWEST = 20
_RECIPIENTS_SHOWN = 20


def updates(tx: Tx, caller: Caller, session_id: str) -> list[Sent]:
    """The session's newest open questions that none of their recipients can answer now."""
    seqs = tx.numbers(
        "SELECT seq FROM messages m "
        "WHERE kind = 'question' AND from_session_id = ? AND created_at > ? AND NOT EXISTS "
        "(SELECT 1 FROM deliveries d WHERE d.seq = m.seq AND d.status = 'answered') "
        # Someone who has yet to be given it may be able to answer.
        "AND m.seq NOT IN (SELECT seq FROM spreads) "
        "ORDER BY created_at DESC LIMIT ?",
        session_id,
        tx.now - HOUR,
        _NEWEST,
    )
    if not seqs:
        return []
    screen = screen_of(tx, caller.member_id)
    found = []
    for copies in receipts.of_messages(tx, sorted(seqs)).values():
        recipients = [receipts.as_recipient(tx, copy, screen, caller.limits) for copy in copies]
        if recipients and why_no_answer_soon(recipients):
            shown = recipients[:_RECIPIENTS_SHOWN]
            found.append(Sent(message_id=copies[0].message_id, recipients=shown))
    return found


def wake_askers(tx: Batch, session_id: str) -> None:
    """Wake the sessions that have an open question to this one."""
    askers = tx.texts(
        "SELECT DISTINCT d.sender FROM messages m CROSS JOIN deliveries d "
        "WHERE m.kind = 'question' AND m.created_at > ? "
        "AND d.seq = m.seq AND d.inbox = ? AND d.status <> 'answered'",
        tx.now - HOUR,
        session_id,
    )
    tx.wake(*map(topics.questions, askers))
