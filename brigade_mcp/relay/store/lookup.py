"""Reads by key, which a batch makes for all of its requests at once and then remembers."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from operator import attrgetter
from string import Formatter
from typing import Any, Generic, TypeVar

from brigade_mcp.relay.store.base import Query, Rows, Tx
from brigade_mcp.relay.store.select import R, Select, padded

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

# SQLite bounds the number of values in a statement.
_KEYS_A_QUERY = 512


def first(rows: list[R]) -> R | None:
    return rows[0] if rows else None


class Lookup(Generic[K, V]):
    """A query that can answer for many keys at once.

    In `clauses`, a field of the row in braces stands for a list of the keys' values, and `{now}`
    for the time. A key is the value of that field, or a tuple if several are named. `answer` turns
    the rows of one key, of which there may be none, into what `get` returns for it.

    A batch remembers each answer until its next direct write, so nobody may change one. Nor may an
    answer depend on a write that a batch defers, unless `Batch` itself keeps it in step, or unless
    `about` gives what new mail would outdate it: a message's id or number, or `about_thread`.
    """

    def __init__(
        self,
        select: Select[R],
        clauses: str,
        answer: Callable[[list[R]], V],
        about: Callable[[K], Hashable] | None = None,
    ) -> None:
        self.about = about
        self._select = select
        self._clauses = clauses
        self._answer = answer
        self._names = [name for _, name, _, _ in Formatter().parse(clauses) if name]
        self._key_fields = [name for name in dict.fromkeys(self._names) if name != "now"]
        self._key_of: Callable[[Any], Any] = attrgetter(*self._key_fields)

    def get(self, tx: Tx, key: K) -> V:
        if tx.memory is not None:
            answer: V = tx.memory[self][key]
            return answer
        sql, values = self.query([key], tx.now)
        return self.answers([key], tx.all(sql, *values))[key]

    def expect(self, tx: Tx, *keys: K) -> None:
        """Have a batch read these along with whatever it must read next."""
        if tx.memory is not None:
            tx.memory[self].expected += keys

    def query(self, keys: Sequence[Any], now: float) -> Query:
        if len(self._key_fields) == 1:
            lists = {self._key_fields[0]: padded(keys)}
        else:
            columns = [padded(list(set(column))) for column in zip(*keys, strict=True)]
            lists = dict(zip(self._key_fields, columns, strict=True))
        lists["now"] = [now]
        marks = {name: "?" + ", ?" * (len(values) - 1) for name, values in lists.items()}
        values = [value for name in self._names for value in lists[name]]
        return self._select.sql + self._clauses.format_map(marks), values

    def answers(self, keys: Sequence[K], rows: Rows) -> dict[K, V]:
        by_key: dict[K, list[Any]] = {key: [] for key in keys}
        for row in map(self._select.make, rows):
            # With several fields, the query also finds mixtures that nobody asked for.
            found = by_key.get(self._key_of(row))
            if found is not None:
                found.append(row)
        return {key: self._answer(found) for key, found in by_key.items()}


class Answers(dict[K, V]):
    """What a batch knows of one lookup. Asking for a key that it lacks reads the database."""

    def __init__(self, load: Callable[[], None]) -> None:
        self.start(load)

    def start(self, load: Callable[[], None]) -> None:
        """Begin a transaction, in which `load` reads what is missing."""
        self._load = load
        self.expected: list[K] = []

    def __missing__(self, key: K) -> V:
        self.expected.append(key)
        self._load()
        return self[key]


class Memory(dict[Lookup[Any, Any], Answers[Any, Any]]):
    """The answers of every lookup in one batch.

    When one is missing, all that are expected of any lookup are read with it, in one call of
    `read`. On PostgreSQL that is one round trip.
    """

    def __init__(self, tx: Tx, read: Callable[[list[Query]], list[Rows]]) -> None:
        self._tx = tx
        self._read = read
        self._about: dict[Hashable, list[Callable[[], object]]] = {}

    def __missing__(self, lookup: Lookup[Any, Any]) -> Answers[Any, Any]:
        self[lookup] = Answers(self._load)
        return self[lookup]

    def of(self, lookup: Lookup[K, V]) -> Answers[K, V]:
        return self[lookup]

    def take_over(self, lookup: Lookup[K, V], answers: Answers[K, V]) -> None:
        """Start from an earlier transaction's answers, which must still be true."""
        answers.start(self._load)
        self[lookup] = answers

    @property
    def knows_of_mail(self) -> bool:
        return bool(self._about)

    def forget_all(self) -> None:
        for answers in self.values():
            answers.clear()
        self._about.clear()

    def close(self) -> None:
        """Break the cycles with the transaction and the answers, so that all are freed at once.

        Left to the collector they pile up, and its full pass stops a busy relay for 100 ms or more.
        """
        self.clear()
        self._about.clear()
        del self._tx, self._read

    def forget_about(self, subjects: Iterable[Hashable] | None) -> None:
        """Forget the answers about these messages or threads. None stands for all of them."""
        for subject in list(self._about) if subjects is None else subjects:
            for forget in self._about.pop(subject, ()):
                forget()

    def _load(self) -> None:
        wanted = []
        for lookup, answers in self.items():
            keys = [key for key in set(answers.expected) if key not in answers]
            answers.expected = []
            for start in range(0, len(keys), _KEYS_A_QUERY):
                wanted.append((lookup, keys[start : start + _KEYS_A_QUERY]))
        results = self._read([lookup.query(keys, self._tx.now) for lookup, keys in wanted])
        for (lookup, keys), rows in zip(wanted, results, strict=True):
            answers = self[lookup]
            answers.update(lookup.answers(keys, rows))
            if lookup.about:
                for key in keys:
                    forget = partial(answers.pop, key, None)
                    self._about.setdefault(lookup.about(key), []).append(forget)
