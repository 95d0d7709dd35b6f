"""Picks the store for a path or a URL."""

from pathlib import Path

from brigade_mcp.relay.store.base import Store
from brigade_mcp.relay.store.sqlite import SqliteStore
from brigade_mcp.wire.errors import InvalidInput, Unavailable


def sqlite_path(database: str) -> Path | None:
    """None for PostgreSQL."""
    if database.startswith(("postgresql://", "postgres://")):
        return None
    if "://" in database:
        raise InvalidInput("A database is a file's path, or a URL that starts with postgresql://.")
    return Path(database).expanduser()


def open_store(database: str) -> Store:
    if path := sqlite_path(database):
        return SqliteStore(path)
    try:
        from brigade_mcp.relay.store.postgres import PostgresStore
    except ImportError:
        raise Unavailable(
            "PostgreSQL needs the `postgres` extra: in a clone, run pip install '.[postgres]'."
        ) from None
    return PostgresStore(database)
