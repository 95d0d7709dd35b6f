"""Which sessions are online."""

from brigade_mcp.relay.services.directory import TERMINAL
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.views import PARTIES, Party

# The sessions that the relay may pick as a recipient. Nobody would see what a terminal or a
# script's single run was given.
CHOOSABLE = f"s.delivery <> '{TERMINAL}' AND s.one_shot = 0"


def state(tx: Tx, lease_until: float | None, busy: int | None) -> str:
    if lease_until is None or lease_until <= tx.now:
        return "offline"
    return "busy" if busy else "idle"


def in_team(tx: Tx, team_id: str) -> list[Party]:
    """The team's online sessions that may be picked, the most recently active first."""
    return _online(tx, "s.team_id", team_id)


def of_member(tx: Tx, member_id: str) -> list[Party]:
    """The member's online sessions that may be picked, the most recently active first."""
    return _online(tx, "s.member_id", member_id)


def _online(tx: Tx, column: str, value: str) -> list[Party]:
    return PARTIES.all(
        tx,
        f"WHERE {column} = ? AND s.lease_until > ? AND {CHOOSABLE} ORDER BY s.active_at DESC",
        value,
        tx.now,
    )
