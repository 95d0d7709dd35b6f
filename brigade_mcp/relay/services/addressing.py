"""From what a sender typed to the inboxes that it means."""

from typing import NamedTuple

from brigade_mcp.relay.services import ledger, sessions
from brigade_mcp.relay.services.context import Caller
from brigade_mcp.relay.services.directory import find_member, listed, member_names, quoted
from brigade_mcp.relay.store.base import Row, Tx
from brigade_mcp.wire.errors import InvalidInput, NotFound
from brigade_mcp.wire.ids import DID, terminal_id
from brigade_mcp.wire.text import fold

SESSION_PREFIXES = ("ses_", "cli_")


class Target(NamedTuple):
    session_id: str | None  # None: the member's next session
    member_id: str
    member: str
    inbound: str
    name: str | None = None
    state: str = "offline"
    movable: bool = False  # meant for the person, so it may go on to another of their sessions

    @property
    def inbox(self) -> str:
        return self.session_id or self.member_id


def _session(tx: Tx, row: Row, *, movable: bool = False) -> Target:
    return Target(
        row["id"],
        row["member_id"],
        row["member"],
        row["inbound"],
        row["name"],
        sessions.state(tx, row),
        movable,
    )


def _member(tx: Tx, member: Row, sender: str) -> Target:
    for row in sessions.online_agents(tx, "member_id", member["id"]):
        if row["id"] != sender:
            return _session(tx, row, movable=True)
    return Target(None, member["id"], member["name"], member["inbound"], movable=True)


def _label(row: Row) -> str:
    return f"{row['id']} ({row['member']}/{row['name']})"


def _names(row: Row) -> set[str]:
    """With an @ a session answers only to a name that starts with its member's, as anyone can name a session `bob`."""
    both = {fold(f"{row['member']}{between}{row['name']}") for between in "/-"}
    return {*both, *(f"@{name}" for name in both), fold(row["name"]).lstrip("@")}


def resolve(tx: Tx, caller: Caller, sender: str, address: str) -> list[Target]:
    to = fold(address).removeprefix(DID)
    party = tx.get(ledger.parties, to) if to.startswith(SESSION_PREFIXES) else None
    if party and party.row["team_id"] == caller.team_id:
        return [_session(tx, party.row)]
    if to.startswith("@") and (member := find_member(tx, caller.team_id, to)):
        return [_member(tx, member, sender)]

    others = [
        row for row in sessions.online_agents(tx, "team_id", caller.team_id) if row["id"] != sender
    ]
    if to == "@all":
        if not others:
            raise NotFound(
                "No other session is online, so @all reaches nobody. Mail to @member waits for them."
            )
        return [_session(tx, row) for row in others]
    if to.startswith("repo:"):
        for row in others:
            if row["repo"] and fold(row["repo"]) == to.removeprefix("repo:").strip():
                return [_session(tx, row)]
        repos = sorted({f"repo:{row['repo']}" for row in others if row["repo"]})
        raise NotFound(
            f"No online session works on {quoted(address)}. Repositories online: {listed(repos)}."
        )
    return [_by_name(tx, caller, sender, to, others)]


def _by_name(tx: Tx, caller: Caller, sender: str, to: str, others: list[Row]) -> Target:
    """A member's name, a session's name, or both together as a frame or a terminal shows them."""
    person, _, rest = to.partition("/")
    member = find_member(tx, caller.team_id, person)
    if member and rest == sessions.TERMINAL:
        return resolve(tx, caller, sender, terminal_id(member["id"]))[0]
    member = None if rest else member
    named = [row for row in others if to in _names(row)]
    if member and all(row["member_id"] == member["id"] for row in named):
        return _member(tx, member, sender)
    if len(named) == 1 and not member:
        return _session(tx, named[0])
    if named:
        candidates = [*([f"@{member['name']}"] if member else []), *map(_label, named)]
        raise InvalidInput(f"{quoted(to)} is ambiguous. Use one of: {listed(candidates)}.")
    raise NotFound(
        f"No session or member is called {quoted(to)}. Members: {listed(member_names(tx, caller.team_id))}. "
        f"Sessions online: {listed(map(_label, others))}."
    )
