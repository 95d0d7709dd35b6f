"""A transaction on PostgreSQL, which makes as few round trips as it can.

Statements that can go together are sent as one message, with their values quoted by the driver.
The driver's pipeline will not do. Half-way through one the server is not idle, so a node that froze
there would keep its lock.
"""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import psycopg
from psycopg.adapt import Transformer

from brigade_mcp.relay.store.base import DatabaseTx, Query, Rows, Values
from brigade_mcp.relay.store.writes import BulkWrite, statement_from

Connection = psycopg.Connection[Any]

_NEXT_SEQ = "nextval(pg_get_serial_sequence('messages', 'seq'))"
_RESERVE_SEQS = (
    f"SELECT {_NEXT_SEQ}, (SELECT coalesce(max(seq), 0) FROM messages) "
    "FROM generate_series(1, ?::int)"
)

# Lookups go by key, so each join should go row by row. Any other kind may read a whole table.
_ALLOW_OTHER_JOINS = (
    "SELECT set_config('enable_hashjoin', ?, true), set_config('enable_mergejoin', ?, true)"
)


class PostgresTx(DatabaseTx):
    """The transaction that is open on a PostgreSQL connection."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        # The usual cursor would take each long statement apart again, to find its placeholders.
        self._cursor = psycopg.RawCursor(connection)
        self._quote = Transformer(connection).as_literal
        self._unsent: list[bytes] = []
        self._expected_seqs = 0
        self._reserved_seqs: Rows = []

    def all(self, sql: str, *values: object) -> Rows:
        return self._execute(sql, values).fetchall()

    def run(self, sql: str, *values: object) -> int:
        return self._execute(sql, values).rowcount

    def all_of(self, queries: Sequence[Query]) -> list[Rows]:
        reserves = self._expected_seqs
        self._expected_seqs = 0
        if reserves:
            queries = [*queries, (_RESERVE_SEQS, [reserves])]
        elif len(queries) == 1 and not self._unsent:
            # On its own, a query can be prepared.
            sql, values = queries[0]
            return [self.all(sql, *values)]
        first = len(self._unsent) + 1
        self.send(
            (_ALLOW_OTHER_JOINS, ["off", "off"]), *queries, (_ALLOW_OTHER_JOINS, ["on", "on"])
        )
        results = [self._cursor.set_result(first + n).fetchall() for n in range(len(queries))]
        if reserves:
            self._reserved_seqs = results.pop()
        return results

    def tables(self) -> set[str]:
        sql = "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()"
        return set(self.texts(sql))

    def write_rows(self, write: BulkWrite, rows: Sequence[Values]) -> None:
        if rows:
            self._execute(_bulk_statement(write), [_as_document(write, rows)], prepare=False)

    def write_rows_soon(self, write: BulkWrite, rows: Sequence[Values]) -> None:
        self._unsent.append(self._with_values(_bulk_statement(write), [_as_document(write, rows)]))

    def expect_seqs(self, count: int) -> None:
        self._expected_seqs = count

    def reserve_seqs(self, count: int) -> Sequence[int]:
        self._expected_seqs = 0
        while True:
            rows = self._reserved_seqs or self.all_of([(_RESERVE_SEQS, [count])])[0]
            self._reserved_seqs = []
            first, highest = rows[0]
            if first > highest:
                return [seq for seq, _ in rows]
            # Brigade 0.1 numbers messages without the sequence, which has to catch up. `setval`
            # could set it back behind numbers that another team has just taken.
            self.all(f"SELECT max({_NEXT_SEQ}) FROM generate_series(1, ?::int)", highest - first)

    def send(self, *queries: Query) -> None:
        """Send the writes that are waiting, and then these statements, in one round trip."""
        statements = [*self._unsent, *(self._with_values(*query) for query in queries)]
        self._unsent = []
        self._cursor.execute(b"; ".join(statements), prepare=False)

    def _with_values(self, sql: str, values: Values) -> bytes:
        template = sql.encode().replace(b"%", b"%%").replace(b"?", b"%b")
        return template % tuple(map(self._quote, values))

    def _execute(
        self, sql: str, values: Values, prepare: bool | None = None
    ) -> psycopg.Cursor[Any]:
        if self._unsent:
            self.send()
        return self._cursor.execute(_numbered(sql), values or None, prepare=prepare)


@lru_cache(maxsize=1024)
def _numbered(sql: str) -> bytes:
    """The statement with PostgreSQL's own placeholders: $1, $2 and so on."""
    start, *rest = sql.split("?")
    return (start + "".join(f"${number}{text}" for number, text in enumerate(rest, 1))).encode()


@lru_cache(maxsize=256)
def _bulk_statement(write: BulkWrite) -> str:
    return statement_from(write, f"json_populate_recordset(NULL::{write.table}, ?)")


def _as_document(write: BulkWrite, rows: Sequence[Values]) -> str:
    """The rows as JSON. One document costs both ends far less than a value for each cell."""
    if write.key:
        # The last change of a row wins.
        rows = list({tuple(row[len(write.columns) :]): row for row in rows}.values())
    names = (*write.columns, *write.key)
    records = [dict(zip(names, row, strict=True)) for row in rows]
    return json.dumps(records, default=_bytes_as_text, ensure_ascii=False)


def _bytes_as_text(value: bytes) -> str:
    return "\\x" + value.hex()
