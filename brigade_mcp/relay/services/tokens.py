"""Tokens: one for each device of a person, and named, expiring ones for bots."""

from brigade_mcp.relay.services import audit, meta
from brigade_mcp.relay.services.access import LIVE_TOKEN
from brigade_mcp.relay.services.context import Caller, access_topic, checked_name
from brigade_mcp.relay.services.directory import add_member, find_member
from brigade_mcp.relay.store.base import Row, Tx
from brigade_mcp.wire.admin import IssuedToken, NewToken, Rotation, TokenInfo, TokenRef, Tokens
from brigade_mcp.wire.errors import Conflict, NotFound, Unauthorized
from brigade_mcp.wire.ids import digest, new_id, new_token, normal_id
from brigade_mcp.wire.model import Empty

_LIVE = (
    "SELECT t.*, m.name AS member, m.role FROM tokens t JOIN members m ON m.id = t.member_id "
    f"WHERE m.team_id = ? AND {LIVE_TOKEN}"
)


def add_token(
    tx: Tx,
    member_id: str,
    token: str,
    name: str,
    *,
    send_only: bool = False,
    lifetime: float | None = None,
) -> str:
    if tx.one("SELECT 1 FROM tokens WHERE hash = ?", digest(token)):
        raise Conflict("That token is already in use. Make a new one.")
    token_id = new_id("tok")
    tx.insert(
        "tokens",
        id=token_id,
        hash=digest(token),
        member_id=member_id,
        name=name,
        send_only=int(send_only),
        created_at=tx.now,
        lifetime=lifetime,
        expires_at=lifetime and tx.now + lifetime,
    )
    return token_id


def live_tokens(tx: Tx, team_id: str) -> list[Row]:
    return tx.all(f"{_LIVE} ORDER BY m.name_key, t.created_at", team_id, tx.now)


def _info(row: Row) -> TokenInfo:
    return TokenInfo(
        token_id=row["id"],
        kind="bot" if row["role"] == "bot" else "device",
        send_only=bool(row["send_only"]),
        **{
            name: row[name]
            for name in ("member", "name", "created_at", "expires_at", "last_used_at")
        },
    )


def _find(tx: Tx, caller: Caller, token_id: str) -> Row:
    row = tx.one(f"{_LIVE} AND t.id = ?", caller.team_id, tx.now, normal_id(token_id))
    if row is None or (row["member_id"] != caller.member_id and caller.role != "admin"):
        raise NotFound("There is no such token. `brigade token list` shows the ids.")
    return row


def _issue(
    tx: Tx, caller: Caller, member_id: str, name: str, send_only: bool, lifetime: float | None
) -> IssuedToken:
    token = new_token()
    token_id = add_token(tx, member_id, token, name, send_only=send_only, lifetime=lifetime)
    info = _info(_find(tx, caller, token_id))
    return IssuedToken(**info.model_dump(), token=token, address=meta.get(tx, meta.PUBLIC_ADDRESS))


def list_tokens(tx: Tx, caller: Caller, _: Empty) -> Tokens:
    rows = live_tokens(tx, caller.team_id)
    return Tokens(
        tokens=[
            _info(row)
            for row in rows
            if caller.role == "admin" or row["member_id"] == caller.member_id
        ]
    )


def create(tx: Tx, caller: Caller, request: NewToken) -> IssuedToken:
    """A bot is a member of its own, so its token neither speaks as the admin nor reads the admin's mail."""
    name = checked_name(request.name, caller.limits)
    bot = find_member(tx, caller.team_id, name)
    member_id = (
        bot["id"] if bot and bot["role"] == "bot" else add_member(tx, caller.team_id, name, "bot")
    )
    issued = _issue(tx, caller, member_id, name, request.send_only, request.expires_seconds)
    audit.record(tx, caller.team_id, caller.member, "token.create", f"{issued.token_id} of {name}")
    return issued


def rotate(tx: Tx, caller: Caller, request: Rotation) -> IssuedToken:
    old = _find(tx, caller, request.token_id)
    if old["role"] == "bot":
        # A bot that could renew its own token would never expire.
        if caller.role != "admin":
            raise Unauthorized("Only an admin can rotate a bot's token.")
    elif old["id"] != caller.token_id:
        raise Unauthorized(
            "A device's token is rotated on that device. From here it can only be revoked."
        )
    issued = _issue(
        tx, caller, old["member_id"], old["name"], bool(old["send_only"]), old["lifetime"]
    )
    if request.grace_seconds:
        ends = min(tx.now + request.grace_seconds, old["expires_at"] or float("inf"))
        tx.run("UPDATE tokens SET expires_at = ? WHERE id = ?", ends, old["id"])
        tx.wake(access_topic(old["member_id"]))
    audit.record(
        tx, caller.team_id, caller.member, "token.rotate", f"{old['id']} to {issued.token_id}"
    )
    return issued


def revoke(tx: Tx, caller: Caller, request: TokenRef) -> Empty:
    row = _find(tx, caller, request.token_id)
    if [token["id"] for token in live_tokens(tx, caller.team_id) if token["role"] == "admin"] == [
        row["id"]
    ]:
        raise Conflict(
            "That is the last token of the last admin. Run `brigade token rotate` instead."
        )
    tx.run("UPDATE tokens SET revoked_at = ? WHERE id = ?", tx.now, row["id"])
    # Whoever had the token could have made an invite to come back with.
    tx.run(
        "UPDATE invites SET revoked_at = ? WHERE member_id = ? AND token_id IS NULL",
        tx.now,
        row["member_id"],
    )
    tx.wake(access_topic(row["member_id"]))
    audit.record(
        tx, caller.team_id, caller.member, "token.revoke", f"{row['id']} of {row['member']}"
    )
    return Empty()
