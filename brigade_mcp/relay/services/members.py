"""Members: who they are, their roles, and their leaving."""

from collections import Counter, defaultdict

from brigade_mcp import __version__
from brigade_mcp.relay.services import (
    aliases,
    audit,
    channels,
    deliveries,
    edit_life,
    leases,
    pin_ending,
    task_absence,
    tokens,
    topics,
)
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.directory import member_named, members_of
from brigade_mcp.relay.services.screening import screen_of
from brigade_mcp.relay.services.tokens import MemberToken
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import MEMBERS, TEAMS, MemberRow
from brigade_mcp.wire import features, reasons
from brigade_mcp.wire.admin import Me, MemberInfo, Members, NewRole, Removal, Removed
from brigade_mcp.wire.errors import Conflict
from brigade_mcp.wire.model import Empty


def me(tx: Tx, caller: Caller, _: Empty) -> Me:
    screen = screen_of(tx, caller.member_id)
    muted = tx.texts(
        "SELECT m.name FROM mutes u JOIN members m ON m.id = u.muted_id "
        "WHERE u.member_id = ? AND m.removed_at IS NULL",
        caller.member_id,
    )
    return Me(
        team_id=caller.team_id,
        team=TEAMS.only(tx, "WHERE id = ?", caller.team_id).name,
        member_id=caller.member_id,
        member=caller.member,
        role=caller.role,
        token_id=caller.token_id,
        send_only=caller.send_only,
        inbound=screen.inbound,
        muted=sorted(muted),
        relay_version=__version__,
        features=list(features.ALL),
        admins=_admins(tx, caller.team_id),
        body_bytes=caller.limits.body_bytes,
        gateway=caller.gateway,
        away_notices=bool(MEMBERS.only(tx, "WHERE id = ?", caller.member_id).away_notices),
    )


def _admins(tx: Tx, team_id: str) -> list[str]:
    return tx.texts(
        "SELECT name FROM members WHERE team_id = ? AND role = 'admin' AND removed_at IS NULL "
        "ORDER BY name_key",
        team_id,
    )


def list_members(tx: Tx, caller: Caller, _: Empty) -> Members:
    devices: defaultdict[str, list[MemberToken]] = defaultdict(list)
    for token in tokens.live_tokens(tx, caller.team_id):
        devices[token.member_id].append(token)
    sessions_online = Counter(
        tx.texts(
            "SELECT member_id FROM sessions WHERE team_id = ? AND lease_until > ?",
            caller.team_id,
            tx.now,
        )
    )
    other_names = aliases.by_member(tx, caller.team_id)
    return Members(
        members=[
            _describe(
                member, devices[member.id], other_names[member.id], sessions_online[member.id]
            )
            for member in members_of(tx, caller.team_id)
        ]
    )


def _describe(
    member: MemberRow, devices: list[MemberToken], other_names: list[str], sessions_online: int
) -> MemberInfo:
    uses = [device.last_used_at for device in devices if device.last_used_at]
    return MemberInfo(
        member=member.name,
        role=member.role,
        joined_at=member.created_at,
        devices=[device.name for device in devices],
        aliases=other_names,
        versions={device.name: device.version for device in devices if device.version},
        sessions_online=sessions_online,
        last_used_at=max(uses, default=None),
    )


def _step_down(tx: Batch, member: MemberRow) -> None:
    """Take away an admin's powers, which the invites that they made would otherwise carry on."""
    if _admins(tx, member.team_id) == [member.name]:
        raise Conflict(
            f"{member.name} is the last admin. "
            "First run `brigade member role NAME admin` for another."
        )
    tx.run(
        "UPDATE invites SET revoked_at = ? "
        "WHERE (created_by = ? OR member_id = ?) AND token_id IS NULL",
        tx.now,
        member.id,
        member.id,
    )


def set_role(tx: Batch, caller: Caller, request: NewRole) -> Empty:
    member = member_named(tx, caller.team_id, request.member)
    if member.role == "bot":
        raise Conflict(f"{member.name} is a bot, whose role cannot change.")
    if member.role == request.role:
        return Empty()
    if request.role != "admin":
        _step_down(tx, member)
    tx.run("UPDATE members SET role = ? WHERE id = ?", request.role, member.id)
    tx.wake(topics.access(member.id))
    audit.record(tx, caller, "member.role", f"{member.name} to {request.role}")
    return Empty()


def remove(tx: Batch, caller: Caller, request: Removal) -> Removed:
    member = member_named(tx, caller.team_id, request.member)
    _step_down(tx, member)
    tx.run("UPDATE members SET removed_at = ? WHERE id = ?", tx.now, member.id)
    tx.run(
        "UPDATE tokens SET revoked_at = ? WHERE member_id = ? AND revoked_at IS NULL",
        tx.now,
        member.id,
    )
    aliases.free(tx, member)
    # Mail for a repository goes on to other members. The rest has nobody left to read it.
    leases.end_for_member(tx, member.id)
    unread = deliveries.waiting_for_member(tx, member.id)
    deliveries.give_up(tx, unread, status="refused", reason=reasons.REMOVED)
    channels.forget_member(tx, caller.team_id, member.id)
    pin_ending.end_for_member(tx, caller.team_id, member.id)
    task_absence.forget_member(tx, member)
    edit_life.end_for_member(tx, member.id)
    tx.wake(topics.access(member.id), topics.roster(caller.team_id))

    known_to_them = []
    if not request.keep_bots:
        live = tokens.live_tokens(tx, caller.team_id)
        known_to_them = [token for token in live if token.shown_to == member.id]
    subject = member.name
    for token in known_to_them:
        tokens.end_token(tx, token)
        subject += f", with {token.id} of {token.member}"
    action = "member.leave" if member.id == caller.member_id else "member.remove"
    audit.record(tx, caller, action, subject)
    return Removed(revoked_tokens=[tokens.describe(token) for token in known_to_them])


def leave(tx: Batch, caller: Caller, _: Empty) -> Removed:
    return remove(tx, caller, Removal(member=caller.member))
