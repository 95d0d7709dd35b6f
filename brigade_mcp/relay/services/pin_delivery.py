"""Giving a pin to each session in its scope: those online now, and those that come later."""

from collections.abc import Sequence
from typing import NamedTuple

from brigade_mcp.relay.services import board, channels, deliveries, screening, topics
from brigade_mcp.relay.services.board import Reader
from brigade_mcp.relay.services.directory import TERMINAL
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.channel_tables import PINS, PinRow
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.tables import DELIVERIES, SESSIONS, MessageRow, SessionRow
from brigade_mcp.relay.store.views import PARTIES
from brigade_mcp.wire.channels import GENERAL
from brigade_mcp.wire.pins import PinMark
from brigade_mcp.wire.text import fold

EVERYONE = f"#{GENERAL}"
REPO = "repo:"

# A copy with one of these statuses has reached a model, or probably has.
HAD = ("posted", "delivered", "answered")

_IS_ONLINE = f"s.lapses_at IS NOT NULL AND s.lease_until > ? AND s.delivery <> '{TERMINAL}'"
_MOVED_AWAY = "that session left the repository before it was given the pin"


class Pinned(NamedTuple):
    """A pin, with its author but without its text."""

    seq: int
    team_id: str
    scope: str
    expires_at: float
    message_id: str
    from_session_id: str
    from_member_id: str
    from_member: str
    sent_at: float


PINNED = Select(
    Pinned,
    "pins n JOIN messages m ON m.seq = n.seq JOIN members p ON p.id = m.from_member_id",
    message_id="m.id",
    from_session_id="m.from_session_id",
    from_member_id="m.from_member_id",
    from_member="p.name",
    sent_at="m.created_at",
)


def in_force(tx: Tx, team_id: str, scopes: Sequence[str] | None = None) -> list[Pinned]:
    """The team's pins that are in force, oldest first: all of them, or those in these scopes."""
    if scopes is not None and not scopes:
        return []
    in_scopes = f"AND n.scope IN ({marks(scopes)})" if scopes else ""
    return PINNED.all(
        tx,
        f"WHERE n.team_id = ? AND n.ended_at IS NULL AND n.expires_at > ? {in_scopes} "
        "ORDER BY n.seq",
        team_id,
        tx.now,
        *(scopes or ()),
    )


def mark_of(tx: Tx, seq: int) -> PinMark | None:
    pin = PINS.one(tx, "WHERE seq = ?", seq)
    return PinMark(scope=pin.scope, expires_at=pin.expires_at) if pin else None


def scope_of_repository(repo: str | None) -> str | None:
    return REPO + fold(repo) if repo else None


def in_force_for(tx: Tx, session: SessionRow) -> list[Pinned]:
    """The pins whose scope a session is in now. A bot is in #general only if it has joined."""
    if session.delivery == TERMINAL:
        return []
    repository = scope_of_repository(session.repo)
    pins = in_force(tx, session.team_id, [EVERYONE, repository] if repository else [EVERYONE])
    if any(pin.scope == EVERYONE for pin in pins) and not _is_in_general(tx, session.member_id):
        return [pin for pin in pins if pin.scope != EVERYONE]
    return pins


def _is_in_general(tx: Tx, member_id: str) -> bool:
    return tx.exists(
        f"SELECT 1 FROM members m WHERE m.id = ? AND {channels.IS_SUBSCRIBER}",
        member_id,
        GENERAL,
        GENERAL,
    )


def announce(tx: Batch, team_id: str) -> None:
    """Make the team's streams read their overviews again, which hold the stamp of its pins."""
    tx.wake(topics.headcount(team_id))


def sessions_for(tx: Tx, pin: PinRow, message: MessageRow) -> list[str]:
    """The ids of the online sessions in a new pin's scope, except the one that wrote it."""
    others = f"WHERE s.team_id = ? AND {_IS_ONLINE} AND s.id <> ?"
    values = (pin.team_id, tx.now, message.from_session_id)
    if pin.scope == EVERYONE:
        found = tx.texts(
            f"SELECT s.id FROM {PARTIES.source} {others} AND {channels.IS_SUBSCRIBER}",
            *values,
            GENERAL,
            GENERAL,
        )
    else:
        rows = tx.all(f"SELECT s.id, s.repo FROM sessions s {others}", *values)
        found = [session_id for session_id, repo in rows if scope_of_repository(repo) == pin.scope]
    return sorted(found)


def give(tx: Batch, message: MessageRow, session_ids: Sequence[str]) -> None:
    """Give a pin to these sessions.

    Since they were chosen, the pin may have ended, and a session may have left its scope or have
    been offered it on coming back.
    """
    pin = PINS.one(tx, "WHERE seq = ? AND ended_at IS NULL", message.seq)
    if pin is None:
        return
    copies = DELIVERIES.among(tx, "WHERE seq = ? AND lane IN", session_ids, pin.seq)
    have_it = {copy.lane for copy in copies}
    muted_by = screening.muted_by(tx, message.from_member_id)
    readers = []
    for party in PARTIES.among(tx, "WHERE s.id IN", session_ids):
        if party.id in have_it or pin.scope not in (EVERYONE, scope_of_repository(party.repo)):
            continue
        status = "accepted"
        if party.member_id != message.from_member_id:
            status = board.first_status(party.inbound, has_muted_author=party.member_id in muted_by)
        readers.append(Reader(inbox=party.id, member_id=party.member_id, status=status))
    board.give(tx, pin.seq, readers)


def offer(tx: Batch, session: SessionRow) -> None:
    """Give a session the pins in its scope that it has not had, and that do not wait for it."""
    pins = [pin for pin in in_force_for(tx, session) if pin.from_session_id != session.id]
    if not pins:
        return
    authors = {pin.seq: pin.from_member_id for pin in pins}
    rows = DELIVERIES.among(tx, "WHERE lane = ? AND seq IN", list(authors), session.id)
    earlier = {row.seq: row for row in rows}
    screen = screening.screen_of(tx, session.member_id)
    for seq, status in board.standings(tx, screen, authors).items():
        copy = earlier.get(seq)
        if copy and (copy.stage or copy.status in HAD or status == "refused"):
            continue
        board.give(tx, seq, [Reader(inbox=session.id, member_id=session.member_id, status=status)])


def offer_to_member(tx: Batch, member_id: str) -> None:
    """Give a member's sessions the pins that their controls kept out, and now let in."""
    for session in SESSIONS.all(tx, f"WHERE s.member_id = ? AND {_IS_ONLINE}", member_id, tx.now):
        offer(tx, session)
    tx.wake(topics.overview(member_id))


def follow_session(tx: Batch, before: SessionRow, after: SessionRow) -> None:
    """Bring a session's pins up to date, if it has just come online or changed repository."""
    has_moved = scope_of_repository(before.repo) != scope_of_repository(after.repo)
    if has_moved and before.repo:
        _leave_repository(tx, before)
    if has_moved or before.lease_until <= tx.now:
        offer(tx, after)


def _leave_repository(tx: Batch, session: SessionRow) -> None:
    """Withdraw the unread pins of the repository that a session was in until now."""
    unread = deliveries.waiting(
        tx,
        "d.inbox = ? AND EXISTS (SELECT 1 FROM pins n WHERE n.seq = d.seq AND n.scope = ?)",
        session.id,
        scope_of_repository(session.repo),
    )
    board.withdraw(tx, unread, reason=_MOVED_AWAY)
