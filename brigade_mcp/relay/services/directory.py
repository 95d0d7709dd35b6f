"""Finding and adding members."""

from collections.abc import Iterable

from brigade_mcp.relay.store.base import Row, Tx
from brigade_mcp.wire.errors import Conflict, NotFound
from brigade_mcp.wire.ids import new_id, terminal_id
from brigade_mcp.wire.text import fold, one_line, shorten

_CANDIDATES_SHOWN = 20


def quoted(text: str) -> str:
    return f"'{shorten(one_line(text), 80)}'"


def listed(candidates: Iterable[str]) -> str:
    names = list(candidates)
    rest = f" and {len(names) - _CANDIDATES_SHOWN} more" if len(names) > _CANDIDATES_SHOWN else ""
    return ", ".join(map(one_line, names[:_CANDIDATES_SHOWN])) + rest or "none"


def member_names(tx: Tx, team_id: str) -> list[str]:
    rows = tx.all(
        "SELECT name FROM members WHERE team_id = ? AND removed_at IS NULL ORDER BY name_key",
        team_id,
    )
    return [f"@{row[0]}" for row in rows]


def find_member(tx: Tx, team_id: str, name: str) -> Row | None:
    key = fold(name).removeprefix("@")
    return tx.one(
        "SELECT * FROM members WHERE team_id = ? AND name_key = ? AND removed_at IS NULL",
        team_id,
        key,
    )


def member_named(tx: Tx, team_id: str, name: str) -> Row:
    if member := find_member(tx, team_id, name):
        return member
    raise NotFound(
        f"No member is called {quoted(name)}. Members: {listed(member_names(tx, team_id))}."
    )


def check_name_is_free(tx: Tx, team_id: str, name: str) -> None:
    if taken := find_member(tx, team_id, name):
        raise Conflict(
            f"The team already has a member called {taken['name']}. Pick another name. "
            "For a second device, they run `brigade invite --device` themselves."
        )


def add_member(tx: Tx, team_id: str, name: str, role: str) -> str:
    check_name_is_free(tx, team_id, name)
    member_id = new_id("mem")
    tx.insert(
        "members",
        id=member_id,
        team_id=team_id,
        name=name,
        name_key=fold(name),
        role=role,
        created_at=tx.now,
    )
    terminal = {
        "id": terminal_id(member_id),
        "name": "terminal",
        "delivery": "terminal",
        "active_at": tx.now,
    }
    tx.insert("sessions", team_id=team_id, member_id=member_id, **terminal)
    return member_id
