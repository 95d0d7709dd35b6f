"""Members: who they are, their roles, and their leaving."""

from brigade_mcp import __version__
from brigade_mcp.relay.services import audit, deliveries
from brigade_mcp.relay.services.context import Caller, access_topic, roster_topic
from brigade_mcp.relay.services.directory import member_named
from brigade_mcp.relay.services.tokens import live_tokens
from brigade_mcp.relay.store.base import Row, Tx
from brigade_mcp.wire.admin import Me, MemberInfo, MemberRef, Members, NewRole, Removed
from brigade_mcp.wire.errors import Conflict
from brigade_mcp.wire.model import Empty


def me(tx: Tx, caller: Caller, _: Empty) -> Me:
    muted = tx.all(
        "SELECT m.name FROM mutes JOIN members m ON m.id = muted_id WHERE member_id = ? AND m.removed_at IS NULL",
        caller.member_id,
    )
    return Me(
        team_id=caller.team_id,
        team=tx.value("SELECT name FROM teams WHERE id = ?", caller.team_id),
        member_id=caller.member_id,
        member=caller.member,
        role=caller.role,
        token_id=caller.token_id,
        send_only=caller.send_only,
        inbound=tx.value("SELECT inbound FROM members WHERE id = ?", caller.member_id),
        muted=sorted(row[0] for row in muted),
        relay_version=__version__,
    )


def list_members(tx: Tx, caller: Caller, _: Empty) -> Members:
    tokens = live_tokens(tx, caller.team_id)

    def info(row: Row) -> MemberInfo:
        own = [token for token in tokens if token["member_id"] == row["id"]]
        return MemberInfo(
            member=row["name"],
            role=row["role"],
            joined_at=row["created_at"],
            devices=[token["name"] for token in own],
            sessions_online=row["online"],
            last_used_at=max(
                (token["last_used_at"] for token in own if token["last_used_at"]), default=None
            ),
        )

    rows = tx.all(
        "SELECT m.*, (SELECT count(*) FROM sessions WHERE member_id = m.id AND lease_until > ?) AS online "
        "FROM members m WHERE team_id = ? AND removed_at IS NULL ORDER BY name_key",
        *(tx.now, caller.team_id),
    )
    return Members(members=[info(row) for row in rows])


def _step_down(tx: Tx, member: Row) -> None:
    """Take away an admin's powers, which the invites that they made would otherwise carry on."""
    others = "SELECT 1 FROM members WHERE team_id = ? AND role = 'admin' AND removed_at IS NULL AND id <> ?"
    if member["role"] == "admin" and not tx.one(others, member["team_id"], member["id"]):
        raise Conflict(
            f"{member['name']} is the last admin. First run `brigade member role NAME admin` for another."
        )
    tx.run(
        "UPDATE invites SET revoked_at = ? WHERE (created_by = ? OR member_id = ?) AND token_id IS NULL",
        *(tx.now, member["id"], member["id"]),
    )


def set_role(tx: Tx, caller: Caller, request: NewRole) -> Empty:
    member = member_named(tx, caller.team_id, request.member)
    if member["role"] == "bot":
        raise Conflict(f"{member['name']} is a bot, whose role cannot change.")
    if member["role"] != request.role:
        if request.role != "admin":
            _step_down(tx, member)
        tx.run("UPDATE members SET role = ? WHERE id = ?", request.role, member["id"])
        tx.wake(access_topic(member["id"]))
        audit.record(
            tx, caller.team_id, caller.member, "member.role", f"{member['name']} to {request.role}"
        )
    return Empty()


def remove(tx: Tx, caller: Caller, request: MemberRef) -> Removed:
    member = member_named(tx, caller.team_id, request.member)
    _step_down(tx, member)
    tx.run("UPDATE members SET removed_at = ? WHERE id = ?", tx.now, member["id"])
    tx.run(
        "UPDATE tokens SET revoked_at = ? WHERE member_id = ? AND revoked_at IS NULL",
        tx.now,
        member["id"],
    )
    tx.run("UPDATE sessions SET lease_until = 0 WHERE member_id = ?", member["id"])
    deliveries.give_up(
        tx,
        deliveries.waiting_for_member(tx, member["id"]),
        "refused",
        "they are no longer in the team",
    )
    tx.wake(access_topic(member["id"]), roster_topic(caller.team_id))
    action = "member.leave" if member["id"] == caller.member_id else "member.remove"
    audit.record(tx, caller.team_id, caller.member, action, member["name"])
    return Removed()


def leave(tx: Tx, caller: Caller, _: Empty) -> Removed:
    return remove(tx, caller, MemberRef(member=caller.member))
