"""The transaction that writing rules are given."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from brigade_mcp.relay.store.base import DatabaseTx, Tx, Values
from brigade_mcp.relay.store.tables import LANES, DeliveryRow, LaneRow, MessageRow
from brigade_mcp.relay.store.views import (
    CREDENTIALS,
    DUPLICATES,
    FINGERPRINTS,
    PARTIES,
    Credential,
    Party,
)
from brigade_mcp.relay.store.writes import BulkWrite
from brigade_mcp.wire.limits import CLOCK_SKEW, MINUTE

K = TypeVar("K")
V = TypeVar("V")

_NEW_MESSAGES = BulkWrite("insert", "messages", MessageRow._fields)
_NEW_DELIVERIES = BulkWrite("insert", "deliveries", DeliveryRow._fields)
_LANES = BulkWrite("upsert", "lanes", LaneRow._fields[:-2], key=("inbox", "sender"))
_MEMBER_WINDOWS = BulkWrite("update", "members", ("window_at", "window_sends"), key=("id",))
_SESSION_WINDOWS = BulkWrite(
    "update", "sessions", ("window_at", "window_sends", "active_at"), key=("id",)
)

# SQLite and PostgreSQL both bound the number of values in a statement.
_KEYS_A_QUERY = 512


# When a minute of sends began, and how many it has had. A named tuple would cost each send more.
Window = tuple[float, int]


class _Cache(dict[K, V]):
    """Loads a missing key together with all the keys that are expected."""

    def __init__(self, load: Callable[[list[K]], Mapping[K, V]]) -> None:
        self._load = load
        self.expected: list[K] = []

    def __missing__(self, key: K) -> V:
        keys = list({key, *self.expected}.difference(self))
        self.expected = []
        for start in range(0, len(keys), _KEYS_A_QUERY):
            self.update(self._load(keys[start : start + _KEYS_A_QUERY]))
        return self[key]


class Batch(Tx):
    """One writing transaction, shared by the requests that arrived together.

    A team's writes never overlap, on any node, so a rule may check and then write. A rule may be
    run again from its start, so it must have no effect outside this transaction.

    A send on its own would cost a dozen statements. So the batch reads what all of its sends need
    with one query a table, keeps that in memory, and defers their writes until it can make them
    with one statement a table. Three things keep memory and database in step, and all are here:

    - each method that defers a write makes the same change to the memory;
    - any statement runs after all that was deferred;
    - any direct write empties the memory.

    A rule can therefore mix these methods with SQL in any order, and sees what it would see if
    each were a statement of its own.
    """

    def __init__(self, tx: DatabaseTx, size: int = 1) -> None:
        """`size` is the number of requests, and so a guess at the number of new messages."""
        self.now = tx.now
        self.topics: set[str] = set()
        self.writes = 0
        self._tx = tx
        self._size = size
        self._seqs: Iterator[int] = iter(())
        self._deferred: dict[BulkWrite, list[Values]] = {}
        self._credentials = _Cache(self._load_credentials)
        self._parties = _Cache(self._load_parties)
        self._fingerprints = _Cache(self._load_fingerprints)
        self._duplicates = _Cache(self._load_duplicates)
        self._lanes = _Cache(self._load_lanes)
        # Those that have changed since their party or credential was read, by its owner's id.
        self._windows: dict[str, Window] = {}

    # Statements

    def all(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        self.flush()
        return self._tx.all(sql, *values)

    def run(self, sql: str, *values: object) -> int:
        self._before_direct_write()
        return self._tx.run(sql, *values)

    def write_rows(self, write: BulkWrite, rows: Sequence[Values]) -> None:
        self._before_direct_write()
        self._tx.write_rows(write, rows)

    def release_cache(self) -> None:
        self._tx.release_cache()

    def wake(self, *topics: str) -> None:
        """Once this has committed, wake the streams that follow these topics, on every node."""
        self.topics.update(topics)

    def flush(self) -> None:
        """Make the deferred writes."""
        try:
            while self._deferred:
                self._tx.write_rows(*self._deferred.popitem())
        except Exception:
            # Other requests' rows are lost, so roll back even if the one that met this only reads.
            self.writes += 1
            raise

    def _before_direct_write(self) -> None:
        self.flush()
        self.writes += 1
        self._credentials.clear()
        self._parties.clear()
        self._fingerprints.clear()
        self._duplicates.clear()
        self._lanes.clear()
        self._windows.clear()

    # Prefetching. These are only hints, which never change a result.

    def expect_send(
        self, token_id: str, session_ids: Sequence[str], message_id: str, duplicate_hash: int
    ) -> None:
        self._credentials.expected.append(token_id)
        self._parties.expected += session_ids
        self._lanes.expected += session_ids
        self._fingerprints.expected.append(message_id)
        self._duplicates.expected.append(duplicate_hash)

    def expect_lanes(self, inboxes: Iterable[str]) -> None:
        self._lanes.expected += inboxes

    # Cached reads

    def credential(self, token_id: str) -> Credential | None:
        """For the member's count of sends, use `windows`."""
        return self._credentials[token_id]

    def party(self, session_id: str) -> Party | None:
        """For the session's count of sends, use `windows`."""
        return self._parties[session_id]

    def windows(self, session_id: str, token_id: str) -> tuple[Window, Window]:
        """The sends of a session, and those of the token's member."""
        party = self._parties[session_id]
        credential = self._credentials[token_id]
        assert party and credential
        changed = self._windows
        return (
            changed.get(session_id) or (party.window_at, party.window_sends),
            changed.get(credential.member_id) or (credential.window_at, credential.window_sends),
        )

    def fingerprint(self, message_id: str) -> int | None:
        """None if no message has this id."""
        return self._fingerprints[message_id]

    def duplicates(self, duplicate_hash: int) -> int:
        """How many messages of the last minute have this hash."""
        return self._duplicates[duplicate_hash]

    def lanes(self, inbox: str) -> Mapping[str, LaneRow]:
        """The lanes into an inbox, by sender. One that counts nothing may be left out."""
        return self._lanes[inbox]

    # Deferred writes

    def next_seq(self) -> int:
        """The number for a new message."""
        seq = next(self._seqs, None)
        if seq is None:
            self.flush()
            self._seqs = iter(self._tx.reserve_seqs(self._size))
            return next(self._seqs)
        return seq

    def add_message(self, message: MessageRow) -> None:
        self._defer(_NEW_MESSAGES, message)
        self._fingerprints[message.id] = message.fingerprint
        if message.echo in self._duplicates:
            self._duplicates[message.echo] += 1

    def add_delivery(self, delivery: DeliveryRow) -> None:
        self._defer(_NEW_DELIVERIES, delivery)

    def set_lane(self, lane: LaneRow) -> None:
        self._lanes[lane.inbox][lane.sender] = lane
        self._defer(_LANES, lane)

    def set_session_window(self, session_id: str, window: Window) -> None:
        """Also records that the session is active now."""
        self._windows[session_id] = window
        self._defer(_SESSION_WINDOWS, (window[0], window[1], self.now, session_id))

    def set_member_window(self, member_id: str, window: Window) -> None:
        self._windows[member_id] = window
        self._defer(_MEMBER_WINDOWS, (window[0], window[1], member_id))

    def _defer(self, write: BulkWrite, row: Values) -> None:
        self.writes += 1
        if write in self._deferred:
            self._deferred[write].append(row)
        else:
            self._deferred[write] = [row]

    # Loading

    def _load_credentials(self, token_ids: list[str]) -> dict[str, Credential | None]:
        found: dict[str, Credential | None] = dict.fromkeys(token_ids)
        for credential in CREDENTIALS.among(self, "WHERE t.id IN", token_ids):
            found[credential.id] = credential
        return found

    def _load_parties(self, session_ids: list[str]) -> dict[str, Party | None]:
        found: dict[str, Party | None] = dict.fromkeys(session_ids)
        for party in PARTIES.among(self, "WHERE s.id IN", session_ids):
            found[party.id] = party
        return found

    def _load_fingerprints(self, message_ids: list[str]) -> dict[str, int | None]:
        found: dict[str, int | None] = dict.fromkeys(message_ids)
        for message in FINGERPRINTS.among(self, "WHERE id IN", message_ids):
            found[message.id] = message.fingerprint
        return found

    def _load_duplicates(self, hashes: list[int]) -> dict[int, int]:
        counts = dict.fromkeys(hashes, 0)
        # The upper bound leaves out what was sent while the clock was wrong.
        recent = "WHERE created_at > ? AND created_at <= ? AND echo IN"
        for message in DUPLICATES.among(
            self, recent, hashes, self.now - MINUTE, self.now + CLOCK_SKEW
        ):
            counts[message.hash] += 1
        return counts

    def _load_lanes(self, inboxes: list[str]) -> dict[str, dict[str, LaneRow]]:
        found: dict[str, dict[str, LaneRow]] = {inbox: {} for inbox in inboxes}
        for lane in LANES.among(self, "WHERE (waiting > 0 OR turn > 0) AND inbox IN", inboxes):
            found[lane.inbox][lane.sender] = lane
        return found
