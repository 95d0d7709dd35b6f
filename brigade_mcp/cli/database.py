"""Commands that work on the relay's database itself, and so are the operator's alone."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import anyio
import click

from brigade_mcp.cli.common import database_option, json_option
from brigade_mcp.cli.invite import show_invite, web_option
from brigade_mcp.cli.output import emit, say, table, when
from brigade_mcp.local.files import default_database
from brigade_mcp.relay.services import meta, teams
from brigade_mcp.relay.store import copying
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.interface import NO_TEAM, Store
from brigade_mcp.relay.store.opening import open_store, sqlite_path
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.admin import IssuedInvite
from brigade_mcp.wire.errors import Conflict, InvalidInput
from brigade_mcp.wire.limits import Limits

_FILE = click.Path(dir_okay=False, path_type=Path)


def _sqlite_file(database: str | None) -> Path:
    path = sqlite_path(database or str(default_database()))
    if path is None:
        raise InvalidInput(
            "This works on a SQLite database. For PostgreSQL, use pg_dump and pg_restore."
        )
    return path


@contextmanager
def _existing_store(database: str | None) -> Iterator[Store]:
    database = database or str(default_database())
    path = sqlite_path(database)
    if path:
        copying.require_file(path)
    with closing(open_store(database)) as store:
        yield store


def _invite(
    store: Store, team_id: str, issue: Callable[[Batch], IssuedInvite], as_json: bool, web: bool
) -> None:
    address = anyio.run(store.read, partial(meta.get, key=meta.LOCAL_ADDRESS))
    if not address:
        raise Conflict(
            "No relay has run on this database, so an invite would lead nowhere. "
            "Run `brigade serve`."
        )
    issued = anyio.run(store.write, issue, team_id)
    show_invite(issued, RelayAddress.parse(address), as_json, web=web)


@click.command()
@click.argument("name")
@click.option(
    "--admin", metavar="NAME", default="admin", show_default=True, help="Its first admin."
)
@web_option
@database_option
@json_option
def create(name: str, admin: str, web: bool, database: str | None, as_json: bool) -> None:
    """Operator: add a team to the relay, and print its admin's invite."""
    with _existing_store(database) as store:
        issue = partial(teams.create, limits=Limits(), name=name, admin=admin)
        _invite(store, NO_TEAM, issue, as_json, web)


@click.command()
@click.argument("name")
@click.option("--team", metavar="NAME", help="Needed where the relay has several.")
@click.option(
    "--keep-role",
    is_flag=True,
    help="For a member who lost every device: they come back as they were, not as an admin.",
)
@web_option
@database_option
@json_option
def recover(
    name: str, team: str | None, keep_role: bool, web: bool, database: str | None, as_json: bool
) -> None:
    """Operator: print an invite for NAME, who becomes an admin unless --keep-role is given."""
    with _existing_store(database) as store:
        team_id = anyio.run(store.read, partial(teams.team_named, name=team)).id
        issue = partial(
            teams.recover, limits=Limits(), team_id=team_id, name=name, keep_role=keep_role
        )
        _invite(store, team_id, issue, as_json, web)


@click.command()
@database_option
@json_option
def hosted(database: str | None, as_json: bool) -> None:
    """Operator: list the teams on the relay."""
    with _existing_store(database) as store:
        found = anyio.run(store.read, teams.list_teams)
    if as_json:
        rows = [{"team_id": team.id, "team": team.name, "members": team.members} for team in found]
        emit({"teams": rows})
    else:
        cells = [(team.name, team.members, when(team.created_at)) for team in found]
        say(table(["team", "members", "created"], cells, empty="No teams."))


@click.command()
@click.argument("url")
@database_option
@json_option
def move(url: str, database: str | None, as_json: bool) -> None:
    """Operator: copy a stopped SQLite relay into an empty PostgreSQL database."""
    if sqlite_path(url):
        raise InvalidInput("The target must be a URL that starts with postgresql://.")
    with closing(open_store(url)) as target:
        counts = anyio.run(copying.move, _sqlite_file(database), target)
    if as_json:
        emit({"rows": counts})
        return
    shown = ("teams", "members", "tokens", "messages")
    moved = ", ".join(f"{counts[name]} {name}" for name in shown)
    say(
        f"Copied {moved}. Start the relay with that URL as --database. "
        "The SQLite file is unchanged."
    )


@click.command()
@click.argument("file", type=_FILE)
@database_option
def backup(file: Path, database: str | None) -> None:
    """Copy the relay's SQLite database to FILE, while it runs."""
    copying.snapshot(_sqlite_file(database), file)
    say(f"Wrote {file}. It holds the team's messages and the relay's key: keep it private.")


@click.command()
@click.argument("file", type=_FILE)
@database_option
def restore(file: Path, database: str | None) -> None:
    """Make the relay's SQLite database from a backup."""
    copying.restore(file, _sqlite_file(database))
    say("Restored. Start the relay with `brigade serve`.")
    say(
        "Removals and revocations made since the backup are undone: those tokens and invites "
        "work again. Check `brigade member list`, `brigade token list` and "
        "`brigade invite --list`, and repeat them."
    )
