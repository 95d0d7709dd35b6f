"""Facts about the relay itself, kept in the database so that every node and every backup has them."""

from brigade_mcp.relay.store.base import Tx

PUBLIC_ADDRESS = "public_address"  # empty where the relay listens on loopback and was told no other
LOCAL_ADDRESS = "local_address"
CERTIFICATE = "certificate"


def get(tx: Tx, key: str) -> str | None:
    return tx.value("SELECT value FROM meta WHERE key = ?", key) or None


def put(tx: Tx, key: str, value: str) -> None:
    tx.run(
        "INSERT INTO meta (key, value) VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value",
        key,
        value,
    )
