"""The register of open event streams. It is in the database, so their limit holds across nodes."""

from collections.abc import Sequence
from typing import NamedTuple

from brigade_mcp.relay.services import access, inbox, questions, sessions, topics, traits
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.directory import TERMINAL
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.lookup import Lookup, first
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.tables import STREAMS, StreamRow
from brigade_mcp.wire.errors import RateLimited, Unavailable
from brigade_mcp.wire.ids import new_id, terminal_id
from brigade_mcp.wire.limits import CLOCK_SKEW
from brigade_mcp.wire.sessions import AsSession

# This takes the earliest and the latest end that a lease can have now.
_IS_OPEN = "lease_until > ? AND lease_until <= ?"


class Ticket(NamedTuple):
    """The right to hold one stream open. With no session, the stream follows the team's changes."""

    id: str
    holder: str
    caller: Caller
    session_id: str | None
    epoch: int
    shows: int = 0

    @property
    def is_terminal(self) -> bool:
        return self.session_id == terminal_id(self.caller.member_id)

    @property
    def inboxes(self) -> tuple[str, ...]:
        if self.session_id is None:
            return ()
        return inbox.inboxes(self.caller, self.session_id)

    @property
    def topics(self) -> tuple[str, ...]:
        """All that should make this stream look again."""
        team_id = self.caller.team_id
        member_id = self.caller.member_id
        shared = (topics.access(member_id), topics.overview(member_id), topics.headcount(team_id))
        if self.session_id is None:
            return (
                *shared,
                topics.roster(team_id),
                topics.traffic(member_id),
                topics.edits(team_id),
            )
        return (*shared, *self.inboxes, topics.questions(self.session_id))


class Standing(NamedTuple):
    """All that can end a stream: its token, a newer stream, and a newer process of its session."""

    expires_at: float | None
    revoked_at: float | None
    holder: str | None
    epoch: int | None


# It is one query because every pushed message waits for it. It takes the two ids that it joins by.
STANDINGS = Select(
    Standing,
    "tokens t LEFT JOIN streams r ON r.id = ? LEFT JOIN sessions s ON s.id = ?",
    holder="r.holder",
    epoch="s.epoch",
)


class AgentStanding(NamedTuple):
    """The same for an agent's stream. That has its session's id, so one query can serve many."""

    id: str
    token_id: str
    expires_at: float | None
    revoked_at: float | None
    holder: str
    epoch: int


AGENT_STANDINGS = Select(
    AgentStanding,
    "streams r JOIN tokens t ON t.member_id = r.member_id JOIN sessions s ON s.id = r.id",
    token_id="t.id",
    expires_at="t.expires_at",
    revoked_at="t.revoked_at",
    epoch="s.epoch",
)
# The empty string keeps the planner from trying every token with every stream.
_OF_AGENT: Lookup[tuple[str, str], AgentStanding | None] = Lookup(
    AGENT_STANDINGS, "WHERE r.id IN ({id}) AND t.id || '' IN ({token_id})", first
)


def open_stream(tx: Batch, caller: Caller, session: AsSession | None) -> Ticket:
    holder = new_id("str")
    ticket = Ticket(id=holder, holder=holder, caller=caller, session_id=None, epoch=0)
    if session:
        row_of_session = sessions.own(tx, caller, session)
        sessions.note_shows(tx, row_of_session, session)
        ticket = ticket._replace(
            session_id=session.session_id, epoch=session.epoch, shows=traits.shown_by(session.shows)
        )
        # A session has one reader, so a new stream replaces the last. A terminal may have many:
        # one for each `brigade ask` that waits.
        if row_of_session.delivery != TERMINAL:
            ticket = ticket._replace(id=session.session_id)
    _check_room(tx, ticket)
    if tx.run("DELETE FROM streams WHERE id = ?", ticket.id):
        tx.wake(ticket.id)
    row = StreamRow(id=ticket.id, member_id=caller.member_id, holder=holder, lease_until=tx.now)
    STREAMS.insert(tx, row)
    renew(tx, [ticket])
    return ticket


def _lease_bounds(tx: Tx, caller: Caller) -> tuple[float, float]:
    return tx.now, tx.now + caller.limits.lease_seconds + CLOCK_SKEW


def _check_room(tx: Tx, ticket: Ticket) -> None:
    limit = ticket.caller.limits.streams_per_member
    others = tx.number(
        f"SELECT count(*) FROM streams WHERE member_id = ? AND id <> ? AND {_IS_OPEN}",
        ticket.caller.member_id,
        ticket.id,
        *_lease_bounds(tx, ticket.caller),
    )
    if others >= limit:
        raise RateLimited(f"You have {limit} event streams open (streams_per_member). Close one.")


def renew(tx: Batch, tickets: Sequence[Ticket]) -> None:
    """Extend the leases of one team's streams. A terminal is online while it has a stream."""
    until = tx.now + tickets[0].caller.limits.lease_seconds
    stream_ids = [ticket.id for ticket in tickets]
    tx.run(
        f"UPDATE streams SET lease_until = ? WHERE id IN ({marks(stream_ids)})", until, *stream_ids
    )
    for ticket in tickets:
        if ticket.is_terminal:
            _set_terminal_lease(tx, ticket, until)


def _set_terminal_lease(tx: Batch, ticket: Ticket, until: float) -> None:
    tx.run(
        "UPDATE sessions SET lease_until = ?, lapses_at = ? WHERE id = ?",
        until,
        until or None,
        ticket.session_id,
    )


def close_stream(tx: Batch, ticket: Ticket, linger: float = 0) -> None:
    """With `linger`, a terminal stays online that many seconds more, as between two long polls."""
    tx.run("DELETE FROM streams WHERE id = ? AND holder = ?", ticket.id, ticket.holder)
    if not ticket.is_terminal:
        return
    member_id = ticket.caller.member_id
    if linger:
        # The pause counts as one more stream, so that another's end cannot cut it short.
        pause_id = f"pause_{member_id}"
        until = tx.now + min(linger, ticket.caller.limits.lease_seconds)
        tx.run("DELETE FROM streams WHERE id = ?", pause_id)
        pause = StreamRow(id=pause_id, member_id=member_id, holder=pause_id, lease_until=until)
        STREAMS.insert(tx, pause)
    others = STREAMS.all(
        tx,
        f"WHERE member_id = ? AND id = holder AND {_IS_OPEN}",
        member_id,
        *_lease_bounds(tx, ticket.caller),
    )
    _set_terminal_lease(tx, ticket, max((other.lease_until for other in others), default=0))
    if not others:
        questions.wake_askers(tx, terminal_id(member_id))


def expect_check(tx: Tx, ticket: Ticket) -> None:
    """Say what `check` will read."""
    if ticket.id == ticket.session_id:
        _OF_AGENT.expect(tx, (ticket.id, ticket.caller.token_id))


def check(tx: Tx, ticket: Ticket) -> float | None:
    """Raise if the stream must end. Otherwise return when its token expires, if it does."""
    token_id = ticket.caller.token_id
    found: Standing | AgentStanding | None = None
    if ticket.id == ticket.session_id:
        found = _OF_AGENT.get(tx, (ticket.id, token_id))
    if found is None:
        found = STANDINGS.one(tx, "WHERE t.id = ?", ticket.id, ticket.session_id, token_id)
    standing = access.check_credential(tx, found)
    sessions.check_epoch(standing.epoch or 0, ticket.epoch)
    if standing.holder != ticket.holder:
        raise Unavailable("Another stream has taken this one's place.")
    return standing.expires_at
