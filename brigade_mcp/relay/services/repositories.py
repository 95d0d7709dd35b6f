"""The repositories in which a team has worked. Mail may wait for those, and for no mistyped one."""

from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.wire.text import fold


def remember(tx: Batch, team_id: str, name: str) -> None:
    tx.run(
        "INSERT INTO repositories (team_id, name, opened_at) VALUES (?, ?, ?) "
        "ON CONFLICT (team_id, name) DO UPDATE SET opened_at = excluded.opened_at",
        team_id,
        name,
        tx.now,
    )


def is_known(tx: Tx, team_id: str, name: str) -> bool:
    # Names are stored as they were reported, as a migration cannot fold them the way Python does.
    names = tx.texts("SELECT name FROM repositories WHERE team_id = ?", team_id)
    return fold(name) in map(fold, names)
