"""The seam between search and a database's full-text index.

Each database keeps it in a table `search_index`, whose `rowid` is a message's number.
"""

from collections.abc import Sequence
from typing import Protocol

from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch

# Every table whose name starts so is derived from the messages, and can be built again.
DERIVED_PREFIX = "search_"

# A message's number, and its terms with a space between each two. A term holds no quote,
# backslash or space, so it is safe inside either database's quotes.
IndexEntry = tuple[int, str]

# A message meets a clause if it has all the terms of any one of the clause's alternatives.
Clause = Sequence[Sequence[str]]


class TextIndex(Protocol):
    """Finds messages by their terms."""

    def add(self, tx: Batch, entries: Sequence[IndexEntry]) -> None:
        """List messages that are not yet listed. They come in the order of their numbers."""

    def find(
        self, tx: Tx, clauses: Sequence[Clause], *, first: int, before: int, count: int
    ) -> list[int]:
        """The highest numbers from `first` to below `before` that meet every clause, falling."""


def expression(clauses: Sequence[Clause], *, quote: str, both: str, either: str) -> str:
    """The clauses in a database's query language, given its quote and its two operators."""

    def all_of(terms: Sequence[str]) -> str:
        return "(" + both.join(f"{quote}{term}{quote}" for term in terms) + ")"

    return both.join("(" + either.join(map(all_of, clause)) + ")" for clause in clauses)
