"""Telling an asker that a question cannot be answered now."""

from brigade_mcp.relay.services import history
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.wire.messages import Sent, why_no_answer_soon


def updates(tx: Tx, caller: Caller, session_id: str) -> list[Sent]:
    rows = tx.all(
        "SELECT id FROM messages WHERE from_member_id = ? AND from_session_id = ? "
        "AND kind = 'question' ORDER BY seq DESC LIMIT 20",
        caller.member_id,
        session_id,
    )
    sent = [Sent(message_id=row[0], recipients=history.recipients_of(tx, row[0])) for row in rows]
    return [each for each in sent if why_no_answer_soon(each.recipients)]
