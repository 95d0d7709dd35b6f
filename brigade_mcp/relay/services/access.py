"""Who is calling, and whether they may."""

from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.wire.api import Access
from brigade_mcp.wire.errors import Unauthenticated, Unauthorized
from brigade_mcp.wire.ids import digest
from brigade_mcp.wire.limits import Limits

LAST_USE_PRECISION = 60  # seconds; recording every use would turn each read into a write
LIVE_TOKEN = "t.revoked_at IS NULL AND (t.expires_at IS NULL OR t.expires_at > ?)"


def authenticate(tx: Tx, token: str, limits: Limits) -> Caller:
    row = tx.one(
        "SELECT m.team_id, m.id, m.name, m.role, t.id, t.send_only, t.last_used_at, t.expires_at, t.revoked_at "
        "FROM tokens t JOIN members m ON m.id = t.member_id WHERE t.hash = ?",
        digest(token),
    )
    if row is None:
        raise Unauthenticated(
            "The relay does not know this token. Get an invite, then run `brigade join`."
        )
    team_id, member_id, member, role, token_id, send_only, last_used_at, expires_at, revoked_at = (
        row
    )
    check_token(tx, expires_at, revoked_at)
    return Caller(
        team_id,
        member_id,
        member,
        role,
        token_id,
        bool(send_only),
        last_used_at,
        expires_at,
        limits,
    )


def check_token(tx: Tx, expires_at: float | None, revoked_at: float | None) -> None:
    if revoked_at is not None:
        raise Unauthenticated(
            "This token was revoked. Ask an admin for a new invite, then run `brigade join`."
        )
    if expires_at is not None and expires_at <= tx.now:
        raise Unauthenticated("This token has expired. Ask an admin for a new one.")


def token_ends(tx: Tx, token_ids: list[str]) -> dict[str, tuple[float | None, float | None]]:
    """A loader of what `check_token` takes."""
    rows = tx.among("SELECT id, expires_at, revoked_at FROM tokens WHERE id IN", token_ids)
    return {token_id: (expires_at, revoked_at) for token_id, expires_at, revoked_at in rows}


def authorize(caller: Caller, access: Access) -> None:
    if caller.send_only and access in ("member", "admin"):
        raise Unauthorized("This token can only send. Ask an admin for one without --send-only.")
    if access == "admin" and caller.role != "admin":
        raise Unauthorized("Only an admin of the team can do this.")


def record_use(tx: Tx, caller: Caller) -> None:
    tx.run("UPDATE tokens SET last_used_at = ? WHERE id = ?", tx.now, caller.token_id)
