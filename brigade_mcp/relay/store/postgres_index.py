"""The full-text index on PostgreSQL: a tsvector for each message, under a GIN index.

GIN returns all of a query's matches, in no order, so a common word would cost as much as the table
is long. Each message therefore also has a term for the block of numbers that it is in, at several
sizes of block. A search tries the newest small blocks, and then ever larger ones further back.
"""

from collections.abc import Sequence

from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.text_index import Clause, IndexEntry, expression

# Every search reads the whole list of pending entries, so that is kept short.
DEFINITION = """
CREATE TABLE search_index (rowid BIGINT PRIMARY KEY, terms TSVECTOR NOT NULL);
CREATE INDEX search_index_by_term ON search_index USING gin (terms)
WITH (gin_pending_list_limit = 256)
"""

_BLOCK_SIZES = (2**8, 2**11, 2**14, 2**17, 2**20)

_ADD = """
INSERT INTO search_index (rowid, terms)
SELECT seq, array_to_tsvector(string_to_array(terms, ' '))
FROM unnest(CAST(? AS BIGINT[]), CAST(? AS TEXT[])) AS entry (seq, terms)
ON CONFLICT (rowid) DO UPDATE SET terms = excluded.terms
"""

# Adding 0 keeps the planner from walking the primary key and testing every row.
_FIND = """
SELECT rowid FROM search_index
WHERE terms @@ CAST(? AS TSQUERY) AND rowid + 0 >= ? AND rowid + 0 < ?
ORDER BY rowid + 0 DESC LIMIT ?
"""


def _block(size: int, number: int) -> str:
    return f"_block_{size}_{number}"


class PostgresIndex:
    """A `TextIndex` that needs no extension, and uses no parser or dictionary of PostgreSQL's."""

    def add(self, tx: Batch, entries: Sequence[IndexEntry]) -> None:
        texts = [
            " ".join([terms, *(_block(size, seq // size) for size in _BLOCK_SIZES)])
            for seq, terms in entries
        ]
        tx.run(_ADD, [seq for seq, _ in entries], texts)

    def find(
        self, tx: Tx, clauses: Sequence[Clause], *, first: int, before: int, count: int
    ) -> list[int]:
        found: list[int] = []
        sizes = iter(_BLOCK_SIZES)
        while before > first and len(found) < count:
            size = next(sizes, _BLOCK_SIZES[-1])
            newest = (before - 1) // size
            two_blocks = [[_block(size, newest)], [_block(size, max(newest - 1, 0))]]
            query = expression([*clauses, two_blocks], quote="'", both=" & ", either=" | ")
            found += tx.numbers(_FIND, query, first, before, count - len(found))
            before = (newest - 1) * size
        return found
