"""What a member's status line shows."""

from brigade_mcp import __version__
from brigade_mcp.relay.services import deliveries
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.wire.overview import Overview


class Headcounts:
    """How many people are online in each team."""

    def get(self, tx: Tx, team_id: str) -> int:
        count: int = tx.value(
            "SELECT count(DISTINCT member_id) FROM sessions WHERE team_id = ? AND lease_until > ?",
            team_id,
            tx.now,
        )
        return count


def overview(tx: Tx, caller: Caller, headcounts: Headcounts) -> Overview:
    waiting = deliveries.waiting_for_member(tx, caller.member_id)
    return Overview(
        team=tx.value("SELECT name FROM teams WHERE id = ?", caller.team_id),
        relay_version=__version__,
        online=headcounts.get(tx, caller.team_id),
        held=len({row["id"] for row in waiting if row["stage"] == "held"}),
        for_person=0,
    )
