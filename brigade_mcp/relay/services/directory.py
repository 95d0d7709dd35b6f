"""Finding and adding members."""

from brigade_mcp.relay.services.names import listed, quoted
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import (
    INVITES,
    MEMBERS,
    SESSIONS,
    InviteRow,
    MemberRow,
    SessionRow,
)
from brigade_mcp.wire.errors import Conflict, NotFound
from brigade_mcp.wire.ids import new_id, terminal_id
from brigade_mcp.wire.text import fold

# Both the name and the delivery of the session that stands for a member's command line.
TERMINAL = "terminal"


def name_key(name: str) -> str:
    return fold(name).removeprefix("@")


def members_of(tx: Tx, team_id: str) -> list[MemberRow]:
    return MEMBERS.all(tx, "WHERE team_id = ? AND removed_at IS NULL ORDER BY name_key", team_id)


def member_list(tx: Tx, team_id: str) -> str:
    """The team's members as addresses, for an error."""
    return listed(f"@{member.name}" for member in members_of(tx, team_id))


def open_invites(tx: Tx, team_id: str) -> list[InviteRow]:
    return INVITES.all(
        tx,
        "WHERE team_id = ? AND token_id IS NULL AND revoked_at IS NULL AND expires_at > ? "
        "ORDER BY expires_at",
        team_id,
        tx.now,
    )


def find_member(tx: Tx, team_id: str, name: str) -> MemberRow | None:
    return MEMBERS.one(
        tx, "WHERE team_id = ? AND name_key = ? AND removed_at IS NULL", team_id, name_key(name)
    )


def find_by_alias(tx: Tx, team_id: str, alias: str) -> MemberRow | None:
    return MEMBERS.one(
        tx,
        "WHERE id = (SELECT member_id FROM aliases WHERE team_id = ? AND alias_key = ?)",
        team_id,
        name_key(alias),
    )


def ever_named(tx: Tx, team_id: str, name: str) -> list[MemberRow]:
    """Everyone who has had this name. Removing a member frees it for another."""
    return MEMBERS.all(tx, "WHERE team_id = ? AND name_key = ?", team_id, name_key(name))


def why_no_member(tx: Tx, team_id: str, name: str) -> str | None:
    """A sentence on someone who is not yet, or no longer, a member. None for an unknown name."""
    for invite in open_invites(tx, team_id):
        if invite.name_key == name_key(name):
            return (
                f"{invite.name} is invited, but has not joined yet. "
                "Try again once they have used their invite."
            )
    former = ever_named(tx, team_id, name)
    if former:
        return f"{former[0].name} is no longer in the team."
    return None


def member_named(tx: Tx, team_id: str, name: str) -> MemberRow:
    member = find_member(tx, team_id, name)
    if member is None:
        why = why_no_member(tx, team_id, name) or f"No member is called {quoted(name)}."
        raise NotFound(f"{why} Members: {member_list(tx, team_id)}.")
    return member


def check_name_is_free(tx: Tx, team_id: str, name: str) -> None:
    taken = find_member(tx, team_id, name)
    if taken:
        raise Conflict(
            f"The team already has a member called {taken.name}. Pick another name. "
            "For a second device, they run `brigade invite --device` themselves."
        )
    holder = find_by_alias(tx, team_id, name)
    if holder:
        raise Conflict(
            f"{quoted(name)} is an alias of {holder.name}. Pick another name, or remove the alias."
        )


def add_member(tx: Batch, team_id: str, name: str, role: str) -> str:
    """Add a member with their terminal session, and return their id."""
    check_name_is_free(tx, team_id, name)
    member = MemberRow(
        id=new_id("mem"),
        team_id=team_id,
        name=name,
        name_key=fold(name),
        role=role,
        created_at=tx.now,
    )
    terminal = SessionRow(
        id=terminal_id(member.id),
        team_id=team_id,
        member_id=member.id,
        name=TERMINAL,
        delivery=TERMINAL,
        active_at=tx.now,
    )
    MEMBERS.insert(tx, member)
    SESSIONS.insert(tx, terminal)
    return member.id
