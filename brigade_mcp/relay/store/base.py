"""The seam between the relay's rules and a database."""

import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from brigade_mcp.relay.store.writes import Write

K = TypeVar("K")
T = TypeVar("T")
Row = Any  # indexed by column name or by position
Values = Sequence[object]
Wake = Callable[
    [Collection[str] | None], None
]  # topics that have news; None means that any may have
Loader = Callable[["Tx", list[K]], Mapping[K, T]]  # reads one value for each key, in one statement


class Tx(ABC):
    """One transaction. SQL is the subset that both databases share, with `?` for each value.

    Writes never overlap, on any node, so a rule may check and then write. A job may be run again from the start,
    so it must have no effect outside its transaction.

    With `expect`, `get` and `defer`, the jobs of a batch share their statements. Other rules need not know of them:
    any statement runs after all that was deferred, and any direct write makes `get` read afresh.
    """

    def __init__(self) -> None:
        self.now = time.time()
        self.topics: set[str] = set()
        self.writes = 0
        self._expected: defaultdict[object, list[Any]] = defaultdict(list)
        self._known: defaultdict[object, dict[Any, Any]] = defaultdict(dict)
        self._deferred: defaultdict[Write, list[Values]] = defaultdict(list)

    @abstractmethod
    def _execute(self, sql: str, values: Values) -> Any: ...

    @abstractmethod
    def _write_rows(self, write: Write, rows: list[Values]) -> None: ...

    def all(self, sql: str, *values: object) -> list[Row]:
        self.flush()
        rows: list[Row] = self._execute(sql, values).fetchall()
        return rows

    def one(self, sql: str, *values: object) -> Row | None:
        rows = self.all(sql, *values)
        return rows[0] if rows else None

    def value(self, sql: str, *values: object) -> Any:
        row = self.one(sql, *values)
        return row[0] if row else None

    def among(self, sql: str, keys: Values, *values: object) -> list[Row]:
        """A query that ends in `IN`. The list is padded to a power of two, so that few statements are prepared."""
        size = 1 << (len(keys) - 1).bit_length()
        return self.all(
            f"{sql} (?{', ?' * (size - 1)})", *values, *keys, *[keys[0]] * (size - len(keys))
        )

    def run(self, sql: str, *values: object) -> int:
        """Write, and return the number of rows changed."""
        self.flush()
        self._known.clear()
        self.writes += 1
        count: int = self._execute(sql, values).rowcount
        return count

    def insert(self, table: str, **values: object) -> None:
        self.run(
            f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks(values)})", *values.values()
        )

    def expect(self, loader: Loader[K, Any], *keys: K) -> None:
        """Only a hint: these keys are read along with the first that `get` needs from this loader."""
        self._expected[loader] += keys

    def get(self, loader: Loader[K, T], key: K) -> T:
        known: dict[K, T] = self._known[loader]
        if key not in known:
            known.update(loader(self, list({key, *self._expected.pop(loader, ())})))
        return known[key]

    def put(self, loader: Loader[K, Any], key: K, value: object) -> None:
        """What `get` is to return from now on, since a deferred write has changed it."""
        self._known[loader][key] = value

    def defer(self, write: Write, *values: object) -> None:
        """Write later. The caller makes the same change to what `get` returns, in place or with `put`.

        Only rows of the same `Write` keep their order, so different ones must not depend on each other.
        """
        self.writes += 1
        self._deferred[write].append(values)

    def flush(self) -> None:
        if self._deferred:
            deferred, self._deferred = self._deferred, defaultdict(list)
            try:
                for write, rows in deferred.items():
                    self._write_rows(write, rows)
            except Exception:
                self.writes += (
                    1  # so that the batch is rolled back, even if the job that met this only reads
                )
                raise

    def wake(self, *topics: str) -> None:
        """Once this has committed, wake the streams that follow these topics, on every node."""
        self.topics.update(topics)


def marks(values: Iterable[object]) -> str:
    return ", ".join("?" for _ in values)


class Store(Protocol):
    """Opened and migrated by its constructor. Any failure of the database itself is raised as `Unavailable`."""

    on_wake: Wake
    is_shared: (
        bool  # whether other nodes write to it, whose wake-ups come a moment after their commits
    )

    async def read(self, job: Callable[[Tx], T]) -> T: ...

    async def write(self, job: Callable[[Tx], T], foresee: Callable[[Tx], None] | None = None) -> T:
        """Returns only once the job's changes are on disk. `foresee` runs before any job of the batch, to `expect`."""

    async def listen(self) -> None:
        """Pass other nodes' wake-ups to `on_wake`, until cancelled."""

    def close(self) -> None: ...
