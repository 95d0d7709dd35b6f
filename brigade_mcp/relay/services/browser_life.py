"""How long a browser's token lasts: while it is in use, and no longer than its device's."""

from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import TOKENS

_DAY = 86_400

# A device can sign its browser in again. Someone with only a browser would be locked out.
_IDLE_SECONDS_WITH_DEVICE = 30 * _DAY
IDLE_SECONDS_ALONE = 365 * _DAY

_OF_DEVICE = "SELECT token_id FROM browsers WHERE device_id = ?"


def is_browser(tx: Tx, token_id: str) -> bool:
    return tx.exists("SELECT 1 FROM browsers WHERE token_id = ?", token_id)


def device_of(tx: Tx, token_id: str) -> str | None:
    """The token of the device that signed a browser in. None if an invite did."""
    found = tx.texts(
        "SELECT device_id FROM browsers WHERE token_id = ? AND device_id IS NOT NULL", token_id
    )
    return found[0] if found else None


def begin(tx: Batch, token_id: str, device_id: str | None) -> None:
    """Make a new token a browser's."""
    tx.run("INSERT INTO browsers (token_id, device_id) VALUES (?, ?)", token_id, device_id)
    renew(tx, token_id)


def renew(tx: Batch, token_id: str) -> None:
    device_id = device_of(tx, token_id)
    if device_id is None:
        ends = tx.now + IDLE_SECONDS_ALONE
    else:
        device = TOKENS.only(tx, "WHERE id = ?", device_id)
        ends = min(tx.now + _IDLE_SECONDS_WITH_DEVICE, device.expires_at or float("inf"))
    tx.run("UPDATE tokens SET expires_at = ? WHERE id = ?", ends, token_id)


def hand_over(tx: Batch, device_id: str, successor_id: str) -> None:
    """Keep a device's browsers signed in when its token is rotated."""
    tx.run("UPDATE browsers SET device_id = ? WHERE device_id = ?", successor_id, device_id)


def end_with_device(tx: Batch, device_id: str) -> None:
    """Whoever has a lost laptop has its browser too."""
    tx.run(
        f"UPDATE tokens SET revoked_at = ? WHERE revoked_at IS NULL AND id IN ({_OF_DEVICE})",
        tx.now,
        device_id,
    )
