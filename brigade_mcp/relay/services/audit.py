"""The record of administration. It holds names and ids, never a secret or a message."""

from brigade_mcp.relay.services import topics
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import AUDIT, AuditRow
from brigade_mcp.wire.admin import Audit, AuditEntry, AuditQuery

# No member can have this name.
OPERATOR = "(operator)"


def record(tx: Batch, caller: Caller, action: str, subject: str) -> None:
    record_as(tx, team_id=caller.team_id, actor=caller.member, action=action, subject=subject)


def record_as(tx: Batch, *, team_id: str, actor: str, action: str, subject: str) -> None:
    """Record the act of someone who has no token: the operator, or a person who is joining."""
    row = AuditRow(team_id=team_id, at=tx.now, actor=actor, action=action, subject=subject)
    AUDIT.insert(tx, row)
    # The web app's lists of members, invites and tokens follow this topic.
    tx.wake(topics.roster(team_id))


def entries(tx: Tx, caller: Caller, query: AuditQuery) -> Audit:
    rows = AUDIT.all(tx, "WHERE team_id = ? ORDER BY seq DESC LIMIT ?", caller.team_id, query.limit)
    return Audit(
        entries=[
            AuditEntry(at=row.at, actor=row.actor, action=row.action, subject=row.subject)
            for row in reversed(rows)
        ]
    )
