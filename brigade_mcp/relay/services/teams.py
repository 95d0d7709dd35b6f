"""What only the operator can do. No route leads here: these need the database itself."""

from brigade_mcp.relay.services import audit, invites
from brigade_mcp.relay.services.context import checked_name
from brigade_mcp.relay.services.directory import find_member, listed
from brigade_mcp.relay.store.base import Row, Tx
from brigade_mcp.wire.admin import IssuedInvite
from brigade_mcp.wire.errors import Conflict, NotFound
from brigade_mcp.wire.ids import new_id
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.text import fold


def list_teams(tx: Tx) -> list[Row]:
    return tx.all(
        "SELECT t.*, (SELECT count(*) FROM members WHERE team_id = t.id AND removed_at IS NULL) AS members "
        "FROM teams t ORDER BY created_at"
    )


def create(tx: Tx, limits: Limits, name: str, admin: str) -> IssuedInvite:
    name = checked_name(name, limits)
    if tx.one("SELECT 1 FROM teams WHERE name_key = ?", fold(name)):
        raise Conflict(f"This relay already has a team called {name}. Pick another name.")
    team_id = new_id("team")
    tx.insert("teams", id=team_id, name=name, name_key=fold(name), created_at=tx.now)
    audit.record(tx, team_id, audit.OPERATOR, "team.create", name)
    admin = checked_name(admin, limits)
    return invites.issue(
        tx, team_id, admin, "admin", limits.invite_seconds, member_id=None, created_by=None
    )


def recover(tx: Tx, limits: Limits, team_name: str | None, admin: str) -> IssuedInvite:
    """An invite that makes `admin` an admin: a new device if they are a member, else a new member."""
    teams = list_teams(tx)
    matching = [team for team in teams if team_name is None or team["name_key"] == fold(team_name)]
    if len(matching) != 1:
        raise NotFound(
            f"Name one team with --team. This relay has: {listed(team['name'] for team in teams)}."
        )
    team_id, name = matching[0]["id"], checked_name(admin, limits)
    if member := find_member(tx, team_id, name):
        if member["role"] == "bot":
            raise Conflict(f"{member['name']} is a bot. Name a person.")
        name = member["name"]
        tx.run("UPDATE members SET role = 'admin' WHERE id = ?", member["id"])
    audit.record(tx, team_id, audit.OPERATOR, "team.recover", name)
    member_id = member["id"] if member else None
    return invites.issue(
        tx, team_id, name, "admin", limits.invite_seconds, member_id=member_id, created_by=None
    )
