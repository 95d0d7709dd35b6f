"""The rows of the tables of shared edits and claims. Migration 8 says what the columns mean."""

from typing import NamedTuple

from brigade_mcp.relay.store.select import Table


class EditSetRow(NamedTuple):
    """What one worktree has changed, less the paths themselves."""

    id: str
    team_id: str
    member_id: str
    session_id: str
    token_id: str
    name: str
    repo_key: str
    repo: str
    branch: str | None
    worktree: str | None
    path_count: int
    left_out: int
    version: int
    expires_at: float


class EditPathRow(NamedTuple):
    """One path of a set."""

    set_id: str
    path_hash: int
    path: str
    path_key: str
    since: float


class EditNoteRow(NamedTuple):
    """A record that a set's owner was told of one member's edit to one path."""

    set_id: str
    path_hash: int
    member_id: str


class ClaimRow(NamedTuple):
    """One claimed path or glob."""

    id: str
    team_id: str
    member_id: str
    session_id: str
    token_id: str
    repo_key: str
    repo: str
    path: str
    reason: str | None
    since: float
    renews: int
    version: int
    expires_at: float


EDIT_SETS = Table(EditSetRow, "edit_sets e")
CLAIMS = Table(ClaimRow, "claims c")
