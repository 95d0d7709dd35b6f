"""Keeping the full-text index in step with the messages, a few at a time.

Progress is kept for each sender. On PostgreSQL, messages of different teams can commit out of the
order of their numbers, so one mark for the whole relay would skip some. A team's writes never
overlap, so one sender's messages always commit in order.
"""

from collections.abc import Sequence
from typing import NamedTuple

from brigade_mcp.relay.services import pages, posts, search_terms, spreads, traits
from brigade_mcp.relay.services.deliveries import WRITTEN
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.text_index import IndexEntry, TextIndex
from brigade_mcp.relay.store.writes import BulkWrite
from brigade_mcp.wire.limits import HOUR

# One step keeps its team's other writes waiting, and on SQLite every team's, so it is small.
MESSAGES_A_STEP = 100
_BYTES_A_STEP = 48 * 1024

_PROGRESS = BulkWrite("upsert", "search_progress", ("seq",), key=("member_id",))
_SENDERS = "members p LEFT JOIN search_progress g ON g.member_id = p.id"
# The list and the order keep this on the index by sender. With a plain equality, PostgreSQL may
# walk all messages for each member who has sent none.
_IS_BEHIND = (
    "(SELECT m.seq FROM messages m "
    "WHERE m.from_member_id IN (p.id, p.id) AND m.seq > coalesce(g.seq, 0) AND m.seq <= ? "
    "ORDER BY m.from_member_id, m.seq LIMIT 1) IS NOT NULL"
)


class Text(NamedTuple):
    """A message, as it is indexed and searched."""

    seq: int
    id: str
    thread_id: str | None
    from_member_id: str
    from_member: str
    address: str
    kind: str
    for_person: int
    traits: int
    created_at: float
    summary: bytes | None
    body: bytes

    def whole(self) -> str:
        return (self.summary + b"\n" + self.body if self.summary else self.body).decode()


TEXTS = Select(Text, "messages m JOIN members p ON p.id = m.from_member_id", from_member="p.name")


class Addressee(NamedTuple):
    """A member who has a copy of a message."""

    seq: int
    member_id: str
    repo: str | None
    movable: int


ADDRESSEES = Select(Addressee, "deliveries d")


class Progress(NamedTuple):
    """A sender, and the newest of their messages that has been dealt with."""

    id: str
    seq: int


SENDERS = Select(Progress, _SENDERS, seq="coalesce(g.seq, 0)")


def newest_seq(tx: Tx) -> int:
    return tx.number("SELECT coalesce(max(seq), 0) FROM messages")


def teams_behind(tx: Tx, through: int) -> list[str]:
    """The teams that have messages to index, among those numbered up to `through`."""
    return tx.texts(f"SELECT DISTINCT p.team_id FROM {_SENDERS} WHERE {_IS_BEHIND}", through)


def senders_behind(tx: Tx, team_id: str, through: int) -> list[Progress]:
    return SENDERS.all(
        tx, f"WHERE p.team_id = ? AND {_IS_BEHIND} LIMIT ?", team_id, through, MESSAGES_A_STEP
    )


def step(tx: Batch, index: TextIndex, team_id: str, through: int) -> bool:
    """Index a few of a team's messages up to `through`. Return whether there may be more."""
    unfinished = spreads.oldest(tx, team_id)
    if unfinished:
        # A message is indexed under its recipients, so it must have all of its copies first.
        through = min(through, unfinished.seq - 1)
    seqs: list[int] = []
    for sender in senders_behind(tx, team_id, through):
        seqs += tx.numbers(
            "SELECT seq FROM messages WHERE from_member_id = ? AND seq > ? AND seq <= ? "
            "ORDER BY seq LIMIT ?",
            sender.id,
            sender.seq,
            through,
            MESSAGES_A_STEP - len(seqs),
        )
        if len(seqs) == MESSAGES_A_STEP:
            break
    fitting = pages.worth_loading(tx, seqs, _BYTES_A_STEP)
    texts = sorted(TEXTS.among(tx, "WHERE m.seq IN", fitting))
    # The note of an assignment only repeats its task.
    written = [text for text in texts if text.kind in WRITTEN and not text.traits & traits.TASK]
    if written:
        index.add(tx, _entries(tx, team_id, written))
        _record_hours(tx, team_id, written)
    if texts:
        newest = {text.from_member_id: text.seq for text in texts}
        tx.write_rows(_PROGRESS, [(seq, member_id) for member_id, seq in newest.items()])
    return len(seqs) == MESSAGES_A_STEP or len(fitting) < len(seqs)


def _entries(tx: Tx, team_id: str, texts: list[Text]) -> list[IndexEntry]:
    readers = {text.seq: {search_terms.party(text.from_member_id)} for text in texts}
    channels = posts.channels_of(tx, list(readers))
    for seq, channel in channels.items():
        readers[seq] |= {search_terms.posts(team_id), search_terms.channel(team_id, channel)}
    direct = [seq for seq in readers if seq not in channels]
    for copy in ADDRESSEES.among(tx, "WHERE d.seq IN", direct):
        readers[copy.seq].add(search_terms.party(copy.member_id))
        if copy.repo and not copy.movable:
            readers[copy.seq].add(search_terms.unassigned(team_id))
    for text in texts:
        if text.traits & traits.TASK_ROOT:
            readers[text.seq].add(search_terms.posts(team_id))
        # A repository's pin may have no copy yet, and gets one for each session that opens there.
        if text.address.strip().lower().startswith("repo:"):
            readers[text.seq].add(search_terms.unassigned(team_id))
    return [
        (text.seq, " ".join([*readers[text.seq], search_terms.of_text(text.whole())]).strip())
        for text in texts
    ]


def _record_hours(tx: Batch, team_id: str, texts: list[Text]) -> None:
    by_hour: dict[int, list[int]] = {}
    for text in texts:
        by_hour.setdefault(int(text.created_at // HOUR), []).append(text.seq)
    for hour, seqs in by_hour.items():
        tx.run(
            "INSERT INTO search_hours AS h (team_id, hour, first_seq, last_seq) "
            "VALUES (?, ?, ?, ?) ON CONFLICT (team_id, hour) DO UPDATE SET "
            "first_seq = CASE WHEN h.first_seq < excluded.first_seq "
            "THEN h.first_seq ELSE excluded.first_seq END, "
            "last_seq = CASE WHEN h.last_seq > excluded.last_seq "
            "THEN h.last_seq ELSE excluded.last_seq END",
            team_id,
            hour,
            min(seqs),
            max(seqs),
        )


def seqs_between(tx: Tx, team_id: str, since: float, until: float) -> range:
    """Numbers that include those of all the team's indexed messages between two times."""
    ((first, last),) = tx.all(
        "SELECT min(first_seq), max(last_seq) FROM search_hours "
        "WHERE team_id = ? AND hour >= ? AND hour <= ?",
        team_id,
        int(since // HOUR),
        int(until // HOUR),
    )
    return range(0) if first is None else range(first, last + 1)


def forget(tx: Batch, seqs: Sequence[int]) -> None:
    """Take messages of one team out of the index. Call this just before they are deleted."""
    listed = f"({marks(seqs)})"
    senders = SENDERS.among(
        tx,
        "WHERE g.seq > 0 AND p.id IN",
        tx.texts(f"SELECT DISTINCT from_member_id FROM messages WHERE seq IN {listed}", *seqs),
    )
    if not senders:
        return
    tx.run(f"DELETE FROM search_index WHERE rowid IN {listed}", *seqs)
    for sender in senders:
        if sender.seq in seqs:
            # SQLite uses the numbers of its newest messages again once they have been deleted.
            tx.run(
                "UPDATE search_progress SET seq = coalesce((SELECT max(m.seq) FROM messages m "
                f"WHERE m.from_member_id = ? AND m.seq < ? AND m.seq NOT IN {listed}), 0) "
                "WHERE member_id = ?",
                sender.id,
                sender.seq,
                *seqs,
                sender.id,
            )
    tx.run(
        "DELETE FROM search_hours WHERE team_id = (SELECT team_id FROM members WHERE id = ?) "
        "AND first_seq <= ? AND last_seq >= ? AND NOT EXISTS (SELECT 1 FROM messages m "
        f"WHERE m.seq BETWEEN first_seq AND last_seq AND m.seq NOT IN {listed})",
        senders[0].id,
        max(seqs),
        min(seqs),
        *seqs,
    )
