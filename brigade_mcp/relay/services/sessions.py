"""Presence: sessions, their leases and epochs, and the roster."""

from brigade_mcp.relay.services import guards
from brigade_mcp.relay.services.context import Caller, check_length, roster_topic
from brigade_mcp.relay.store.base import Row, Tx
from brigade_mcp.wire.errors import Conflict, NotFound, RateLimited, Unauthorized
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

TERMINAL = "terminal"
_SESSIONS = (
    "SELECT s.*, m.name AS member, m.inbound FROM sessions s JOIN members m ON m.id = s.member_id "
    "WHERE m.removed_at IS NULL"
)


def state(tx: Tx, row: Row) -> str:
    return "offline" if (row["lease_until"] or 0) <= tx.now else "busy" if row["busy"] else "idle"


def online_agents(tx: Tx, column: str, value: str) -> list[Row]:
    """The online sessions of a team or a member that have a model behind them, the most recently active first."""
    return tx.all(
        f"{_SESSIONS} AND s.{column} = ? AND s.lease_until > ? AND s.delivery <> '{TERMINAL}' "
        "ORDER BY s.active_at DESC",
        *(value, tx.now),
    )


def check_owner(caller: Caller, row: Row | None) -> Row:
    if row is None or row["team_id"] != caller.team_id:
        raise NotFound("The relay knows no such session in this team.")
    if row["member_id"] != caller.member_id:
        raise Unauthorized("That session is another member's.")
    return row


def check_epoch(current: int, claimed: int) -> None:
    if claimed < current:
        raise Conflict("A newer process has taken this session over, or it was closed.")


def own(tx: Tx, caller: Caller, request: AsSession) -> Row:
    row = check_owner(caller, tx.one("SELECT * FROM sessions WHERE id = ?", request.session_id))
    check_epoch(row["epoch"], request.epoch)
    return row


def _describe(tx: Tx, row: Row) -> Session:
    shown = {name: row[name] for name in ("name", "member", "repo", "branch", "status", "delivery")}
    return Session(session_id=row["id"], state=state(tx, row), **shown)


def roster(tx: Tx, caller: Caller, query: RosterQuery) -> Roster:
    since = -1 if query.include_offline else tx.now
    rows = tx.all(
        # A terminal that has never sent anything is no use as an address.
        f"{_SESSIONS} AND s.team_id = ? AND s.lease_until > ? AND (s.delivery <> '{TERMINAL}' OR s.window_at > 0) "
        "ORDER BY s.lease_until > ? DESC, s.active_at DESC",
        *(caller.team_id, since, tx.now),
    )
    return Roster(sessions=[_describe(tx, row) for row in rows])


def report(tx: Tx, caller: Caller, presence: Presence) -> Lease:
    limits, session_id = caller.limits, presence.session_id
    check_length("session's name", presence.name, limits.name_chars, "name_chars")
    for what in ("repo", "branch", "status"):
        check_length(what, getattr(presence, what), limits.summary_chars, "summary_chars")
    before = tx.one("SELECT * FROM sessions WHERE id = ?", session_id)
    if before:
        check_epoch(check_owner(caller, before)["epoch"], presence.epoch)
    arriving = before is None or before["lease_until"] <= tx.now
    online = f"SELECT count(*) FROM sessions WHERE member_id = ? AND lease_until > ? AND delivery <> '{TERMINAL}'"
    if arriving and tx.value(online, caller.member_id, tx.now) >= limits.sessions_per_member:
        raise RateLimited(
            f"You have {limits.sessions_per_member} sessions online (sessions_per_member). Close one."
        )

    shown = {
        name: getattr(presence, name) for name in ("name", "repo", "branch", "status", "delivery")
    }
    shown["busy"] = int(presence.busy)
    # Coming back after a lapse, as a laptop does when it wakes, says nothing about where the person is working.
    active = (
        before is None
        or presence.epoch > before["epoch"]
        or not before["lease_until"]
        or presence.prompted
    )
    values = {**shown, "epoch": presence.epoch, "lease_until": tx.now + limits.lease_seconds}
    if active or (before and before["busy"] != shown["busy"]):
        values["active_at"] = tx.now
    if before is None:
        tx.insert(
            "sessions", id=session_id, team_id=caller.team_id, member_id=caller.member_id, **values
        )
    else:
        tx.run(
            f"UPDATE sessions SET {' = ?, '.join(values)} = ? WHERE id = ?",
            *values.values(),
            session_id,
        )

    if presence.prompted:
        guards.forget_turns(tx, session_id)
    if arriving:
        _give_member_mail(tx, caller.member_id, session_id)
    if arriving or (before and any(before[name] != value for name, value in shown.items())):
        tx.wake(roster_topic(caller.team_id))
    if before and presence.epoch > before["epoch"]:
        tx.wake(session_id)  # ends the predecessor's stream
    session = _describe(tx, {**values, "id": session_id, "member": caller.member})
    return Lease(session=session, heartbeat_seconds=limits.heartbeat)


def _give_member_mail(tx: Tx, member_id: str, session_id: str) -> None:
    move = "UPDATE deliveries SET inbox = ? WHERE inbox = ? AND stage IS NOT NULL AND sender <> ?"
    if tx.run(move, session_id, member_id, session_id):
        tx.wake(session_id, member_id)


def depart(tx: Tx, caller: Caller, request: Departure) -> Empty:
    if own(tx, caller, request)["delivery"] == TERMINAL:
        return Empty()
    # The epoch moves on, so that a heartbeat still on its way cannot bring the session back.
    tx.run(
        "UPDATE sessions SET lease_until = 0, epoch = ? WHERE id = ?",
        request.epoch + 1,
        request.session_id,
    )
    if request.pass_on:
        tx.run(
            "UPDATE deliveries SET inbox = member_id "
            "WHERE inbox = ? AND stage IS NOT NULL AND movable = 1 AND status <> 'posted'",
            request.session_id,
        )
        for other in online_agents(tx, "member_id", caller.member_id)[
            :2
        ]:  # the second takes what the first sent
            _give_member_mail(tx, caller.member_id, other["id"])
    tx.wake(request.session_id, roster_topic(caller.team_id))
    return Empty()
