"""Who is calling, and whether they may."""

import re
from typing import NamedTuple, Protocol, TypeVar

from brigade_mcp.relay.services import browser_life
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import CREDENTIAL, Batch
from brigade_mcp.relay.store.select import Select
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


class Bearer(NamedTuple):
    """A token, with all that its requests need to know of its member."""

    id: str
    expires_at: float | None
    revoked_at: float | None
    send_only: int
    last_used_at: float | None
    version: str | None
    gateway: str | None
    is_browser: int
    member_id: str
    team_id: str
    member: str
    role: str


# It is one query, as after a restart every session asks at once.
BEARERS = Select(
    Bearer,
    "tokens t JOIN members m ON m.id = t.member_id",
    revoked_at="coalesce(t.revoked_at, m.removed_at)",
    is_browser="CAST(EXISTS (SELECT 1 FROM browsers WHERE token_id = t.id) AS INTEGER)",
    team_id="m.team_id",
    member="m.name",
    role="m.role",
)


def authenticate(tx: Tx, token: str, limits: Limits) -> Caller:
    bearer = check_credential(tx, BEARERS.one(tx, "WHERE t.hash = ?", digest(token)))
    return Caller(
        team_id=bearer.team_id,
        member_id=bearer.member_id,
        member=bearer.member,
        role=bearer.role,
        token_id=bearer.id,
        send_only=bool(bearer.send_only),
        last_used_at=bearer.last_used_at,
        version=bearer.version,
        limits=limits,
        is_browser=bool(bearer.is_browser),
        gateway=bearer.gateway,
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


def expect_use(tx: Batch, caller: Caller) -> None:
    """Say what `record_use` will read."""
    CREDENTIAL.expect(tx, caller.token_id)


def record_use(tx: Batch, caller: Caller, version: str | None) -> Caller:
    caller = recheck(tx, caller, "sender")
    if caller.is_browser:
        browser_life.renew(tx, caller.token_id)
    version = version or caller.version
    tx.set_token_use(caller.token_id, version)
    return caller._replace(last_used_at=tx.now, version=version)
