"""An admin's view of the team's use: counts and reasons, and none of anyone's text."""

from brigade_mcp.relay.services import members, receipts
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.deliveries import BOARD, IS_WRITTEN
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.tables import MEMBERS
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.overview import Activity, ActivityQuery, MemberActivity, StuckMail

# Each member's name by their id, and a number of messages by a member's name.
Names = dict[str, str]
Tally = dict[str, int]

_STUCK_SHOWN = 100

# Posted mail has probably been read. Posts and pins are meant to wait for a turn. Joining the
# team's id to nothing makes SQLite begin with the mail that waits, and not with every member's.
_STUCK = (
    f"WHERE d.stage IS NOT NULL AND d.status <> 'posted' AND {IS_WRITTEN} "
    f"AND d.sender <> '{BOARD}' AND p.team_id || '' = ? AND d.created_at <= ?"
)

# Both counts go through an index by member, which is far quicker than sorting the messages. The
# plus sign keeps SQLite from searching that index once for each member and message. They take a
# team's id, the number of the period's first message twice, and the period's start.
_OF_TEAM = "IN (SELECT id FROM members WHERE team_id = ? AND removed_at IS NULL)"
_IN_PERIOD = (
    "seq >= ? AND +seq IN "
    f"(SELECT m.seq FROM messages m WHERE m.seq >= ? AND m.created_at > ? AND {IS_WRITTEN})"
)
_SENT = (
    "SELECT from_member_id, count(*) FROM messages "
    f"WHERE from_member_id {_OF_TEAM} AND {_IN_PERIOD} GROUP BY from_member_id"
)
_RECEIVED = (
    "SELECT member_id, count(DISTINCT seq) FROM deliveries "
    f"WHERE member_id {_OF_TEAM} AND {_IN_PERIOD} GROUP BY member_id"
)


def activity(tx: Tx, caller: Caller, query: ActivityQuery) -> Activity:
    everyone = MEMBERS.all(tx, "WHERE team_id = ?", caller.team_id)
    names = {member.id: member.name for member in everyone}
    sent, received = _tallies(tx, caller.team_id, names, tx.now - query.since_seconds)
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
    stuck = _oldest_stuck(tx, caller.team_id, names, cutoff)
    all_stuck = tx.number(
        f"SELECT count(*) FROM {receipts.RECEIPTS.source} {_STUCK}", caller.team_id, cutoff
    )
    return Activity(members=rows, stuck=stuck, stuck_left_out=all_stuck - len(stuck))


def _tallies(tx: Tx, team_id: str, names: Names, since: float) -> tuple[Tally, Tally]:
    """How many messages each member has sent since a time, and how many they have received."""
    first = tx.numbers("SELECT seq FROM messages WHERE created_at > ? ORDER BY seq LIMIT 1", since)
    if not first:
        return {}, {}

    def tally(query: str) -> Tally:
        rows = tx.all(query, team_id, first[0], first[0], since)
        return {names[member_id]: count for member_id, count in rows}

    return tally(_SENT), tally(_RECEIVED)


def _oldest_stuck(tx: Tx, team_id: str, names: Names, cutoff: float) -> list[StuckMail]:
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
