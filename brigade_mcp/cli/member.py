"""`brigade member` and `brigade audit`."""

import click

from brigade_mcp.cli.common import (
    call,
    confirm,
    json_option,
    run_by_person,
    team_option,
    with_client,
    with_team,
    yes_option,
)
from brigade_mcp.cli.output import counted, emit, say, table, when
from brigade_mcp.client import pages
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.wire import api, features
from brigade_mcp.wire.admin import AuditQuery, MemberInfo, NewRole, Removal, Removed, Role
from brigade_mcp.wire.model import Empty


@click.group()
def member() -> None:
    """List and remove members, and change their roles and aliases."""


def _devices(info: MemberInfo) -> str:
    names = []
    for device in info.devices:
        version = info.versions.get(device)
        names.append(f"{device} ({version})" if version else device)
    return ", ".join(names)


@member.command("list")
@team_option
@json_option
def list_members(team: str | None, as_json: bool) -> None:
    """List the members, with their aliases, their devices and the version of Brigade on each."""
    found = with_client(team, lambda client: pages.read_members(client, attended=run_by_person()))
    if as_json:
        emit(found)
        return
    heads = ["member", "role", "online", "last use", "devices"]
    rows = [
        [each.member, each.role, each.sessions_online, when(each.last_used_at), _devices(each)]
        for each in found.members
    ]
    if any(each.aliases for each in found.members):
        heads.append("aliases")
        for row, each in zip(rows, found.members, strict=True):
            row.append(", ".join(each.aliases) or None)
    say(table(heads, rows, empty=""))


@member.command()
@click.argument("name")
@click.argument("value")
@click.option("--remove", "removing", is_flag=True, help="Take the alias away instead.")
@team_option
@json_option
def alias(name: str, value: str, removing: bool, team: str | None, as_json: bool) -> None:
    """Give the member NAME another address, such as their git email.

    You can set your own aliases, and an admin anyone's. Nothing checks that an email is theirs.
    """
    if removing:
        with_team(team, lambda connected: connected.remove_alias(value, member=name))
    else:
        with_team(team, lambda connected: connected.add_alias(value, member=name))
    if as_json:
        emit({"member": name, "alias": value, "removed": removing})
    elif removing:
        say(f"{value} is no longer an alias of {name}.")
    else:
        say(f"Mail to {value} now reaches {name}.")


def show_revoked_tokens(removed: Removed) -> None:
    """List the bot tokens that ended with a membership, so that someone replaces them."""
    if not removed.revoked_tokens:
        return
    tokens = counted(len(removed.revoked_tokens), "bot token")
    say(f"Revoked {tokens} that they had been shown. `brigade token create` makes new ones.")
    rows = [
        (token.token_id, token.member, when(token.last_used_at)) for token in removed.revoked_tokens
    ]
    say(table(["token", "bot", "last use"], rows, empty=""))


@member.command()
@click.argument("name")
@click.option("--keep-bots", is_flag=True, help="Leave working the bot tokens that they have seen.")
@team_option
@yes_option
@json_option
def remove(name: str, keep_bots: bool, team: str | None, yes: bool, as_json: bool) -> None:
    """Remove a member. Their tokens and streams end at once, and their unread mail is refused.

    Bot tokens whose value they were shown are revoked too, and listed.
    """
    confirm(f"Remove {name}?", yes)

    async def work(client: RelayClient) -> Removed:
        me = await client.call(api.ME, Empty())
        removed = await client.call(api.REMOVE, Removal(member=name, keep_bots=keep_bots))
        # A removal is too urgent to wait for an upgrade, so an old relay only gets a warning.
        if not keep_bots and features.REVOKE_BOTS not in me.features:
            say(
                f"brigade: This relay is too old to revoke the bot tokens that {name} was shown. "
                "Check `brigade token list`, and upgrade the relay.",
                err=True,
            )
        return removed

    removed = with_client(team, work)
    if as_json:
        emit(removed)
    else:
        say(f"Removed {name}.")
        show_revoked_tokens(removed)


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
    if as_json:
        emit(found)
        return
    rows = [(when(entry.at), entry.actor, entry.action, entry.subject) for entry in found.entries]
    say(table(["when", "who", "did", "to"], rows, empty="Nothing yet."))
