"""The record of administration. It holds names and ids, never a secret or a message."""

from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.wire.admin import Audit, AuditEntry, AuditQuery

OPERATOR = "(operator)"  # no member can have this name


def record(tx: Tx, team_id: str, actor: str, action: str, subject: str) -> None:
    tx.insert("audit", team_id=team_id, at=tx.now, actor=actor, action=action, subject=subject)


def entries(tx: Tx, caller: Caller, query: AuditQuery) -> Audit:
    rows = tx.all(
        "SELECT at, actor, action, subject FROM audit WHERE team_id = ? ORDER BY seq DESC LIMIT ?",
        caller.team_id,
        query.limit,
    )
    return Audit(
        entries=[
            AuditEntry(at=row[0], actor=row[1], action=row[2], subject=row[3]) for row in rows[::-1]
        ]
    )
