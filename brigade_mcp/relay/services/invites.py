"""Invites, and joining with one."""

import secrets

from brigade_mcp.relay.services import access, audit, members, meta, tokens
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.directory import add_member, check_name_is_free, open_invites
from brigade_mcp.relay.services.names import check_length, checked_name
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import INVITES, MEMBERS, TEAMS, TOKENS, InviteRow
from brigade_mcp.wire.admin import InviteInfo, InviteRef, Invites, IssuedInvite, Join, Me, NewInvite
from brigade_mcp.wire.errors import Conflict, NotFound, Unauthenticated, Unauthorized
from brigade_mcp.wire.ids import digest, new_id
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.text import fold


def _describe(tx: Tx, invite: InviteRow) -> InviteInfo:
    inviter = MEMBERS.one(tx, "WHERE id = ?", invite.created_by)
    return InviteInfo(
        invite_id=invite.id,
        member=invite.name,
        role=invite.role,
        new_device=invite.member_id is not None,
        created_by=inviter.name if inviter else audit.OPERATOR,
        expires_at=invite.expires_at,
    )


def issue(
    tx: Batch,
    *,
    team_id: str,
    name: str,
    role: str,
    seconds: int,
    member_id: str | None = None,
    created_by: str | None = None,
) -> IssuedInvite:
    """Make an invite, in place of any that is open for the name.

    With `member_id` it adds a device to that member. With no `created_by` it is the operator's.
    """
    tx.run(
        "UPDATE invites SET revoked_at = ? WHERE team_id = ? AND name_key = ? AND token_id IS NULL",
        tx.now,
        team_id,
        fold(name),
    )
    secret = secrets.token_hex(20)
    invite = InviteRow(
        id=new_id("inv"),
        hash=digest(secret),
        team_id=team_id,
        name=name,
        name_key=fold(name),
        role=role,
        member_id=member_id,
        created_by=created_by,
        expires_at=tx.now + seconds,
    )
    INVITES.insert(tx, invite)
    info = _describe(tx, invite)
    audit.record_as(
        tx,
        team_id=team_id,
        actor=info.created_by,
        action="invite.device" if member_id else "invite.create",
        subject=f"{invite.id} for {name} ({role})",
    )
    address = meta.get(tx, meta.PUBLIC_ADDRESS)
    return IssuedInvite(**info.model_dump(), secret=secret, address=address)


def create(tx: Batch, caller: Caller, request: NewInvite) -> IssuedInvite:
    """Members add their own devices. An admin who could would be able to read and send as them."""
    seconds = request.expires_seconds or caller.limits.invite_seconds
    if request.member is None:
        if caller.role == "bot":
            raise Unauthorized("A bot has no devices. Ask an admin for another token.")
        return issue(
            tx,
            team_id=caller.team_id,
            name=caller.member,
            role=caller.role,
            seconds=seconds,
            member_id=caller.member_id,
            created_by=caller.member_id,
        )
    access.authorize(caller, "admin")
    name = checked_name(request.member, caller.limits)
    check_name_is_free(tx, caller.team_id, name)
    return issue(
        tx,
        team_id=caller.team_id,
        name=name,
        role=request.role,
        seconds=seconds,
        created_by=caller.member_id,
    )


def _visible_to(tx: Tx, caller: Caller) -> list[InviteRow]:
    return [
        invite
        for invite in open_invites(tx, caller.team_id)
        if caller.role == "admin" or invite.member_id == caller.member_id
    ]


def list_invites(tx: Tx, caller: Caller, _: Empty) -> Invites:
    return Invites(invites=[_describe(tx, invite) for invite in _visible_to(tx, caller)])


def revoke(tx: Batch, caller: Caller, request: InviteRef) -> Empty:
    for invite in _visible_to(tx, caller):
        if fold(request.invite) in (invite.id, invite.name_key):
            tx.run("UPDATE invites SET revoked_at = ? WHERE id = ?", tx.now, invite.id)
            audit.record(tx, caller, "invite.revoke", f"{invite.id} for {invite.name}")
            return Empty()
    raise NotFound("There is no such open invite. `brigade invite --list` shows them.")


def with_secret(tx: Tx, secret: str) -> InviteRow:
    invite = INVITES.one(tx, "WHERE hash = ?", digest(secret))
    if invite is None:
        raise Unauthenticated("The relay does not know this invite. Ask your admin for a new one.")
    return invite


def join(tx: Batch, limits: Limits, request: Join) -> Me:
    """Trade an invite for membership. A retry with the same token gets the same answer."""
    invite = with_secret(tx, request.secret)
    used_by = TOKENS.one(tx, "WHERE id = ?", invite.token_id)
    is_retry = used_by is not None and used_by.hash == digest(request.token)
    if not is_retry:
        check_open(tx, invite)
        _check_meant_for_device(tx, invite, request.held_token_ids)
        check_length("device's name", request.device, limits.summary_chars, "summary_chars")
        _use(tx, invite, request)
    return members.me(tx, access.authenticate(tx, request.token, limits), Empty())


def check_open(tx: Tx, invite: InviteRow) -> None:
    if invite.token_id:
        why = "was already used"
    elif invite.revoked_at:
        why = "was revoked"
    elif invite.expires_at <= tx.now:
        why = "has expired"
    else:
        return
    raise Unauthenticated(f"This invite {why}. Ask your admin for a new one.")


def _check_meant_for_device(tx: Tx, invite: InviteRow, held_token_ids: list[str]) -> None:
    """A device keeps one membership of a team, so the join would replace one that works."""
    for token in tokens.live_tokens(tx, invite.team_id) if held_token_ids else ():
        if token.id in held_token_ids and token.member_id != invite.member_id:
            team = TEAMS.only(tx, "WHERE id = ?", invite.team_id)
            raise Conflict(
                f"This invite is for {invite.name}, and this device is already in {team.name} as "
                f"{token.member}. The invite is still unused: pass it on to {invite.name}. "
                "To use it here, first run `brigade leave --forget`."
            )


def _use(tx: Batch, invite: InviteRow, request: Join) -> None:
    member_id = invite.member_id or add_member(tx, invite.team_id, invite.name, invite.role)
    token_id = tokens.add_token(tx, request.token, member_id=member_id, name=request.device)
    tx.run("UPDATE invites SET token_id = ? WHERE id = ?", token_id, invite.id)
    audit.record_as(
        tx,
        team_id=invite.team_id,
        actor=invite.name,
        action="member.join",
        subject=f"{token_id} with {invite.id}",
    )
