"""Who reads their mail in a browser alone."""

from typing import NamedTuple

from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.lookup import Lookup
from brigade_mcp.relay.store.select import Select


class Device(NamedTuple):
    """One of a member's tokens."""

    member_id: str
    is_browser: int


DEVICES = Select(
    Device,
    "tokens t LEFT JOIN browsers b ON b.token_id = t.id",
    is_browser="CASE WHEN b.token_id IS NULL THEN 0 ELSE 1 END",
)
ONLY_BROWSERS: Lookup[str, bool] = Lookup(
    DEVICES,
    "WHERE t.member_id IN ({member_id}) AND t.revoked_at IS NULL "
    "AND (t.expires_at IS NULL OR t.expires_at > {now})",
    lambda devices: bool(devices) and all(device.is_browser for device in devices),
)


def has_only_browsers(tx: Tx, member_id: str) -> bool:
    """Whether the member can have no session, so that all their mail is for them to read."""
    return ONLY_BROWSERS.get(tx, member_id)
