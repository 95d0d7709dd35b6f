"""Searching all that a member may read.

The index proposes messages, newest first. Each is then checked against the caller's rights as they
are now, and against its own text. A page ends only at a match that is shown, or at the end, so its
length and its cursor say nothing of messages that the caller may not read.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from brigade_mcp.relay.services import (
    access,
    channels,
    history,
    pages,
    posts,
    readers,
    search_indexer,
    search_indexing,
    search_terms,
    search_words,
)
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.screening import screen_of
from brigade_mcp.relay.services.search_indexing import TEXTS, Text
from brigade_mcp.relay.services.search_words import Phrase
from brigade_mcp.relay.store.base import Tx, marks
from brigade_mcp.relay.store.interface import Store
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.text_index import Clause, TextIndex
from brigade_mcp.wire import api
from brigade_mcp.wire.errors import Conflict
from brigade_mcp.wire.search import Match, Matches, SearchQuery

T = TypeVar("T")

# On SQLite a step runs on the event loop, so both its rows and its text are bounded.
_CANDIDATES_A_STEP = 256
_BYTES_A_STEP = 96 * 1024

_EXCERPT_CHARS = 240
_CHARS_BEFORE_MATCH = 80

# This is the year 10000. A later time would overflow a database's integers.
_END_OF_TIME = 253_402_300_800.0

_NO_WORDS = "The query has no letters or digits, and only words are searched for."
_INCOMPLETE = "The relay is still indexing, so some matches may be missing. Try again shortly."


class Candidate(NamedTuple):
    """A message that the index has proposed, without its text."""

    seq: int
    from_member_id: str
    for_person: int


CANDIDATES = Select(Candidate, "messages m")


@dataclass(frozen=True, kw_only=True)
class _Plan:
    """A query with its names looked up. `condition` is on a message `m`, and takes `values`."""

    query: SearchQuery
    phrases: list[Phrase]
    clauses: list[Clause]
    condition: str
    values: tuple[object, ...]
    since: float
    until: float
    before: int
    is_indexed: bool


async def search(store: Store, caller: Caller, query: SearchQuery) -> Matches:
    """Answer a search. It takes several transactions, so that none holds up mail."""

    async def read(job: Callable[..., T], *arguments: object) -> T:
        return await store.read(
            lambda tx: job(tx, access.recheck(tx, caller, api.SEARCH.access), *arguments)
        )

    plan = await read(_plan, query)
    index = store.text_index
    if index is None:
        raise Conflict(
            "This relay cannot search, as its SQLite was built without FTS5. Whoever runs it can "
            "use a Python whose SQLite has FTS5, or PostgreSQL. History still works."
        )
    if not plan.phrases:
        return Matches(matches=[], note=_NO_WORDS)
    is_complete = plan.is_indexed or await search_indexer.catch_up(
        store, index, caller.team_id, through=plan.before - 1
    )

    # One more than the limit shows whether there are more.
    found: list[Match] = []
    before = plan.before
    count = query.limit + 1
    while before and len(found) <= query.limit:
        matches, before = await read(_step, index, plan, before, count)
        found += matches
        count = min(2 * count, _CANDIDATES_A_STEP)
        await asyncio.sleep(0)
    page = found[: query.limit]
    return Matches(
        matches=page,
        next=page[-1].message_id if len(found) > len(page) else None,
        note=None if is_complete else _INCOMPLETE,
    )


def _plan(tx: Tx, caller: Caller, query: SearchQuery) -> _Plan:
    team_id = caller.team_id
    phrases = search_words.phrases(query.query)
    since = min(max(query.since or 0, 0), _END_OF_TIME)
    until = _END_OF_TIME if query.until is None else min(max(query.until, 0), _END_OF_TIME)
    mine = [search_terms.party(caller.member_id)]
    unassigned = [search_terms.unassigned(team_id)]
    scope = [mine] if query.own_only else [mine, unassigned, [search_terms.posts(team_id)]]
    clauses: list[Clause] = [[search_terms.of_phrases(phrases), [search_terms.UNLISTED]], scope]
    conditions = [readers.IS_KNOWN, "m.created_at >= ? AND m.created_at < ?"]
    values: list[object] = [*readers.values_for(caller), since, until]

    if query.channel:
        channel = channels.channel_named(tx, caller, query.channel)
        clauses.append([[search_terms.channel(team_id, channel)]])
    if query.member:
        peer_ids = history.ids_of(tx, caller, query.member)
        clauses.append([unassigned, *([search_terms.party(peer_id)] for peer_id in peer_ids)])
        # Only its sender knows whom else a message went to. A post goes to nobody in particular.
        conditions.append(
            f"(m.from_member_id IN ({marks(peer_ids)}) OR ({readers.received_by(peer_ids)} "
            f"AND (m.from_member_id = ? OR ? IN ({marks(peer_ids)})) "
            f"AND NOT {posts.IS_POST_OF_TEAM}))"
        )
        values += [*peer_ids, *peer_ids, caller.member_id, caller.member_id, *peer_ids, team_id]

    if query.cursor:
        before = history.readable(tx, caller, query.cursor).seq
    else:
        before = search_indexing.newest_seq(tx) + 1
    return _Plan(
        query=query,
        phrases=phrases,
        clauses=clauses,
        condition=" AND ".join(conditions),
        values=tuple(values),
        since=since,
        until=until,
        before=before,
        is_indexed=not search_indexing.senders_behind(tx, team_id, through=before - 1),
    )


def _step(
    tx: Tx, caller: Caller, index: TextIndex, plan: _Plan, before: int, count: int
) -> tuple[list[Match], int]:
    """The matches among the next `count` candidates, and the number to go on below, or 0."""
    first = tx.number("SELECT coalesce(min(seq), 0) FROM messages")
    if plan.query.since is not None or plan.query.until is not None:
        in_time = search_indexing.seqs_between(tx, caller.team_id, plan.since, plan.until)
        first = in_time.start
        before = min(before, in_time.stop)
    proposed = index.find(tx, plan.clauses, first=first, before=before, count=count)
    allowed = _allowed(tx, caller, plan, proposed)
    fitting = pages.worth_loading(tx, allowed, _BYTES_A_STEP)
    matches = []
    for text in sorted(TEXTS.among(tx, "WHERE m.seq IN", fitting), reverse=True):
        match = _as_match(text, plan.phrases)
        if match:
            matches.append(match)
    if len(fitting) < len(allowed):
        return matches, fitting[-1]
    return matches, proposed[-1] if len(proposed) == count else 0


def _allowed(tx: Tx, caller: Caller, plan: _Plan, seqs: Sequence[int]) -> list[int]:
    """Those of these messages that pass the filters and that the caller may read, newest first."""
    query = plan.query
    screen = screen_of(tx, caller.member_id)

    def is_wanted(candidate: Candidate) -> bool:
        if candidate.from_member_id == caller.member_id:
            return True
        if query.own_only or candidate.from_member_id in screen.muted:
            return False
        return not (query.for_model and candidate.for_person)

    known = CANDIDATES.among(tx, f"WHERE {plan.condition} AND m.seq IN", seqs, *plan.values)
    authors = {each.seq: each.from_member_id for each in known if is_wanted(each)}
    unread_bodies = query.unread_bodies and not query.for_model
    return sorted(readers.with_text(tx, screen, authors, unread_bodies=unread_bodies), reverse=True)


def _as_match(text: Text, phrases: list[Phrase]) -> Match | None:
    whole = text.whole()
    offset = search_words.locate(whole, phrases)
    if offset is None:
        return None
    return Match(
        message_id=text.id,
        thread_id=text.thread_id or text.id,
        from_member=text.from_member,
        to=text.address,
        sent_at=text.created_at,
        excerpt=_excerpt(whole, offset),
    )


def _excerpt(text: str, offset: int) -> str:
    """One line of the text round an offset, with an ellipsis where it was cut."""
    start = max(0, min(offset - _CHARS_BEFORE_MATCH, len(text) - _EXCERPT_CHARS))
    end = start + _EXCERPT_CHARS
    opening = "…" if start else ""
    closing = "…" if end < len(text) else ""
    return opening + " ".join(text[start:end].split()) + closing
