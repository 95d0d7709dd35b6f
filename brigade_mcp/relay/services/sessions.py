"""Presence: opening, renewing and closing a session, and the roster."""

from typing import NamedTuple, TypeVar

from brigade_mcp.relay.services import (
    edit_life,
    forwarding,
    leases,
    loops,
    online,
    pin_delivery,
    posts,
    questions,
    repositories,
    task_absence,
    task_loops,
    task_offers,
    topics,
    traits,
)
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.directory import TERMINAL
from brigade_mcp.relay.services.names import check_length, identifier
from brigade_mcp.relay.services.screening import screen_of
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.tables import SESSIONS, SessionRow
from brigade_mcp.relay.store.views import Party
from brigade_mcp.wire import features, reasons
from brigade_mcp.wire.errors import Conflict, NotFound, RateLimited, Unauthorized
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.sessions import (
    AsSession,
    Departure,
    Lease,
    Presence,
    Roster,
    RosterQuery,
    Session,
)

S = TypeVar("S", SessionRow, Party)


class Listing(NamedTuple):
    """What the roster says of a session. A heartbeat alone changes none of it."""

    id: str
    member_id: str
    member: str
    name: str
    repo: str | None
    branch: str | None
    state: str
    status: str | None
    delivery: str
    version: str | None
    host: str | None
    blocked: str | None
    takes_tasks: int


# Its `state` is that of a session which is online.
LISTINGS = Select(
    Listing,
    "sessions s JOIN members m ON m.id = s.member_id AND m.removed_at IS NULL",
    member="m.name",
    state="CASE WHEN s.busy <> 0 THEN 'busy' ELSE 'idle' END",
)

# A terminal that has never sent anything is no use as an address.
_LISTED = f"WHERE s.team_id = ? AND (s.delivery <> '{TERMINAL}' OR s.window_at > 0)"


def check_owner(caller: Caller, session: S | None) -> S:
    if session is None or session.team_id != caller.team_id:
        raise NotFound("The relay knows no such session in this team.")
    if session.member_id != caller.member_id:
        raise Unauthorized("That session is another member's.")
    return session


def check_epoch(current: int, claimed: int) -> None:
    if claimed < current:
        raise Conflict("A newer process has taken this session over, or it was closed.")


def own(tx: Tx, caller: Caller, request: AsSession) -> SessionRow:
    """The session that a request is made as, if it is the caller's and the process is current."""
    session = check_owner(caller, SESSIONS.one(tx, "WHERE id = ?", request.session_id))
    check_epoch(session.epoch, request.epoch)
    return session


def note_shows(tx: Batch, session: SessionRow, request: AsSession) -> None:
    """Record what the client at a terminal can show. Other sessions say so in their presence."""
    if session.delivery == TERMINAL:
        SESSIONS.update(tx, session, session._replace(shows=traits.shown_by(request.shows)))


def _listing(tx: Tx, session: SessionRow, member: str) -> Listing:
    return Listing(
        id=session.id,
        member_id=session.member_id,
        member=member,
        name=session.name,
        repo=session.repo,
        branch=session.branch,
        state=online.state(tx, session.lease_until, session.busy),
        status=session.status,
        delivery=session.delivery,
        version=session.version,
        host=session.host,
        blocked=session.blocked,
        takes_tasks=session.takes_tasks,
    )


def describe(listing: Listing, *, hidden: bool = False) -> Session:
    if hidden:
        listing = listing._replace(
            name=listing.id, repo=None, branch=None, status=None, version=None, host=None
        )
    is_online = listing.state != "offline"
    return Session(
        session_id=listing.id,
        name=listing.name,
        member=listing.member,
        repo=listing.repo,
        branch=listing.branch,
        state=listing.state,
        status=listing.status,
        delivery=listing.delivery,
        version=listing.version,
        host=listing.host,
        blocked=reasons.blocked(listing.blocked) if is_online else None,
        takes_tasks=bool(listing.takes_tasks) and is_online,
        hidden=hidden,
    )


def listings(tx: Tx, team_id: str) -> list[Listing]:
    """The team's online sessions, in no order."""
    return LISTINGS.all(tx, f"{_LISTED} AND s.lease_until > ?", team_id, tx.now)


def roster(tx: Tx, caller: Caller, query: RosterQuery) -> Roster:
    screen = screen_of(tx, caller.member_id)
    newest_first = "ORDER BY s.active_at DESC"
    values = (caller.team_id, tx.now)
    rows = LISTINGS.all(tx, f"{_LISTED} AND s.lease_until > ? {newest_first}", *values)
    if query.include_offline:
        offline = LISTINGS.all(tx, f"{_LISTED} AND s.lease_until <= ? {newest_first}", *values)
        rows += [row._replace(state="offline") for row in offline]
    return Roster(sessions=[describe(row, hidden=screen.hides(row.member_id)) for row in rows])


def report(tx: Batch, caller: Caller, presence: Presence) -> Lease:
    """Open a session, or renew its lease and record how it has changed."""
    _check_text(presence, caller.limits)
    before = SESSIONS.one(tx, "WHERE id = ?", presence.session_id)
    if before is None:
        before = SessionRow(
            id=presence.session_id,
            team_id=caller.team_id,
            member_id=caller.member_id,
            name=presence.name,
            delivery=presence.delivery,
            active_at=tx.now,
        )
        _check_room(tx, caller)
        SESSIONS.insert(tx, before)
    else:
        check_epoch(check_owner(caller, before).epoch, presence.epoch)
        if before.lease_until <= tx.now:
            _check_room(tx, caller)

    after = _renewed(tx, caller, before, presence)
    if presence.prompted:
        after = task_loops.after_prompt(after)
    SESSIONS.update(tx, before, after)
    if presence.prompted:
        loops.forget_turns(tx, after.id)
    listing = _listing(tx, after, caller.member)
    if listing != _listing(tx, before, caller.member):
        tx.wake(topics.roster(caller.team_id))
    _follow_up(tx, before, after)
    pin_delivery.follow_session(tx, before, after)
    posts.follow_person(tx, before, after, prompted=presence.prompted)
    task_absence.follow_session(tx, before)
    task_offers.follow_session(tx, before, after)
    edit_life.follow_session(tx, caller.limits, after)
    return Lease(
        session=describe(listing),
        heartbeat_seconds=caller.limits.heartbeat,
        features=list(features.ALL),
    )


def _check_text(presence: Presence, limits: Limits) -> None:
    check_length("session's name", presence.name, limits.name_chars, "name_chars")
    check_length("repo", presence.repo, limits.summary_chars, "summary_chars")
    check_length("branch", presence.branch, limits.summary_chars, "summary_chars")
    check_length("status", presence.status, limits.summary_chars, "summary_chars")


def _check_room(tx: Tx, caller: Caller) -> None:
    limit = caller.limits.sessions_per_member
    count = tx.number(
        "SELECT count(*) FROM sessions WHERE member_id = ? AND lease_until > ? AND delivery <> ?",
        caller.member_id,
        tx.now,
        TERMINAL,
    )
    if count >= limit:
        raise RateLimited(f"You have {limit} sessions online (sessions_per_member). Close one.")


def _renewed(tx: Tx, caller: Caller, before: SessionRow, presence: Presence) -> SessionRow:
    # Coming back after a lapse, as a laptop does when it wakes, is no sign of where the person is.
    started = presence.epoch > before.epoch or not before.lease_until
    active = started or presence.prompted or presence.busy != bool(before.busy)
    lease_until = tx.now + caller.limits.lease_seconds
    return before._replace(
        name=presence.name,
        repo=presence.repo,
        branch=presence.branch,
        status=presence.status,
        delivery=presence.delivery,
        busy=int(presence.busy),
        blocked=presence.blocked,
        one_shot=int(presence.one_shot),
        takes_tasks=int(presence.takes_tasks),
        version=identifier(presence.version),
        host=identifier(presence.host),
        shows=traits.shown_by(presence.shows),
        epoch=presence.epoch,
        token_id=caller.token_id,
        lease_until=lease_until,
        lapses_at=lease_until,
        active_at=tx.now if active else before.active_at,
    )


def _follow_up(tx: Batch, before: SessionRow, after: SessionRow) -> None:
    """Move the mail, and wake the streams, that a change of presence bears on."""
    arrived = before.lease_until <= tx.now or before.one_shot != after.one_shot
    if after.one_shot:
        if arrived:
            forwarding.pass_on(tx, after.team_id, after.id)
    elif arrived or after.repo != before.repo or after.shows != before.shows:
        if after.repo:
            repositories.remember(tx, after.team_id, after.repo)
        forwarding.collect(tx, after)
    if arrived:
        leases.announce(tx, after)
    elif after.blocked != before.blocked:
        questions.wake_askers(tx, after.id)
    if after.epoch > before.epoch:
        # This ends the stream of the process before.
        tx.wake(after.id)


def depart(tx: Batch, caller: Caller, request: Departure) -> Empty:
    """Take a session offline. Without `pass_on` it keeps its mail for the rest of its lease."""
    session = own(tx, caller, request)
    if session.delivery == TERMINAL:
        return Empty()
    # The epoch moves on, so that a heartbeat still on its way cannot bring the session back.
    tx.run(
        "UPDATE sessions SET lease_until = 0, epoch = ? WHERE id = ?", request.epoch + 1, session.id
    )
    tx.wake(session.id)
    if request.pass_on:
        leases.end(tx, [session])
    else:
        leases.announce(tx, session)
    if session.takes_tasks:
        task_offers.refresh(tx, session.team_id)
    return Empty()
