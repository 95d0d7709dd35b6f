"""Finding other people's claims and changes that overlap a new claim."""

import re
import time
from collections.abc import Iterator

from brigade_mcp.relay.services import edit_views
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.edit_views import Condition
from brigade_mcp.relay.services.screening import screen_of
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.edit_tables import CLAIMS, EDIT_SETS, ClaimRow, EditSetRow
from brigade_mcp.wire.edits import Conflict
from brigade_mcp.wire.globs import Pattern, PatternIndex

_CONFLICTS_LISTED = 100
_PATTERNS_IN_SQL = 20
# The team's other writes wait for this search.
_CPU_SECONDS = 0.5


class _OutOfTime(Exception):
    pass


class Search:
    """The conflicts that one search has found: claims first, then changes."""

    def __init__(self, tx: Tx, caller: Caller, patterns: list[str]) -> None:
        self.conflicts: list[Conflict] = []
        self.left_out = 0
        self.is_cut_short = False
        self._tx = tx
        self._screen = screen_of(tx, caller.member_id)
        self._names = edit_views.member_names(tx, caller)
        self._asked = {text: Pattern(text) for text in patterns}
        self._globs = {text: each for text, each in self._asked.items() if each.is_glob}
        self._index: PatternIndex[str] = PatternIndex()
        for text, pattern in self._asked.items():
            self._index.add(text, pattern, text)
        self._deadline = time.thread_time() + _CPU_SECONDS

    def among_claims(self, others: Condition) -> None:
        rows = CLAIMS.all(self._tx, f"WHERE {others.sql} ORDER BY id", *others.values)
        plain: PatternIndex[ClaimRow] = PatternIndex()
        for row in rows:
            self._check_time()
            theirs = Pattern(row.path)
            if not theirs.is_glob:
                plain.add(row.id, theirs, row)
            for text in self._overlapping(theirs):
                self._add(text, row, their_path=row.path, since=row.since)
        # What is left is a plain path that lies inside another's folder.
        for text, pattern in self._asked.items():
            if not pattern.is_glob:
                for row in plain.covering(pattern.key.rpartition("/")[0]):
                    self._add(text, row, their_path=row.path, since=row.since)

    def _overlapping(self, theirs: Pattern) -> Iterator[str]:
        if not theirs.is_glob:
            yield from (
                text for text in self._index.covering(theirs.key) if text not in self._globs
            )
        for text, pattern in (self._asked if theirs.is_glob else self._globs).items():
            self._check_time()
            if pattern.overlaps(theirs):
                yield text

    def among_changes(self, others: Condition) -> None:
        sets = {
            row.id: row for row in EDIT_SETS.all(self._tx, f"WHERE {others.sql}", *others.values)
        }
        likely = self._likely_paths()
        rows = self._tx.all(
            "SELECT p.set_id, p.path, p.path_key, p.since "
            "FROM edit_sets e JOIN edit_paths p ON p.set_id = e.id "
            f"WHERE {others.sql} AND ({likely.sql})",
            *others.values,
            *likely.values,
        )
        for set_id, path, key, since in sorted(rows, key=lambda row: row[2:]):
            self._check_time()
            for text in self._index.covering(key):
                self._add(text, sets[set_id], their_path=path, since=since)

    def _likely_paths(self) -> Condition:
        """A test by which the database can spare Python most paths."""
        if len(self._asked) > _PATTERNS_IN_SQL:
            return Condition("1 = 1", ())
        literals = [max(each.literals, key=len, default="") for each in self._asked.values()]
        likes = tuple("%" + re.sub("[%_!]", r"!\g<0>", literal) + "%" for literal in literals)
        return Condition(" OR ".join("p.path_key LIKE ? ESCAPE '!'" for _ in likes), likes)

    def _add(self, text: str, row: ClaimRow | EditSetRow, *, their_path: str, since: float) -> None:
        if len(self.conflicts) == _CONFLICTS_LISTED:
            self.left_out += 1
            return
        conflict = Conflict(
            path=text,
            their_path=text,
            kind="claim" if isinstance(row, ClaimRow) else "edit",
            member=self._names[row.member_id],
            session_id=row.session_id,
            since=since,
            hidden=self._screen.hides(row.member_id),
        )
        if not conflict.hidden:
            conflict.their_path = their_path
            if isinstance(row, ClaimRow):
                conflict.reason = row.reason
            else:
                conflict.branch = row.branch
        self.conflicts.append(conflict)

    def _check_time(self) -> None:
        if time.thread_time() > self._deadline:
            raise _OutOfTime


def find(tx: Tx, caller: Caller, repo_key: str, patterns: list[str]) -> Search:
    sql, values = edit_views.in_force(tx, caller, repo_key)
    others = Condition(f"{sql} AND member_id <> ?", (*values, caller.member_id))
    search = Search(tx, caller, patterns)
    try:
        search.among_claims(others)
        search.among_changes(others)
    except _OutOfTime:
        search.is_cut_short = True
    return search
