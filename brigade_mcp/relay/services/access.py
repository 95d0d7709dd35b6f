"""Who is calling, and whether they may."""

import re
from typing import Protocol, TypeVar

from brigade_mcp.relay.services import browser_life
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import CREDENTIAL, Batch
from brigade_mcp.relay.store.tables import MEMBERS, TOKENS
from brigade_mcp.relay.store.views import Credential
from brigade_mcp.wire.api import Access
from brigade_mcp.wire.errors import Unauthenticated, Unauthorized
from brigade_mcp.wire.ids import digest
from brigade_mcp.wire.limits import MINUTE, Limits

_UNKNOWN = "The relay does not know this token. Get an invite, then run `brigade join`."


class _Revocable(Protocol):
    @property
    def expires_at(self) -> float | None: ...

    @property
    def revoked_at(self) -> float | None: ...


C = TypeVar("C", bound=_Revocable)


def authenticate(tx: Tx, token: str, limits: Limits) -> Caller:
    row = TOKENS.one(tx, "WHERE hash = ?", digest(token))
    if row is None:
        raise Unauthenticated(_UNKNOWN)
    check_credential(tx, read_credential(tx, row.id))
    member = MEMBERS.only(tx, "WHERE id = ?", row.member_id)
    return Caller(
        team_id=member.team_id,
        member_id=member.id,
        member=member.name,
        role=member.role,
        token_id=row.id,
        send_only=bool(row.send_only),
        last_used_at=row.last_used_at,
        version=row.version,
        limits=limits,
        is_browser=browser_life.is_browser(tx, row.id),
        gateway=row.gateway,
    )


def read_credential(tx: Tx, token_id: str) -> Credential | None:
    return CREDENTIAL.get(tx, token_id)


def check_credential(tx: Tx, credential: C | None) -> C:
    """Refuse a token that is unknown, revoked or expired, or whose member was removed."""
    if credential is None:
        raise Unauthenticated(_UNKNOWN)
    if credential.revoked_at is not None:
        raise Unauthenticated(
            "This token was revoked. Ask an admin for a new invite, then run `brigade join`."
        )
    if credential.expires_at is not None and credential.expires_at <= tx.now:
        raise Unauthenticated("This token has expired. Ask an admin for a new one.")
    return credential


def recheck(tx: Tx, caller: Caller, access: Access) -> Caller:
    """The caller as this transaction finds them, if they still have that access.

    A node identifies a caller before the transaction, often from memory. By now they may have been
    removed or demoted.
    """
    credential = check_credential(tx, read_credential(tx, caller.token_id))
    if credential.role != caller.role:
        caller = caller._replace(role=credential.role)
    authorize(caller, access)
    return caller


def authorize(caller: Caller, access: Access) -> None:
    if caller.send_only and access in ("member", "admin"):
        raise Unauthorized("This token can only send. Ask an admin for one without --send-only.")
    if access == "admin" and caller.role != "admin":
        raise Unauthorized("Only an admin of the team can do this.")


def use_is_recorded(caller: Caller, version: str | None, now: float) -> bool:
    """Whether the token's last use is known to the minute, and its version is up to date.

    Recording every use would turn each read into a write. So would recording every change of
    version, as old and new processes share a token after an upgrade.
    """
    if caller.last_used_at is None or abs(now - caller.last_used_at) >= MINUTE:
        return False
    if version is None or version == caller.version:
        return True
    return _version_numbers(version) <= _version_numbers(caller.version or "")


def _version_numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall("[0-9]+", version)]


def record_use(tx: Batch, caller: Caller, version: str | None) -> Caller:
    caller = recheck(tx, caller, "sender")
    if caller.is_browser:
        browser_life.renew(tx, caller.token_id)
    version = version or caller.version
    tx.run(
        "UPDATE tokens SET last_used_at = ?, version = ? WHERE id = ?",
        tx.now,
        version,
        caller.token_id,
    )
    return caller._replace(last_used_at=tx.now, version=version)
