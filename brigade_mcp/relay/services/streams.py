"""The register of open event streams, kept in the database so that their limit holds across nodes."""

from collections.abc import Iterable
from typing import NamedTuple

from brigade_mcp.relay.services import inbox, sessions, topics
from brigade_mcp.relay.services.access import check_token
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.wire.errors import RateLimited, Unavailable
from brigade_mcp.wire.ids import new_id, terminal_id
from brigade_mcp.wire.sessions import AsSession


class Ticket(NamedTuple):
    id: str
    holder: str
    caller: Caller
    session_id: str | None
    epoch: int

    @property
    def is_terminal(self) -> bool:
        return self.session_id == terminal_id(self.caller.member_id)

    @property
    def inboxes(self) -> tuple[str, ...]:
        return inbox.inboxes(self.caller, self.session_id) if self.session_id else ()

    @property
    def topics(self) -> tuple[str, ...]:
        member_id = self.caller.member_id
        own = (topics.access(member_id), topics.overview(member_id))
        if self.session_id is None:
            return (*own, topics.roster(self.caller.team_id), topics.traffic(member_id))
        return (*own, *self.inboxes)


def open_stream(tx: Tx, caller: Caller, session: AsSession | None) -> Ticket:
    holder, limit = new_id("str"), caller.limits.streams_per_member
    if session is None:
        ticket = Ticket(holder, holder, caller, None, 0)
    else:
        # A session has one reader. A terminal may have many: one for each `brigade ask` that waits.
        shared = sessions.own(tx, caller, session)["delivery"] == sessions.TERMINAL
        ticket = Ticket(
            holder if shared else session.session_id,
            holder,
            caller,
            session.session_id,
            session.epoch,
        )
    others = "SELECT count(*) FROM streams WHERE member_id = ? AND lease_until > ? AND id <> ?"
    if tx.value(others, caller.member_id, tx.now, ticket.id) >= limit:
        raise RateLimited(f"You have {limit} event streams open (streams_per_member). Close one.")
    if tx.run("DELETE FROM streams WHERE id = ?", ticket.id):
        tx.wake(ticket.id)
    tx.insert(
        "streams", id=ticket.id, member_id=caller.member_id, holder=holder, lease_until=tx.now
    )
    renew(tx, [ticket])
    return ticket


def renew(tx: Tx, tickets: list[Ticket]) -> None:
    """A terminal counts as online for as long as it has a stream."""
    until = tx.now + tickets[0].caller.limits.lease_seconds
    _extend(tx, "streams", (ticket.id for ticket in tickets), until)
    _extend(tx, "sessions", (ticket.session_id for ticket in tickets if ticket.is_terminal), until)


def _extend(tx: Tx, table: str, ids: Iterable[str | None], until: float) -> None:
    if values := list(ids):
        tx.run(f"UPDATE {table} SET lease_until = ? WHERE id IN ({marks(values)})", until, *values)


def close_stream(tx: Tx, ticket: Ticket) -> None:
    tx.run("DELETE FROM streams WHERE id = ? AND holder = ?", ticket.id, ticket.holder)
    others = "SELECT 1 FROM streams WHERE member_id = ? AND id = holder AND lease_until > ? LIMIT 1"
    if ticket.is_terminal and not tx.one(others, ticket.caller.member_id, tx.now):
        _extend(tx, "sessions", [ticket.session_id], 0)


def check(tx: Tx, ticket: Ticket) -> float | None:
    """Raises if the stream must end. Returns the time at which its token expires, if it does."""
    ((expires_at, revoked_at, holder, epoch),) = tx.all(
        "SELECT expires_at, revoked_at, (SELECT holder FROM streams WHERE id = ?), "
        "(SELECT epoch FROM sessions WHERE id = ?) FROM tokens WHERE id = ?",
        *(ticket.id, ticket.session_id, ticket.caller.token_id),
    )
    check_token(tx, expires_at, revoked_at)
    sessions.check_epoch(epoch or 0, ticket.epoch)
    if holder != ticket.holder:
        raise Unavailable("Another stream has taken this one's place.")
    return None if expires_at is None else float(expires_at)
