"""An admin's view of the team's use: counts and reasons, and none of anyone's text."""

from typing import NamedTuple

from brigade_mcp.relay.services import members, receipts
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.deliveries import BOARD, IS_WRITTEN
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.tables import MEMBERS
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.overview import Activity, ActivityQuery, MemberActivity, StuckMail

_STUCK_SHOWN = 100

# Posted mail has probably been read. Posts and pins are meant to wait for a turn.
_STUCK = (
    f"WHERE d.stage IS NOT NULL AND d.status <> 'posted' AND {IS_WRITTEN} "
    f"AND d.sender <> '{BOARD}' AND p.team_id = ? AND d.created_at <= ?"
)


class Tally(NamedTuple):
    """How many messages one member has sent or received."""

    member: str
    messages: int


SENT = Select(
    Tally,
    "members p JOIN messages m ON m.from_member_id = p.id",
    member="p.name",
    messages="count(*)",
)
RECEIVED = Select(
    Tally,
    "members p JOIN deliveries d ON d.member_id = p.id JOIN messages m ON m.seq = d.seq",
    member="p.name",
    messages="count(DISTINCT d.seq)",
)


def activity(tx: Tx, caller: Caller, query: ActivityQuery) -> Activity:
    since = tx.now - query.since_seconds
    sent = _tally(tx, SENT, caller.team_id, since)
    received = _tally(tx, RECEIVED, caller.team_id, since)
    rows = [
        MemberActivity(
            member=info.member,
            sessions_online=info.sessions_online,
            last_used_at=info.last_used_at,
            sent=sent.get(info.member, 0),
            received=received.get(info.member, 0),
        )
        for info in members.list_members(tx, caller, Empty()).members
    ]
    cutoff = tx.now - caller.limits.stuck_seconds
    stuck = _oldest_stuck(tx, caller.team_id, cutoff)
    all_stuck = tx.number(
        f"SELECT count(*) FROM {receipts.RECEIPTS.source} {_STUCK}", caller.team_id, cutoff
    )
    return Activity(members=rows, stuck=stuck, stuck_left_out=all_stuck - len(stuck))


def _tally(tx: Tx, select: Select[Tally], team_id: str, since: float) -> dict[str, int]:
    tallies = select.all(
        tx,
        f"WHERE p.team_id = ? AND p.removed_at IS NULL AND {IS_WRITTEN} AND m.created_at > ? "
        "GROUP BY p.name",
        team_id,
        since,
    )
    return {tally.member: tally.messages for tally in tallies}


def _oldest_stuck(tx: Tx, team_id: str, cutoff: float) -> list[StuckMail]:
    names = {member.id: member.name for member in MEMBERS.all(tx, "WHERE team_id = ?", team_id)}
    oldest = receipts.RECEIPTS.all(
        tx, f"{_STUCK} ORDER BY d.created_at LIMIT ?", team_id, cutoff, _STUCK_SHOWN
    )
    stuck = []
    for receipt in oldest:
        held_because = receipt.reason if receipt.status == "held" else None
        mail = StuckMail(
            message_id=receipt.message_id,
            from_member=names[receipt.from_member_id],
            to_member=receipt.member,
            sent_at=receipt.created_at,
            status=receipt.status,
            reason=held_because or receipts.why_waiting(tx, receipt),
        )
        stuck.append(mail)
    return stuck
