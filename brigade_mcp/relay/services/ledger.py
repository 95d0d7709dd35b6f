"""What a send checks and counts, read for a whole batch of sends at once and written back with `defer`."""

from dataclasses import dataclass
from typing import NamedTuple

from brigade_mcp.relay.store.base import Row, Tx
from brigade_mcp.relay.store.writes import Write

MINUTE = 60
_SESSION_WINDOW = Write("update", "sessions", ("window_at", "window_sends", "active_at"), ("id",))
_MEMBER_WINDOW = Write("update", "members", ("window_at", "window_sends"), ("id",))
_LANE = Write("upsert", "lanes", ("waiting", "turn"), ("inbox", "sender"))


@dataclass(slots=True)
class Window:
    """The sends of one minute, which starts at the first of them."""

    opened_at: float
    sends: int

    def count(self, now: float) -> tuple[float, int]:
        if now >= self.opened_at + MINUTE:
            self.opened_at, self.sends = now, 0
        self.sends += 1
        return self.opened_at, self.sends


class Party(NamedTuple):
    row: Row
    window: Window


class Sender(NamedTuple):
    window: Window
    muted_by: set[str]


class Lane(NamedTuple):
    """From one sender to one inbox."""

    waiting: int = 0
    turn: int = 0


NO_LANE = Lane()


def parties(tx: Tx, session_ids: list[str]) -> dict[str, Party | None]:
    """Sessions, as senders or as recipients."""
    rows = tx.among(
        "SELECT s.id, s.window_at, s.window_sends, s.team_id, s.member_id, m.name AS member, m.inbound, s.name, "
        "s.busy, s.lease_until FROM sessions s JOIN members m ON m.id = s.member_id "
        "WHERE m.removed_at IS NULL AND s.id IN",
        session_ids,
    )
    return dict.fromkeys(session_ids) | {row[0]: Party(row, Window(row[1], row[2])) for row in rows}


def senders(tx: Tx, member_ids: list[str]) -> dict[str, Sender]:
    found: dict[str, Sender] = {}
    for member_id, opened_at, sends, muted_by in tx.among(
        "SELECT m.id, m.window_at, m.window_sends, u.member_id FROM members m "
        "LEFT JOIN mutes u ON u.muted_id = m.id WHERE m.id IN",
        member_ids,
    ):
        sender = found.setdefault(member_id, Sender(Window(opened_at, sends), set()))
        if muted_by:
            sender.muted_by.add(muted_by)
    return found


def fingerprints(tx: Tx, message_ids: list[str]) -> dict[str, int | None]:
    rows = tx.among("SELECT id, fingerprint FROM messages WHERE id IN", message_ids)
    return dict.fromkeys(message_ids) | {row[0]: row[1] for row in rows}


def echoes(tx: Tx, hashes: list[int]) -> dict[int, int]:
    """How many messages of the last minute have each."""
    counts = dict.fromkeys(hashes, 0)
    for (echo,) in tx.among(
        "SELECT echo FROM messages WHERE created_at > ? AND echo IN", hashes, tx.now - MINUTE
    ):
        counts[echo] += 1
    return counts


def lanes(tx: Tx, inboxes: list[str]) -> dict[str, dict[str, Lane]]:
    """For each inbox, its lanes by sender. One that counts nothing is left out."""
    found: dict[str, dict[str, Lane]] = {inbox: {} for inbox in inboxes}
    for inbox, sender, waiting, turn in tx.among(
        "SELECT inbox, sender, waiting, turn FROM lanes WHERE (waiting > 0 OR turn > 0) AND inbox IN",
        inboxes,
    ):
        found[inbox][sender] = Lane(waiting, turn)
    return found


def last_seqs(tx: Tx, tables: list[str]) -> dict[str, int]:
    return {table: tx.value(f"SELECT coalesce(max(seq), 0) FROM {table}") for table in tables}


def windows(tx: Tx, session_id: str, member_id: str) -> tuple[Window, Window]:
    party = tx.get(parties, session_id)
    assert party
    return party.window, tx.get(senders, member_id).window


def count_send(tx: Tx, session_id: str, member_id: str, echo: int) -> None:
    """Call it before the message is stored, which would otherwise be counted twice."""
    tx.put(echoes, echo, tx.get(echoes, echo) + 1)
    session, member = windows(tx, session_id, member_id)
    tx.defer(_SESSION_WINDOW, *session.count(tx.now), tx.now, session_id)
    tx.defer(_MEMBER_WINDOW, *member.count(tx.now), member_id)


def change_lane(tx: Tx, inbox: str, sender: str, *, more: int = 0, turn: int | None = None) -> None:
    known = tx.get(lanes, inbox)
    before = known.get(sender, NO_LANE)
    known[sender] = after = Lane(before.waiting + more, before.turn if turn is None else turn)
    if after != before:
        tx.defer(_LANE, *after, inbox, sender)
