"""Telling sessions that their copies of the shared edits and claims are out of date.

A team has one stamp, which every stream reads at each heartbeat. A change wakes only those that
are likely to need it, so a wrong guess costs a delay and nothing more.
"""

import secrets
from collections.abc import Iterable

from brigade_mcp.relay.services import topics
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.screening import screen_of
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.edit_tables import ClaimRow, EditSetRow
from brigade_mcp.wire.ids import digest, new_key
from brigade_mcp.wire.text import fold


def new_version() -> int:
    """Random, so that none comes twice after a restore. Thousands add up to a safe JSON number."""
    return secrets.randbits(40)


def stamp(tx: Tx, caller: Caller) -> str | None:
    """A word that changes whenever the edits and claims that the caller may see do."""
    stamps = tx.texts("SELECT stamp FROM edit_stamps WHERE team_id = ?", caller.team_id)
    if not stamps:
        return None
    screen = screen_of(tx, caller.member_id)
    return digest(stamps[0], screen.inbound, *sorted(screen.muted))[:16]


def announce(tx: Batch, team_id: str, changed: Iterable[EditSetRow | ClaimRow]) -> None:
    """Wake the other sessions in these rows' repositories, and the streams of changes."""
    rows = list(changed)
    if not rows:
        return
    _restamp(tx, team_id)
    keys = {row.repo_key for row in rows}
    names = {fold(repo) for repo in {row.repo for row in rows}}
    readers = tx.all(
        "SELECT s.id, s.repo, e.repo_key FROM sessions s "
        "LEFT JOIN edit_sets e ON e.session_id = s.id "
        "WHERE s.team_id = ? AND s.lapses_at IS NOT NULL",
        team_id,
    )
    owners = {row.session_id for row in rows}
    for session_id, repo, repo_key in readers:
        is_concerned = repo_key in keys or fold(repo or "") in names
        if is_concerned and owners != {session_id}:
            tx.wake(topics.session_status(session_id))
    tx.wake(topics.edits(team_id))


def announce_to_all(tx: Batch, team_id: str) -> None:
    """Wake all the team's streams. Claims are rare, and also bind sessions that share nothing."""
    _restamp(tx, team_id)
    tx.wake(topics.headcount(team_id))


def _restamp(tx: Batch, team_id: str) -> None:
    tx.run("DELETE FROM edit_stamps WHERE team_id = ?", team_id)
    has_edits = tx.exists("SELECT 1 FROM edit_sets WHERE team_id = ? AND path_count > 0", team_id)
    if has_edits or tx.exists("SELECT 1 FROM claims WHERE team_id = ?", team_id):
        tx.run("INSERT INTO edit_stamps (team_id, stamp) VALUES (?, ?)", team_id, new_key())
