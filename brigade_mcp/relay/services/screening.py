"""Whose words a member has asked not to be shown.

Hold, refuse and mute keep mail out. A teammate also chooses a session's name, repository, branch
and status, and those reach a model in rosters, receipts and errors. So they are hidden as well.
"""

from typing import NamedTuple

from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.tables import MEMBERS, MUTES


class Screen(NamedTuple):
    """One member's controls."""

    member_id: str
    inbound: str
    muted: frozenset[str]

    def hides(self, author_id: str) -> bool:
        if author_id == self.member_id:
            return False
        return self.inbound != "accept" or author_id in self.muted


def screen_of(tx: Tx, member_id: str) -> Screen:
    member = MEMBERS.only(tx, "WHERE id = ?", member_id)
    mutes = MUTES.all(tx, "WHERE member_id = ?", member_id)
    return Screen(member_id, member.inbound, frozenset(mute.muted_id for mute in mutes))


def muted_by(tx: Tx, member_id: str) -> frozenset[str]:
    """The ids of those who have muted this member."""
    return frozenset(mute.member_id for mute in MUTES.all(tx, "WHERE muted_id = ?", member_id))
