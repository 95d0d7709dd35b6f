"""Whose words a member has asked not to be shown.

Hold, refuse and mute keep mail out. A teammate also chooses a session's name, repository, branch
and status, and those reach a model in rosters, receipts and errors. So they are hidden as well.
"""

from typing import NamedTuple

from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.lookup import Lookup
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.tables import MEMBERS, MUTES
from brigade_mcp.relay.store.views import Credential

_NOBODY: frozenset[str] = frozenset()


class Screen(NamedTuple):
    """One member's controls."""

    member_id: str
    inbound: str
    muted: frozenset[str]

    def hides(self, author_id: str) -> bool:
        if author_id == self.member_id:
            return False
        return self.inbound != "accept" or author_id in self.muted


class TeamMute(NamedTuple):
    """One member's mute of another, with their team."""

    member_id: str
    muted_id: str
    team_id: str


TEAM_MUTES = Select(TeamMute, "mutes u JOIN members m ON m.id = u.member_id", team_id="m.team_id")

# A team has few mutes, so all the sends of a batch share one read of them.
_MUTES_IN_TEAM: Lookup[str, list[TeamMute]] = Lookup(
    TEAM_MUTES, "WHERE m.team_id IN ({team_id})", list
)


def of_sender(tx: Tx, team_id: str, sender: Credential) -> tuple[Screen, frozenset[str]]:
    """What `screen_of` and `muted_by` give for the member who sends."""
    member_id = sender.member_id
    if not sender.mutes:
        return Screen(member_id, sender.inbound, _NOBODY), _NOBODY
    mutes = _MUTES_IN_TEAM.get(tx, team_id)
    muted = frozenset(mute.muted_id for mute in mutes if mute.member_id == member_id)
    muters = frozenset(mute.member_id for mute in mutes if mute.muted_id == member_id)
    return Screen(member_id, sender.inbound, muted), muters


def screen_of(tx: Tx, member_id: str) -> Screen:
    member = MEMBERS.only(tx, "WHERE id = ?", member_id)
    mutes = MUTES.all(tx, "WHERE member_id = ?", member_id)
    return Screen(member_id, member.inbound, frozenset(mute.muted_id for mute in mutes))


def muted_by(tx: Tx, member_id: str) -> frozenset[str]:
    """The ids of those who have muted this member."""
    return frozenset(mute.member_id for mute in MUTES.all(tx, "WHERE muted_id = ?", member_id))
