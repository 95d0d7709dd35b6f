"""Groups. Nothing is stored for one: its members are the sender and recipients of its mail."""

from operator import attrgetter
from typing import NamedTuple

from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.lookup import Lookup
from brigade_mcp.relay.store.select import Select
from brigade_mcp.wire.errors import InvalidInput


class Participant(NamedTuple):
    """The sender or a recipient of the message `seq`."""

    id: str
    name: str
    name_key: str
    seq: int


# The empty string keeps the planner from starting with all that each member was ever sent.
PARTICIPANTS = Select(
    Participant,
    "members m JOIN (SELECT seq, member_id FROM deliveries "
    "UNION ALL SELECT seq, from_member_id FROM messages) part ON m.id = part.member_id || ''",
    seq="part.seq",
)
MEMBERS_IN: Lookup[int, list[Participant]] = Lookup(
    PARTICIPANTS,
    "WHERE part.seq IN ({seq}) AND m.removed_at IS NULL",
    lambda rows: sorted(set(rows), key=attrgetter("name_key")),
    about=int,
)


def members_in(tx: Tx, seq: int) -> list[Participant]:
    """The sender and the recipients of a message who are still in the team, by name."""
    return MEMBERS_IN.get(tx, seq)


def names_in(tx: Tx, seq: int) -> list[str]:
    return [member.name for member in members_in(tx, seq)]


def check_size(caller: Caller, recipients: int) -> None:
    limit = caller.limits.group_members
    if recipients > limit:
        raise InvalidInput(
            f"That is a group of {recipients} others; the limit is {limit} (group_members). "
            "Post to a channel instead."
        )
