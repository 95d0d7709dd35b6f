"""The repositories in which a team has worked. Mail may wait for those, and for no mistyped one."""

from typing import NamedTuple

from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.lookup import Lookup
from brigade_mcp.relay.store.select import Select
from brigade_mcp.wire.ids import digest
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.text import fold

PREFIX = "repo:"

_KEPT_A_TEAM = 1000


class Repository(NamedTuple):
    """A repository in which a team has had a session."""

    team_id: str
    name: str


REPOSITORIES = Select(Repository, "repositories r")

# Names are stored as they were reported, as a migration cannot fold them the way Python does.
KNOWN: Lookup[str, set[str]] = Lookup(
    REPOSITORIES, "WHERE team_id IN ({team_id})", lambda rows: {fold(row.name) for row in rows}
)


def inbox_of(team_id: str, repo: str) -> str:
    """The inbox of the mail that waits for anyone's next session in a repository."""
    return f"{PREFIX}{team_id}:{digest(repo)[:16]}"


def is_inbox(inbox: str) -> bool:
    return inbox.startswith(PREFIX)


def remember(tx: Batch, team_id: str, name: str) -> None:
    tx.run(
        "INSERT INTO repositories (team_id, name, opened_at) VALUES (?, ?, ?) "
        "ON CONFLICT (team_id, name) DO UPDATE SET opened_at = excluded.opened_at",
        team_id,
        name,
        tx.now,
    )


def is_known(tx: Tx, team_id: str, name: str) -> bool:
    return fold(name) in KNOWN.get(tx, team_id)


def teams_with_too_many(tx: Tx, limits: Limits) -> list[str]:
    return tx.texts(
        "SELECT team_id FROM repositories GROUP BY team_id HAVING count(*) > ?", _KEPT_A_TEAM
    )


def forget_oldest(tx: Batch, limits: Limits, team_id: str) -> None:
    tx.run(
        "DELETE FROM repositories WHERE team_id = ? AND opened_at < (SELECT opened_at "
        "FROM repositories WHERE team_id = ? ORDER BY opened_at DESC LIMIT 1 OFFSET ?)",
        team_id,
        team_id,
        _KEPT_A_TEAM - 1,
    )
