"""What only the operator can do. No route leads here: these need the database itself."""

from typing import NamedTuple

from brigade_mcp.relay.services import audit, invites
from brigade_mcp.relay.services.directory import find_member, member_named
from brigade_mcp.relay.services.names import checked_name, listed
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.select import Select
from brigade_mcp.relay.store.tables import TEAMS, TeamRow
from brigade_mcp.wire.admin import IssuedInvite
from brigade_mcp.wire.errors import Conflict, NotFound
from brigade_mcp.wire.ids import new_id
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.text import fold


class HostedTeam(NamedTuple):
    """A team on this relay, with its number of members."""

    id: str
    name: str
    created_at: float
    members: int


HOSTED_TEAMS = Select(
    HostedTeam,
    "teams t",
    members="(SELECT count(*) FROM members WHERE team_id = t.id AND removed_at IS NULL)",
)


def list_teams(tx: Tx) -> list[HostedTeam]:
    return HOSTED_TEAMS.all(tx, "ORDER BY created_at")


def team_ids(tx: Tx) -> list[str]:
    return tx.texts("SELECT id FROM teams")


def team_named(tx: Tx, name: str | None) -> HostedTeam:
    """With no name, the relay's only team."""
    teams = list_teams(tx)
    matching = [team for team in teams if name is None or fold(team.name) == fold(name)]
    if len(matching) != 1:
        names = listed(team.name for team in teams)
        raise NotFound(f"Name one team with --team. This relay has: {names}.")
    return matching[0]


def create(tx: Batch, limits: Limits, name: str, admin: str) -> IssuedInvite:
    """Add a team, and return the invite for its first admin."""
    name = checked_name(name, limits)
    admin = checked_name(admin, limits)
    if TEAMS.one(tx, "WHERE name_key = ?", fold(name)):
        raise Conflict(f"This relay already has a team called {name}. Pick another name.")
    team = TeamRow(id=new_id("team"), name=name, name_key=fold(name), created_at=tx.now)
    TEAMS.insert(tx, team)
    audit.record_as(tx, team_id=team.id, actor=audit.OPERATOR, action="team.create", subject=name)
    return invites.issue(
        tx, team_id=team.id, name=admin, role="admin", seconds=limits.invite_seconds
    )


def recover(tx: Batch, limits: Limits, team_id: str, name: str, *, keep_role: bool) -> IssuedInvite:
    """An invite for someone who is locked out: a new device for a member, else a new member.

    They become an admin, unless `keep_role` is set. That works only for a member.
    """
    name = checked_name(name, limits)
    member = member_named(tx, team_id, name) if keep_role else find_member(tx, team_id, name)
    role = "admin"
    if member:
        if member.role == "bot":
            raise Conflict(f"{member.name} is a bot. Name a person.")
        name = member.name
        if keep_role:
            role = member.role
        tx.run("UPDATE members SET role = ? WHERE id = ?", role, member.id)
    action = "member.recover" if keep_role else "team.recover"
    audit.record_as(tx, team_id=team_id, actor=audit.OPERATOR, action=action, subject=name)
    return invites.issue(
        tx,
        team_id=team_id,
        name=name,
        role=role,
        seconds=limits.invite_seconds,
        member_id=member.id if member else None,
    )
