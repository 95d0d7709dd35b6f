"""Invites, and joining with one."""

import secrets

from brigade_mcp.relay.services import audit, meta
from brigade_mcp.relay.services.access import authenticate, authorize
from brigade_mcp.relay.services.context import Caller, check_length, checked_name
from brigade_mcp.relay.services.directory import add_member, check_name_is_free
from brigade_mcp.relay.services.members import me
from brigade_mcp.relay.services.tokens import add_token
from brigade_mcp.relay.store.base import Row, Tx
from brigade_mcp.wire.admin import InviteInfo, InviteRef, Invites, IssuedInvite, Join, Me, NewInvite
from brigade_mcp.wire.errors import NotFound, Unauthenticated, Unauthorized
from brigade_mcp.wire.ids import digest, new_id
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.text import fold

_OPEN = (
    "SELECT i.*, m.name AS inviter FROM invites i LEFT JOIN members m ON m.id = i.created_by "
    "WHERE i.team_id = ? AND i.token_id IS NULL AND i.revoked_at IS NULL AND i.expires_at > ? ORDER BY i.expires_at"
)


def _info(row: Row) -> InviteInfo:
    return InviteInfo(
        invite_id=row["id"],
        member=row["name"],
        role=row["role"],
        new_device=row["member_id"] is not None,
        created_by=row["inviter"] or audit.OPERATOR,
        expires_at=row["expires_at"],
    )


def issue(
    tx: Tx,
    team_id: str,
    name: str,
    role: str,
    seconds: int,
    *,
    member_id: str | None,
    created_by: str | None,
) -> IssuedInvite:
    """A name has one open invite: a new one takes the place of the last."""
    tx.run(
        "UPDATE invites SET revoked_at = ? WHERE team_id = ? AND name_key = ? AND token_id IS NULL",
        *(tx.now, team_id, fold(name)),
    )
    invite_id, secret = new_id("inv"), secrets.token_hex(20)
    tx.insert(
        "invites",
        id=invite_id,
        hash=digest(secret),
        team_id=team_id,
        name=name,
        name_key=fold(name),
        role=role,
        member_id=member_id,
        created_by=created_by,
        expires_at=tx.now + seconds,
    )
    (info,) = [_info(row) for row in tx.all(_OPEN, team_id, tx.now) if row["id"] == invite_id]
    action = "invite.device" if member_id else "invite.create"
    audit.record(tx, team_id, info.created_by, action, f"{invite_id} for {name} ({role})")
    return IssuedInvite(
        **info.model_dump(), secret=secret, address=meta.get(tx, meta.PUBLIC_ADDRESS)
    )


def create(tx: Tx, caller: Caller, request: NewInvite) -> IssuedInvite:
    """Only a member can add a device of their own: an admin who could would be able to read and send as them."""
    if request.member is None:
        if caller.role == "bot":
            raise Unauthorized("A bot has no devices. Ask an admin for another token.")
        name, role, member_id = caller.member, caller.role, caller.member_id
    else:
        authorize(caller, "admin")
        name, role, member_id = checked_name(request.member, caller.limits), request.role, None
        check_name_is_free(tx, caller.team_id, name)
    seconds = request.expires_seconds or caller.limits.invite_seconds
    return issue(
        tx, caller.team_id, name, role, seconds, member_id=member_id, created_by=caller.member_id
    )


def list_invites(tx: Tx, caller: Caller, _: Empty) -> Invites:
    rows = tx.all(_OPEN, caller.team_id, tx.now)
    return Invites(
        invites=[
            _info(row)
            for row in rows
            if caller.role == "admin" or row["member_id"] == caller.member_id
        ]
    )


def revoke(tx: Tx, caller: Caller, request: InviteRef) -> Empty:
    for invite in list_invites(tx, caller, Empty()).invites:
        if fold(request.invite) in (invite.invite_id, fold(invite.member)):
            tx.run("UPDATE invites SET revoked_at = ? WHERE id = ?", tx.now, invite.invite_id)
            audit.record(
                tx,
                caller.team_id,
                caller.member,
                "invite.revoke",
                f"{invite.invite_id} for {invite.member}",
            )
            return Empty()
    raise NotFound("There is no such open invite. `brigade invite --list` shows them.")


def join(tx: Tx, limits: Limits, request: Join) -> Me:
    invite = tx.one(
        "SELECT i.*, t.hash AS token_hash FROM invites i LEFT JOIN tokens t ON t.id = i.token_id WHERE i.hash = ?",
        digest(request.secret),
    )
    if invite is None:
        raise Unauthenticated("The relay does not know this invite. Ask your admin for a new one.")
    if invite["token_hash"] != digest(
        request.token
    ):  # else it is a retry, and gets the same answer
        if invite["token_id"] or invite["revoked_at"] or invite["expires_at"] <= tx.now:
            why = (
                "was already used"
                if invite["token_id"]
                else "was revoked"
                if invite["revoked_at"]
                else "has expired"
            )
            raise Unauthenticated(f"This invite {why}. Ask your admin for a new one.")
        check_length("device's name", request.device, limits.summary_chars, "summary_chars")
        member_id = invite["member_id"] or add_member(
            tx, invite["team_id"], invite["name"], invite["role"]
        )
        token_id = add_token(tx, member_id, request.token, request.device)
        tx.run("UPDATE invites SET token_id = ? WHERE id = ?", token_id, invite["id"])
        audit.record(
            tx, invite["team_id"], invite["name"], "member.join", f"{token_id} with {invite['id']}"
        )
    return me(tx, authenticate(tx, request.token, limits), Empty())
