"""Facts about the relay itself. They are in the database, so every node and backup has them."""

from brigade_mcp.relay.store.base import Tx

# This is empty where the relay listens on loopback and was told no other address.
PUBLIC_ADDRESS = "public_address"
LOCAL_ADDRESS = "local_address"
CERTIFICATE = "certificate"


def get(tx: Tx, key: str) -> str | None:
    values = tx.texts("SELECT value FROM meta WHERE key = ? AND value <> ''", key)
    return values[0] if values else None


def put(tx: Tx, key: str, value: str) -> None:
    tx.run(
        "INSERT INTO meta (key, value) VALUES (?, ?) "
        "ON CONFLICT (key) DO UPDATE SET value = excluded.value",
        key,
        value,
    )
