"""`brigade team`."""

from dataclasses import replace

import anyio
import click

from brigade_mcp.cli import database
from brigade_mcp.cli.common import allow_http_option, json_option, require_person, team_option
from brigade_mcp.cli.join import leave
from brigade_mcp.cli.output import emit, say, table
from brigade_mcp.client import membership
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.host.commands import project_folder
from brigade_mcp.local.credentials import credentials_of, membership_for
from brigade_mcp.local.settings import edit_settings, load_settings
from brigade_mcp.wire import api
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.model import Empty


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def team(context: click.Context, as_json: bool) -> None:
    """Show and switch your teams; as the relay's operator, create and recover them."""
    if context.invoked_subcommand is None:
        context.invoke(list_teams, as_json=as_json)


@team.command("list")
@json_option
def list_teams(as_json: bool) -> None:
    """List the teams that you have joined. The first is the default."""
    teams = load_settings().teams
    if as_json:
        emit({"teams": [each.model_dump(exclude={"token"}) for each in teams]})
        return
    rows = [(each.team, each.team_id, each.member, each.address) for each in teams]
    empty = "You have joined no team. Run `brigade join`."
    say(table(["team", "id", "you", "relay"], rows, empty=empty))


@team.command()
@click.argument("name")
def use(name: str) -> None:
    """Make a team your default."""
    require_person("Switching teams")
    with edit_settings() as settings:
        chosen = settings.team_named(name)
        settings.teams.remove(chosen)
        settings.teams.insert(0, chosen)
    say(f"{chosen.team} is now the team of every folder that has no rule of its own.")


@team.command("set-url")
@click.argument("url")
@click.option("--unpin", is_flag=True, help="The relay now has a certificate from an authority.")
@allow_http_option
@team_option
def set_url(url: str, unpin: bool, allow_http: bool, team: str | None) -> None:
    """Follow a relay to its new address, without joining again.

    A pinned certificate stays pinned. To pin another, end URL with #FINGERPRINT.
    """
    require_person("Changing where your token goes")
    joined = membership_for(load_settings(), project_folder(), team)
    old = credentials_of(joined)
    address = RelayAddress.parse(url)
    if address.is_encrypted and not address.fingerprint and not unpin:
        address = replace(address, fingerprint=old.address.fingerprint)

    async def check_new_address() -> None:
        async with RelayClient(replace(old, address=address, allow_http=allow_http)) as client:
            await client.call(api.ME, Empty())

    anyio.run(check_new_address)
    membership.set_address(joined, address, allow_http=allow_http)
    say(f"{joined.team} is now reached at {address.url}.")


for command in (leave, database.create, database.recover, database.hosted, database.move):
    team.add_command(command)
