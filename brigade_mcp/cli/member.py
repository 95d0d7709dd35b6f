"""`brigade member` and `brigade audit`."""

import click

from brigade_mcp.cli.common import call, confirm, json_option, team_option, yes_option
from brigade_mcp.cli.output import emit, say, table, when
from brigade_mcp.wire import api
from brigade_mcp.wire.admin import AuditQuery, NewRole, Removal, Role
from brigade_mcp.wire.model import Empty


@click.group()
def member() -> None:
    """List and remove members, and change their roles."""


@member.command("list")
@team_option
@json_option
def list_members(team: str | None, as_json: bool) -> None:
    """List the members, with their devices."""
    found = call(team, api.MEMBERS, Empty())
    rows = (
        (m.member, m.role, m.sessions_online, when(m.last_used_at), ", ".join(m.devices))
        for m in found.members
    )
    emit(found) if as_json else say(
        table(["member", "role", "online", "last use", "devices"], rows, empty="")
    )


@member.command()
@click.argument("name")
@team_option
@yes_option
def remove(name: str, team: str | None, yes: bool) -> None:
    """Remove a member. Their tokens and streams end at once, and their unread mail is refused."""
    confirm(f"Remove {name}?", yes)
    call(team, api.REMOVE, Removal(member=name))
    say(f"Removed {name}.")


@member.command()
@click.argument("name")
@click.argument("new_role", type=click.Choice(["admin", "member"]))
@team_option
def role(name: str, new_role: Role, team: str | None) -> None:
    """Make someone an admin, or a plain member."""
    call(team, api.ROLE, NewRole(member=name, role=new_role))
    say(f"{name} now has the role {new_role}.")


@click.command()
@click.option("--limit", type=click.IntRange(1, 100_000), default=100, show_default=True)
@team_option
@json_option
def audit(limit: int, team: str | None, as_json: bool) -> None:
    """Show who administered what, and when."""
    found = call(team, api.AUDIT, AuditQuery(limit=limit))
    rows = ((when(entry.at), entry.actor, entry.action, entry.subject) for entry in found.entries)
    emit(found) if as_json else say(table(["when", "who", "did", "to"], rows, empty="Nothing yet."))
