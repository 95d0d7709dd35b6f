"""Wake-ups between the nodes that share a PostgreSQL database.

A commit adds one row with its topics. Every node reads the new rows when NOTIFY prompts it, and
once a second in case it did not.
"""

from collections.abc import AsyncIterator, Collection
from typing import Any, NamedTuple

import psycopg
from psycopg.rows import args_row

from brigade_mcp.relay.store.postgres_tx import PostgresTx

_POLL_SECONDS = 1.0

# The lock is held from taking a row's number until the commit, so rows appear in the order of
# their numbers and a reader skips none. All four statements go out as one message, so a node that
# freezes cannot keep the lock. PostgreSQL already makes commits with a NOTIFY take turns.
_ORDER_LOCK = int.from_bytes(b"wakeups")
_SELECT = "SELECT seq, node, at, topics FROM wakeups"


class _Wakeup(NamedTuple):
    seq: int
    node: str
    at: float
    topics: str


def commit(tx: PostgresTx, *, node_id: str, at: float, topics: Collection[str]) -> None:
    """Commit the transaction, together with its wake-up if it has topics."""
    if not topics:
        tx.send(("COMMIT", ()))
        return
    tx.send(
        ("SELECT pg_advisory_xact_lock(?)", [_ORDER_LOCK]),
        (
            "INSERT INTO wakeups (at, node, topics) VALUES (?, ?, ?)",
            [at, node_id, " ".join(topics)],
        ),
        ("NOTIFY brigade", ()),
        ("COMMIT", ()),
    )


async def follow(
    connection: psycopg.AsyncConnection[Any],
) -> AsyncIterator[tuple[str | None, list[str] | None]]:
    """Yield each wake-up's node and topics. Both are None where some may have been missed."""
    cursor = connection.cursor(row_factory=args_row(_Wakeup))
    await connection.execute("LISTEN brigade")
    while True:
        await cursor.execute(f"{_SELECT} ORDER BY seq DESC LIMIT 1")
        last = await cursor.fetchone()
        yield None, None
        while True:
            async for _ in connection.notifies(timeout=_POLL_SECONDS, stop_after=1):
                pass
            await cursor.execute(
                f"{_SELECT} WHERE seq >= %s ORDER BY seq", [last.seq if last else 0]
            )
            rows = await cursor.fetchall()
            # The last row is read again as a check. If it has gone or changed, the database was
            # restored and its numbers have gone back, or rows were swept before they were read.
            if last and rows[:1] != [last]:
                break
            for row in rows[1:] if last else rows:
                yield row.node, row.topics.split()
                last = row
