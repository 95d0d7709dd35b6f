"""Picks the store for a path or a URL."""

from pathlib import Path

from brigade_mcp.relay.store.interface import Store
from brigade_mcp.relay.store.sqlite import SqliteStore
from brigade_mcp.wire.errors import InvalidInput, Unavailable


def sqlite_path(database: str) -> Path | None:
    """The file that `database` names, or None if it is a PostgreSQL URL."""
    if database.startswith(("postgresql://", "postgres://")):
        return None
    if "://" in database:
        raise InvalidInput("A database is a file's path, or a URL that starts with postgresql://.")
    return Path(database).expanduser()


def open_store(database: str) -> Store:
    path = sqlite_path(database)
    if path:
        return SqliteStore(path)
    try:
        from brigade_mcp.relay.store.postgres import PostgresStore
    except ImportError:
        raise Unavailable(
            "PostgreSQL needs the `postgres` extra: in a clone, run pip install '.[postgres]'."
        ) from None
    return PostgresStore(database)
