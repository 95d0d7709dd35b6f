"""Tokens: one for each device or browser of a person, and named, expiring ones for bots."""

from typing import NamedTuple

from brigade_mcp.relay.services import audit, browser_life, edit_life, leases, meta, topics
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.directory import add_member, find_member
from brigade_mcp.relay.services.names import checked_name
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.tables import TOKENS, TokenRow
from brigade_mcp.wire.admin import IssuedToken, NewToken, Rotation, TokenInfo, TokenRef, Tokens
from brigade_mcp.wire.errors import Conflict, InvalidInput, NotFound, Unauthorized
from brigade_mcp.wire.ids import digest, new_id, new_token, normal_id
from brigade_mcp.wire.model import Empty

_IS_LIVE = "t.revoked_at IS NULL AND (t.expires_at IS NULL OR t.expires_at > ?)"


class MemberToken(NamedTuple):
    """A token, with the member whom it speaks for."""

    id: str
    member_id: str
    member: str
    role: str
    name: str
    send_only: int
    gateway: str | None
    created_at: float
    lifetime: float | None
    expires_at: float | None
    last_used_at: float | None
    version: str | None
    shown_to: str | None
    kind: str
    # For a browser, the device with which it ends.
    device_id: str | None


MEMBER_TOKENS = Select(
    MemberToken,
    "tokens t JOIN members m ON m.id = t.member_id LEFT JOIN browsers b ON b.token_id = t.id",
    member="m.name",
    role="m.role",
    kind=(
        "CASE WHEN m.role = 'bot' THEN 'bot' "
        "WHEN b.token_id IS NULL THEN 'device' ELSE 'browser' END"
    ),
    device_id="b.device_id",
)


def live_tokens(tx: Tx, team_id: str) -> list[MemberToken]:
    clauses = f"WHERE m.team_id = ? AND {_IS_LIVE} ORDER BY m.name_key, t.created_at"
    return MEMBER_TOKENS.all(tx, clauses, team_id, tx.now)


def of_member(tx: Tx, member_id: str) -> list[MemberToken]:
    """The member's working tokens."""
    return MEMBER_TOKENS.all(tx, f"WHERE t.member_id = ? AND {_IS_LIVE}", member_id, tx.now)


def can_only_send(tx: Tx, member_id: str) -> bool:
    """Whether a bot is send-only. One with no working token counts as what it was last."""
    live = TOKENS.all(tx, f"WHERE member_id = ? AND {_IS_LIVE}", member_id, tx.now)
    known = live or TOKENS.all(
        tx, "WHERE member_id = ? ORDER BY created_at DESC LIMIT 1", member_id
    )
    return all(token.send_only for token in known)


def add_token(
    tx: Batch,
    token: str,
    *,
    member_id: str,
    name: str,
    send_only: bool = False,
    gateway: str | None = None,
    lifetime: float | None = None,
    shown_to: str | None = None,
    replaces: str | None = None,
) -> str:
    """Store a token's hash, and return the token's id."""
    if tx.exists("SELECT 1 FROM tokens WHERE hash = ?", digest(token)):
        raise Conflict("That token is already in use. Make a new one.")
    row = TokenRow(
        id=new_id("tok"),
        hash=digest(token),
        member_id=member_id,
        name=name,
        send_only=int(send_only),
        created_at=tx.now,
        lifetime=lifetime,
        expires_at=tx.now + lifetime if lifetime else None,
        shown_to=shown_to,
        replaces=replaces,
        gateway=gateway,
    )
    TOKENS.insert(tx, row)
    return row.id


def describe(token: MemberToken) -> TokenInfo:
    return TokenInfo(
        token_id=token.id,
        member=token.member,
        name=token.name,
        kind=token.kind,
        send_only=bool(token.send_only),
        gateway=token.gateway,
        created_at=token.created_at,
        expires_at=token.expires_at,
        last_used_at=token.last_used_at,
    )


def _may_manage(caller: Caller, token: MemberToken) -> bool:
    return caller.role == "admin" or token.member_id == caller.member_id


def _find(tx: Tx, caller: Caller, token_id: str) -> MemberToken:
    clauses = f"WHERE m.team_id = ? AND t.id = ? AND {_IS_LIVE}"
    token = MEMBER_TOKENS.one(tx, clauses, caller.team_id, normal_id(token_id), tx.now)
    if token is None or not _may_manage(caller, token):
        raise NotFound("There is no such token. `brigade token list` shows the ids.")
    return token


def _issued(tx: Tx, caller: Caller, token_id: str, token: str) -> IssuedToken:
    info = describe(_find(tx, caller, token_id))
    return IssuedToken(**info.model_dump(), token=token, address=meta.get(tx, meta.PUBLIC_ADDRESS))


def list_tokens(tx: Tx, caller: Caller, _: Empty) -> Tokens:
    live = live_tokens(tx, caller.team_id)
    return Tokens(tokens=[describe(token) for token in live if _may_manage(caller, token)])


def create(tx: Batch, caller: Caller, request: NewToken) -> IssuedToken:
    """A bot is a member of its own, so its token neither speaks as the admin nor reads their mail.

    A second token for a bot does read that bot's mail, so the audit log says when one is made.
    """
    name = checked_name(request.name, caller.limits)
    if request.send_only and request.gateway == "slack":
        raise InvalidInput("The slack gateway must read its answers, so it cannot be send-only.")
    send_only = request.send_only or request.gateway == "notify"
    existing = find_member(tx, caller.team_id, name)
    if existing and existing.role == "bot":
        member_id = existing.id
        powers = "send as it" if send_only else "send as it and read its mail"
        remark = f" (an existing bot: this token can {powers})"
    else:
        member_id = add_member(tx, caller.team_id, name, "bot")
        remark = ""
    if request.gateway:
        remark += f", for the {request.gateway} gateway"
    token = new_token()
    token_id = add_token(
        tx,
        token,
        member_id=member_id,
        name=name,
        send_only=send_only,
        gateway=request.gateway,
        lifetime=request.expires_seconds,
        shown_to=caller.member_id,
    )
    audit.record(tx, caller, "token.create", f"{token_id} of {name}{remark}")
    return _issued(tx, caller, token_id, token)


def rotate(tx: Batch, caller: Caller, request: Rotation) -> IssuedToken:
    old = _find(tx, caller, request.token_id)
    if old.kind == "browser":
        raise Unauthorized("A browser's token cannot be rotated. Revoke it, and sign in again.")
    if old.role == "bot":
        # A bot that could renew its own token would never expire.
        if caller.role != "admin":
            raise Unauthorized("Only an admin can rotate a bot's token.")
    elif old.id != caller.token_id:
        raise Unauthorized(
            "A device's token is rotated on that device. From here it can only be revoked."
        )
    token = new_token()
    token_id = add_token(
        tx,
        token,
        member_id=old.member_id,
        name=old.name,
        send_only=bool(old.send_only),
        gateway=old.gateway,
        lifetime=old.lifetime,
        shown_to=caller.member_id if old.role == "bot" else None,
        replaces=old.id,
    )
    if request.grace_seconds:
        ends = min(tx.now + request.grace_seconds, old.expires_at or float("inf"))
        tx.run("UPDATE tokens SET expires_at = ? WHERE id = ?", ends, old.id)
        browser_life.hand_over(tx, old.id, token_id)
        tx.wake(topics.access(old.member_id))
    audit.record(tx, caller, "token.rotate", f"{old.id} to {token_id}")
    return _issued(tx, caller, token_id, token)


def revoke(tx: Batch, caller: Caller, request: TokenRef) -> Empty:
    token = _find(tx, caller, request.token_id)
    admin_tokens = [each for each in live_tokens(tx, caller.team_id) if each.role == "admin"]
    if admin_tokens and all(token.id in (each.id, each.device_id) for each in admin_tokens):
        raise Conflict(
            "That is the last token of the last admin. Run `brigade token rotate` instead."
        )
    if TOKENS.only(tx, "WHERE id = ?", caller.token_id).replaces == token.id:
        # This ends a device's rotation. Its sessions switch by themselves, and keep their mail.
        tx.run(
            "UPDATE sessions SET token_id = ? WHERE member_id = ? AND token_id = ?",
            caller.token_id,
            token.member_id,
            token.id,
        )
        browser_life.hand_over(tx, token.id, caller.token_id)
    end_token(tx, token)
    audit.record(tx, caller, "token.revoke", f"{token.id} of {token.member}")
    return Empty()


def end_token(tx: Batch, token: MemberToken) -> None:
    """Revoke a token, end its streams, sessions and browsers, and pass the sessions' mail on."""
    tx.run("UPDATE tokens SET revoked_at = ? WHERE id = ?", tx.now, token.id)
    browser_life.end_with_device(tx, token.id)
    # Whoever had the token could have made an invite to come back with.
    tx.run(
        "UPDATE invites SET revoked_at = ? WHERE member_id = ? AND token_id IS NULL",
        tx.now,
        token.member_id,
    )
    leases.end_for_token(tx, token.member_id, token.id)
    edit_life.end_for_token(tx, token.member_id, token.id)
    tx.wake(topics.access(token.member_id))
