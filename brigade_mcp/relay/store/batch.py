"""The transaction that writing rules are given."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from brigade_mcp.relay.store.base import DatabaseTx, Query, Rows, Tx, Values
from brigade_mcp.relay.store.lookup import Answers, Lookup, Memory, first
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

CREDENTIAL: Lookup[str, Credential | None] = Lookup(CREDENTIALS, "WHERE t.id IN ({id})", first)
_PARTY: Lookup[str, Party | None] = Lookup(PARTIES, "WHERE s.id IN ({id})", first)
_FINGERPRINT: Lookup[str, int | None] = Lookup(
    FINGERPRINTS, "WHERE id IN ({id})", lambda rows: rows[0].fingerprint if rows else None
)
# The upper bound leaves out what was sent while the clock was wrong.
_DUPLICATES: Lookup[int, int] = Lookup(
    DUPLICATES,
    f"WHERE echo IN ({{hash}}) "
    f"AND created_at > {{now}} - {MINUTE} AND created_at <= {{now}} + {CLOCK_SKEW}",
    len,
)
_LANES_INTO: Lookup[str, dict[str, LaneRow]] = Lookup(
    LANES,
    "WHERE inbox IN ({inbox}) AND (waiting > 0 OR turn > 0)",
    lambda lanes: {lane.sender: lane for lane in lanes},
)

_NEW_MESSAGES = BulkWrite("insert", "messages", MessageRow._fields)
_NEW_DELIVERIES = BulkWrite("insert", "deliveries", DeliveryRow._fields)
_STATUSES = BulkWrite(
    "update", "deliveries", ("stage", "status", "reason", "settled_at"), key=("seq", "lane")
)
_LANES = BulkWrite("upsert", "lanes", LaneRow._fields[:-2], key=("inbox", "sender"))
_SETTLED = BulkWrite("subtract", "lanes", ("waiting",), key=("inbox", "sender"))
_MEMBER_WINDOWS = BulkWrite("update", "members", ("window_at", "window_sends"), key=("id",))
_SESSION_WINDOWS = BulkWrite(
    "update", "sessions", ("window_at", "window_sends", "active_at"), key=("id",)
)
_TOKEN_USES = BulkWrite("update", "tokens", ("last_used_at", "version"), key=("id",))
# Deferred writes are made in this order, so that a row is there before it is changed.
_DEFERRED = (
    _NEW_MESSAGES,
    _NEW_DELIVERIES,
    _STATUSES,
    _LANES,
    _MEMBER_WINDOWS,
    _SESSION_WINDOWS,
    _TOKEN_USES,
)

# The most answers that one batch leaves to the next.
_MOST_KEPT = 3000

# When a minute of sends began, and how many it has had. A named tuple would cost each send more.
Window = tuple[float, int]


def about_thread(thread_id: str) -> str:
    """For a `Lookup`'s `about`. A thread has the id of its first message, and must differ here."""
    return f"thread:{thread_id}"


class Batch(Tx):
    """One writing transaction, shared by the requests that arrived together.

    A team's writes never overlap, on any node, so a rule may check and then write. A rule may be
    run again from its start, so it must have no effect outside this transaction.

    A send on its own would cost a dozen statements. So the batch makes each `Lookup` once for all
    of its requests, keeps the answers in memory, and defers the writes of sends and receipts until
    it can make them with one statement a table. Three things keep memory and database in step, and
    all are here:

    - each method that defers a write makes the same change to the memory, or forgets that part;
    - any statement runs after all that was deferred;
    - any direct write empties the memory.

    A rule can therefore mix these methods with SQL in any order, and sees what it would see if
    each were a statement of its own.

    For the same reasons the memory is still true after the commit, until someone else writes. So a
    store that can tell that nobody has may give the next batch a start, with `after`.
    """

    memory: Memory

    def __init__(self, tx: DatabaseTx, size: int = 1, *, after: "Batch | None" = None) -> None:
        """`size` is the number of requests, and so a guess at the number of new messages.

        `after` is the batch that made the database's last commit.
        """
        self.now = tx.now
        self.topics: set[str] = set()
        self.writes = 0
        self.size = size
        self.is_only_writer = tx.is_only_writer
        self.memory = Memory(self, self.all_of)
        self._tx = tx
        self._may_write = True
        self._seqs: Iterator[int] = iter(())
        self._deferred: dict[BulkWrite, list[Values]] = {}
        # How many copies have left each lane that is not in memory, by its inbox and sender.
        self._settled: Counter[tuple[str, str]] = Counter()
        self._new_messages: dict[int, MessageRow] = {}
        # Those that have changed since their party or credential was read, by its owner's id.
        self._windows: dict[str, Window] = {}
        self._active_at: dict[str, float] = {}
        # The same for the stage and status of a copy, by its number and lane.
        self._statuses: dict[tuple[int, str], tuple[str | None, str]] = {}
        if after:
            self._go_on_from(after)
        self._credentials: Answers[str, Credential | None] = self.memory.of(CREDENTIAL)
        self._parties: Answers[str, Party | None] = self.memory.of(_PARTY)
        self._fingerprints = self.memory.of(_FINGERPRINT)
        self._duplicates = self.memory.of(_DUPLICATES)
        self._lanes: Answers[str, dict[str, LaneRow]] = self.memory.of(_LANES_INTO)

    def _go_on_from(self, last: "Batch") -> None:
        """Keep what it knew of senders and recipients, none of which depends on the time."""
        if len(last._credentials) + len(last._parties) + len(last._lanes) > _MOST_KEPT:
            return
        self.memory.take_over(CREDENTIAL, last._credentials)
        self.memory.take_over(_PARTY, last._parties)
        self.memory.take_over(_LANES_INTO, last._lanes)
        self._windows = last._windows
        self._active_at = last._active_at

    def close(self) -> None:
        self.memory.close()

    # Statements

    def all(self, sql: str, *values: object) -> Rows:
        self.flush()
        return self._tx.all(sql, *values)

    def all_of(self, queries: Sequence[Query]) -> list[Rows]:
        self.flush()
        return self._tx.all_of(queries)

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
        if not (self._deferred or self._settled):
            return
        writes = [(write, self._deferred.pop(write, None)) for write in _DEFERRED]
        writes.append((_SETTLED, [(count, *lane) for lane, count in self._settled.items()]))
        self._settled.clear()
        try:
            for write, rows in writes:
                if rows:
                    self._tx.write_rows_soon(write, rows)
        except Exception:
            # Other requests' rows are lost, so roll back even if the one that met this only reads.
            self.writes += 1
            raise

    def _count_write(self) -> None:
        if not self._may_write:
            raise PermissionError("A prefetch may not write.")
        self.writes += 1

    def _before_direct_write(self) -> None:
        self.flush()
        self._count_write()
        self.memory.forget_all()
        self._windows.clear()
        self._active_at.clear()
        self._statuses.clear()

    # Prefetching. These are only hints, which never change a result.

    @contextmanager
    def reading_ahead(self) -> Iterator[None]:
        """Refuse every write meanwhile, so that a prefetch can try out a rule's own code."""
        self._may_write = False
        try:
            yield
        finally:
            self._may_write = True

    def expect_caller(self, token_id: str, session_id: str) -> None:
        self._credentials.expected.append(token_id)
        self._parties.expected.append(session_id)

    def expect_message(self, message_id: str, sender: str) -> None:
        self._fingerprints.expected.append(message_id)
        self._lanes.expected.append(sender)
        self._tx.expect_seqs(self.size)

    def expect_party(self, session_id: str) -> None:
        self._parties.expected.append(session_id)

    def expect_duplicates(self, duplicate_hash: int) -> None:
        self._duplicates.expected.append(duplicate_hash)

    def expect_lanes(self, inboxes: Iterable[str]) -> None:
        self._lanes.expected += inboxes

    # Cached reads

    def credential(self, token_id: str) -> Credential | None:
        """For the member's count of sends, use `windows`."""
        return self._credentials[token_id]

    def party(self, session_id: str) -> Party | None:
        """For the session's count of sends, use `windows`. For its last activity, `active_at`."""
        return self._parties[session_id]

    def active_at(self, party: Party) -> float:
        return self._active_at.get(party.id, party.active_at)

    def changed_status(self, seq: int, lane: str) -> tuple[str | None, str] | None:
        """A copy's stage and status, if a lookup may have read it before they were set."""
        return self._statuses.get((seq, lane))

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
            self._seqs = iter(self._tx.reserve_seqs(self.size))
            return next(self._seqs)
        return seq

    def add_message(self, message: MessageRow) -> None:
        self._defer(_NEW_MESSAGES, message)
        self._fingerprints[message.id] = message.fingerprint
        if message.echo in self._duplicates:
            self._duplicates[message.echo] += 1
        self._new_messages[message.seq] = message
        self._forget_mail(message.seq)

    def add_delivery(self, delivery: DeliveryRow) -> None:
        self._defer(_NEW_DELIVERIES, delivery)
        self._forget_mail(delivery.seq)

    def set_status(
        self, seq: int, lane: str, *, stage: str | None, status: str, reason: str | None
    ) -> None:
        """Change a copy's status. With no stage it is settled now."""
        self._defer(_STATUSES, (stage, status, reason, None if stage else self.now, seq, lane))
        self._statuses[seq, lane] = (stage, status)

    def leave_lane(self, inbox: str, sender: str) -> None:
        """Count one copy less as waiting."""
        lanes = self._lanes.get(inbox)
        if lanes is None:
            self._count_write()
            self._settled[inbox, sender] += 1
        elif sender in lanes:
            self.set_lane(lanes[sender]._replace(waiting=lanes[sender].waiting - 1))

    def set_lane(self, lane: LaneRow) -> None:
        lanes = self._lanes[lane.inbox]
        self._defer(_LANES, lane)
        lanes[lane.sender] = lane

    def set_session_window(self, session_id: str, window: Window) -> None:
        """Also records that the session is active now."""
        self._windows[session_id] = window
        self._active_at[session_id] = self.now
        self._defer(_SESSION_WINDOWS, (window[0], window[1], self.now, session_id))

    def set_member_window(self, member_id: str, window: Window) -> None:
        self._windows[member_id] = window
        self._defer(_MEMBER_WINDOWS, (window[0], window[1], member_id))

    def set_token_use(self, token_id: str, version: str | None) -> None:
        """Record that a token is in use now. No lookup reads that."""
        self._defer(_TOKEN_USES, (self.now, version, token_id))

    def _defer(self, write: BulkWrite, row: Values) -> None:
        self._count_write()
        if write in self._deferred:
            self._deferred[write].append(row)
        else:
            self._deferred[write] = [row]

    def _forget_mail(self, seq: int) -> None:
        """Forget what lookups have said about a message and its thread."""
        if not self.memory.knows_of_mail:
            return
        message = self._new_messages.get(seq)
        if message is None:
            self.memory.forget_about(None)
        else:
            thread = about_thread(message.thread_id or message.id)
            self.memory.forget_about((message.id, message.seq, thread))
