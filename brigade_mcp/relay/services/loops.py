"""The guard against sessions that answer each other for ever: in pairs, rings and groups.

It goes by who sent to whom, whatever the messages say or reply to. A count ends at a prompt, or
after a long pause, since some clients cannot report prompts. All that it knows is in the lanes:

- `turn` counts the changes of direction between two sessions. Zero means that the lane is at rest.
- `trail` is the chain of sends that led to the lane's last message, oldest first. Each is written
  as its session's id, a colon, its message's number and a space.
- `ring_turns` counts the messages of each chain that came back, by this lane, to where it started.
- `circle` names the sessions of that ring or of the group. A prompt in any of them resets the lane.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from brigade_mcp.relay.store.base import marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import LaneRow
from brigade_mcp.wire.errors import LoopDetected
from brigade_mcp.wire.limits import Limits

# A longer one would no longer fit in its row's page in SQLite, which slows each send in a chain.
_LONGEST_TRAIL = 20


class Turn(NamedTuple):
    """What a message leaves in its lane."""

    number: int
    trail: str = ""
    circle: str = ""
    ring_turns: int = 0


FIRST_TURN = Turn(1)


class LaneReader(Protocol):
    """All that the guard needs of a batch to place a message."""

    now: float

    def lanes(self, inbox: str) -> Mapping[str, LaneRow]: ...


def next_turn(tx: LaneReader, limits: Limits, sender: str, inbox: str, group: str) -> Turn:
    """The place of an automatic message in its exchange. `group` is its group's circle, if any."""
    outward = tx.lanes(inbox).get(sender)
    inward_lanes = tx.lanes(sender)
    inward = inward_lanes.get(inbox)
    pause = limits.loop_pause_seconds
    number = 1
    if inward and abs(tx.now - inward.turn_at) < pause:
        number = inward.turn + 1
    if not (outward and outward.turn and abs(tx.now - outward.turn_at) < pause):
        outward = None
    elif outward.turn > number:
        number = outward.turn
    if number - 1 > limits.automatic_replies:
        raise _stop("These two sessions have traded", limits)

    # A first message starts no trail, so work that goes to one new session after another is free.
    if outward is None:
        return Turn(number, circle=group)
    turn = Turn(number, "", group or outward.circle, outward.ring_turns)
    cause = _cause(tx, outward, pause) if inward_lanes else None
    if cause:
        turn = _follow(turn, cause, outward, group)
        if turn.ring_turns > limits.automatic_replies:
            raise _stop("A ring or group of sessions has passed round", limits)
    return turn


def _cause(tx: LaneReader, outward: LaneRow, pause: int) -> LaneRow | None:
    """Of the third sessions that wrote since this lane's last message, the likeliest in a ring."""
    fresh = [
        lane
        for lane in tx.lanes(outward.sender).values()
        if lane.last_seq > outward.last_seq
        and lane.turn
        and lane.sender != outward.inbox
        and abs(tx.now - lane.turn_at) < pause
    ]
    if len(fresh) < 2:
        return fresh[0] if fresh else None
    return max(
        fresh, key=lambda lane: (outward.inbox in lane.trail, lane.trail.count(" "), lane.last_seq)
    )


def _follow(turn: Turn, cause: LaneRow, outward: LaneRow, group: str) -> Turn:
    """Extend the cause's trail, and count a lap if it started at this message's recipient.

    The trail stays one string, as taking a long one apart would slow each send in a chain.
    """
    trail = f"{cause.trail}{cause.sender}:{cause.last_seq} "
    _, was_visited, onward = trail.partition(f"{outward.inbox}:")
    if was_visited:
        first_seq, _, trail = onward.partition(" ")
        # Jobs that were handed out together come back one by one, and make only one lap.
        if int(first_seq) > outward.last_seq:
            between = [hop.partition(":")[0] for hop in trail.split()]
            ring = [outward.inbox, *between, outward.sender]
            turn = turn._replace(
                circle=group or " ".join(ring), ring_turns=turn.ring_turns + len(ring)
            )
    elif trail.count(" ") > _LONGEST_TRAIL:
        _, _, trail = trail.partition(" ")
    return Turn(turn.number, trail, turn.circle, turn.ring_turns)


def _stop(who: str, limits: Limits) -> LoopDetected:
    return LoopDetected(
        f"{who} {limits.automatic_replies} replies with no human prompt (automatic_replies), "
        "so this one was not sent. Stop, and tell the user: any prompt resets the count, "
        f"as does a pause of {limits.loop_pause_seconds} s."
    )


def forget_turns(tx: Batch, session_id: str) -> None:
    """A person has taken part in this session, and so in all of its exchanges."""
    for side in ("inbox", "sender"):
        tx.run(f"UPDATE lanes SET turn = 0 WHERE {side} = ? AND turn > 0", session_id)
    _forget_circles(tx, session_id)


def forget_replies(tx: Batch, sender: str, inboxes: list[str]) -> None:
    """A person has written to these inboxes, so what came back from them no longer counts."""
    inward_lanes = tx.lanes(sender)
    in_circle = any(lane.turn and lane.circle for lane in inward_lanes.values())
    for inbox in inboxes:
        inward = inward_lanes.get(inbox)
        if inward and inward.turn:
            tx.set_lane(inward._replace(turn=0))
    if in_circle:
        _forget_circles(tx, sender)


def forget_replies_from(tx: Batch, sender: str, inboxes: Sequence[str]) -> None:
    """The same for one part of a large send, whose start has dealt with the circles."""
    tx.run(
        f"UPDATE lanes SET turn = 0 WHERE inbox = ? AND turn > 0 AND sender IN ({marks(inboxes)})",
        sender,
        *inboxes,
    )


def _forget_circles(tx: Batch, session_id: str) -> None:
    tx.run(
        "UPDATE lanes SET turn = 0, circle = '' WHERE circle <> '' AND circle LIKE ?",
        f"%{session_id}%",
    )
