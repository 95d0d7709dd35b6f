"""The record of whom a large send has yet to reach.

Thousands of copies in one transaction would keep every other request waiting. So a large send
stores its message together with its recipients, in parts. `spreading.py` then gives out each part
in a transaction of its own, which also deletes it. Whenever the relay stops, a recipient therefore
has a copy or is still listed, and never both.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from brigade_mcp.relay.services import traits
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.tables import MessageRow
from brigade_mcp.relay.store.writes import BulkWrite
from brigade_mcp.wire.errors import Unavailable

# The most copies that one transaction gives out.
PART_SIZE = 32
_SMALL_PART_SIZE = 16


class Part(NamedTuple):
    """Some of a message's recipients: the ids of sessions, or for a post those of members."""

    team_id: str
    seq: int
    part: int
    member_id: str
    prompted: int
    recipients: str


PARTS = Select(Part, "spreads r")
_NEW_PARTS = BulkWrite("insert", "spreads", Part._fields)


class Spreading(NamedTuple):
    """What a large send returns in place of a receipt: the number of the message it has stored."""

    seq: int


class StillSpreading(Unavailable):
    """A send must wait, as it could overtake an earlier one of the same member."""

    def __init__(self) -> None:
        super().__init__("An earlier message is still going out. Try again.", retry_after=1)


def is_large(recipients: Sequence[str]) -> bool:
    return len(recipients) > PART_SIZE


def plan(
    tx: Batch, team_id: str, message: MessageRow, recipients: Sequence[str], *, prompted: bool
) -> Spreading:
    """Record that each of these recipients is owed a copy."""
    size = _part_size(tx, message)
    parts = [
        Part(
            team_id=team_id,
            seq=message.seq,
            part=number,
            member_id=message.from_member_id,
            prompted=int(prompted),
            recipients=" ".join(recipients[start : start + size]),
        )
        for number, start in enumerate(range(0, len(recipients), size))
    ]
    tx.write_rows(_NEW_PARTS, parts)
    return Spreading(message.seq)


def _part_size(tx: Batch, message: MessageRow) -> int:
    """Small parts take longer in all, so they are only for where others would wait the most.

    That is where all teams share one writer, and for a post, whose copies also withdraw old ones.
    """
    if tx.is_only_writer or message.traits & traits.POST:
        return min(PART_SIZE, _SMALL_PART_SIZE)
    return PART_SIZE


def oldest(tx: Tx, team_id: str) -> Part | None:
    return PARTS.one(tx, "WHERE team_id = ? ORDER BY seq, part LIMIT 1", team_id)


def forget(tx: Batch, part: Part) -> None:
    tx.run(
        "DELETE FROM spreads WHERE team_id = ? AND seq = ? AND part = ?",
        part.team_id,
        part.seq,
        part.part,
    )


def copies_owed(tx: Tx, member_id: str) -> Counter[int]:
    """How many recipients each of a member's messages has yet to reach, by its number."""
    owed: Counter[int] = Counter()
    for part in PARTS.all(tx, "WHERE member_id = ?", member_id):
        owed[part.seq] += len(part.recipients.split())
    return owed
