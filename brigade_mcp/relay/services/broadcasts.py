"""Mail to @all in a large team.

Each copy is judged as in `sending.py`, and `tests/relay/test_spreading.py` holds the two to the
same results. The difference is in the lanes: an ordinary send loads every lane into its inboxes,
which here would be one row for each recipient and each earlier sender.
"""

import asyncio
from collections.abc import Mapping, Sequence
from functools import partial

from brigade_mcp.relay.services import (
    deliveries,
    files,
    guards,
    loops,
    online,
    receipts,
    screening,
)
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.deliveries import WRITTEN
from brigade_mcp.relay.services.loops import Turn
from brigade_mcp.relay.services.outgoing import Outgoing
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.interface import Store
from brigade_mcp.relay.store.tables import LANES, MESSAGES, LaneRow, MessageRow
from brigade_mcp.relay.store.views import PARTIES
from brigade_mcp.relay.store.writes import BulkWrite
from brigade_mcp.wire import reasons
from brigade_mcp.wire.errors import LoopDetected, RateLimited
from brigade_mcp.wire.ids import terminal_id
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.messages import Recipient, Sent

_RECEIPTS_A_READ = 100
# The loop guard looks for a ring among this many of the sessions that last wrote to the sender.
_CAUSES = 20

_COUNTS = "(waiting > 0 OR turn > 0)"
_LANES = BulkWrite("upsert", "lanes", LaneRow._fields[:-2], key=("inbox", "sender"))


def inboxes(tx: Tx, outgoing: Outgoing) -> list[str]:
    """The sessions that @all means. They are sorted, so that a part's rows are near each other."""
    for_person = outgoing.request.for_person
    people = "AND s.member_id IN (SELECT id FROM members WHERE team_id = ? AND role <> 'bot')"
    team_id = outgoing.caller.team_id
    found = tx.texts(
        f"SELECT {'s.member_id' if for_person else 's.id'} FROM sessions s "
        f"WHERE s.team_id = ? AND s.lease_until > ? AND {online.CHOOSABLE} AND s.id <> ? "
        f"{people if for_person else ''}",
        team_id,
        tx.now,
        outgoing.sender,
        *([team_id] if for_person else []),
    )
    return sorted(map(terminal_id, set(found)) if for_person else found)


class _Lanes:
    """The lanes between a message's sender and some of its recipients, and how full each is."""

    def __init__(self, tx: Batch, message: MessageRow, inboxes: Sequence[str]) -> None:
        sender = message.from_session_id
        self.now = tx.now
        self._sender = sender
        outward = LANES.among(tx, f"WHERE {_COUNTS} AND sender = ? AND inbox IN", inboxes, sender)
        self.outward = {lane.inbox: lane for lane in outward}
        inward = LANES.among(tx, f"WHERE {_COUNTS} AND inbox = ? AND sender IN", inboxes, sender)
        if outward:
            # An answer to this very message is not its cause.
            inward += LANES.all(
                tx,
                "WHERE inbox = ? AND turn > 0 AND last_seq < ? ORDER BY last_seq DESC LIMIT ?",
                sender,
                message.seq,
                _CAUSES,
            )
        self._inward = {lane.sender: lane for lane in inward}
        backlogs = tx.all(
            f"SELECT inbox, sum(waiting) FROM lanes WHERE inbox IN ({marks(inboxes)}) "
            "GROUP BY inbox",
            *inboxes,
        )
        self._backlogs: dict[str, int] = dict(backlogs)

    def lanes(self, inbox: str) -> Mapping[str, LaneRow]:
        if inbox == self._sender:
            return self._inward
        lane = self.outward.get(inbox)
        return {self._sender: lane} if lane else {}

    def has_room(self, limits: Limits, inbox: str) -> bool:
        lane = self.outward.get(inbox)
        if lane and lane.waiting >= limits.backlog_per_sender:
            return False
        return self._backlogs.get(inbox, 0) < limits.backlog_per_recipient


def give(
    tx: Batch, limits: Limits, message: MessageRow, inboxes: Sequence[str], *, prompted: bool
) -> None:
    """Give a copy to each of these sessions, unless its member has left the team."""
    sender = message.from_session_id
    is_written = message.kind in WRITTEN
    parties = PARTIES.among(tx, "WHERE s.id IN", inboxes)
    muted_by = screening.muted_by(tx, message.from_member_id)
    if prompted:
        loops.forget_replies_from(tx, sender, inboxes)
    lanes = _Lanes(tx, message, inboxes)
    changed_lanes = []
    for party in parties:
        give_copy = partial(deliveries.enqueue, tx, inbox=party.id, member_id=party.member_id)
        refusal = guards.refusal(tx, party, muted_by, is_written=is_written)
        if refusal:
            give_copy(message, status="refused", reason=refusal)
            continue
        # A script may notify its own terminal, whose lanes are not among those that were read.
        is_usual = lanes.has_room(limits, party.id) and party.id != sender
        turn: Turn | None = loops.FIRST_TURN if prompted else None
        try:
            if is_written and not prompted and party.id != sender:
                turn = loops.next_turn(lanes, limits, sender, party.id, "")
            if not is_usual:
                guards.check_backlog(tx, limits, sender, party.id)
        except (LoopDetected, RateLimited) as error:
            give_copy(message, status="refused", reason=str(error))
            continue
        is_held = is_written and party.inbound == "hold"
        give_copy(
            message,
            status="held" if is_held else "accepted",
            reason=reasons.HELD if is_held else None,
            turn=turn,
            count_in_lane=not is_usual,
        )
        if is_usual:
            before = lanes.outward.get(party.id)
            changed_lanes.append(deliveries.lane_after(before, party.id, message, turn, tx.now))
    if changed_lanes:
        tx.write_rows(_LANES, changed_lanes)


async def receipt(store: Store, caller: Caller, seq: int) -> Sent:
    """The receipt, which names every recipient. It too is read a part at a time."""
    sent = await store.read(partial(_without_recipients, caller=caller, seq=seq))
    after: str | None = ""
    while after is not None:
        # A read on SQLite does not suspend, so it would give other requests no turn.
        await asyncio.sleep(0)
        some, after = await store.read(partial(_recipients, caller=caller, seq=seq, after=after))
        sent.recipients += some
    sent.recipients.sort(key=lambda recipient: recipient.member.casefold())
    return sent


def _without_recipients(tx: Tx, caller: Caller, seq: int) -> Sent:
    message = MESSAGES.only(tx, "WHERE seq = ?", seq)
    not_reached = tx.texts(
        "SELECT name FROM members m WHERE team_id = ? AND removed_at IS NULL AND role <> 'bot' "
        "AND id <> ? AND created_at <= ? "
        "AND NOT EXISTS (SELECT 1 FROM deliveries d WHERE d.member_id = m.id AND d.seq = ?) "
        "ORDER BY name_key",
        caller.team_id,
        caller.member_id,
        message.created_at,
        seq,
    )
    attached = files.of_messages(tx, [seq]).get(seq, [])
    return Sent(message_id=message.id, recipients=[], files=attached, not_reached=not_reached)


def _recipients(tx: Tx, caller: Caller, seq: int, after: str) -> tuple[list[Recipient], str | None]:
    """The recipients whose inboxes sort after `after`, and where to go on if there may be more."""
    screen = screening.screen_of(tx, caller.member_id)
    # Mail to @all never moves, so a copy's lane is its inbox.
    copies = receipts.RECEIPTS.all(
        tx, "WHERE d.seq = ? AND d.lane > ? ORDER BY d.lane LIMIT ?", seq, after, _RECEIPTS_A_READ
    )
    recipients = [receipts.as_recipient(tx, copy, screen, caller.limits) for copy in copies]
    return recipients, copies[-1].inbox if len(copies) == _RECEIPTS_A_READ else None
