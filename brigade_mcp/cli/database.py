"""Commands that work on the relay's database itself, and so are the operator's alone."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

import anyio
import click

from brigade_mcp.cli.common import database_option, json_option
from brigade_mcp.cli.invite import show_invite
from brigade_mcp.cli.output import emit, say, table, when
from brigade_mcp.local.files import default_database
from brigade_mcp.relay.services import meta, teams
from brigade_mcp.relay.store import copying
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.opening import open_store, sqlite_path
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.admin import IssuedInvite
from brigade_mcp.wire.errors import Conflict, InvalidInput
from brigade_mcp.wire.limits import Limits

T = TypeVar("T")


def _sqlite_file(database: str | None) -> Path:
    if path := sqlite_path(database or str(default_database())):
        return path
    raise InvalidInput(
        "This works on a SQLite database. For PostgreSQL, use pg_dump and pg_restore."
    )


def _write(database: str | None, job: Callable[[Tx], T]) -> T:
    database = database or str(default_database())
    if path := sqlite_path(database):
        copying.require_file(path)
    with closing(open_store(database)) as store:
        return anyio.run(store.write, job)


def _invite(database: str | None, job: Callable[[Tx], IssuedInvite], as_json: bool) -> None:
    def with_address(tx: Tx) -> tuple[IssuedInvite, RelayAddress]:
        if not (address := meta.get(tx, meta.LOCAL_ADDRESS)):
            raise Conflict(
                "No relay has run on this database, so an invite would lead nowhere. Run `brigade serve`."
            )
        return job(tx), RelayAddress.parse(address)

    show_invite(*_write(database, with_address), as_json)


@click.command()
@click.argument("name")
@click.option(
    "--admin", metavar="NAME", default="admin", show_default=True, help="Its first admin."
)
@database_option
@json_option
def create(name: str, admin: str, database: str | None, as_json: bool) -> None:
    """Operator: add a team to the relay, and print its admin's invite."""
    _invite(database, partial(teams.create, limits=Limits(), name=name, admin=admin), as_json)


@click.command()
@click.argument("name")
@click.option("--team", metavar="NAME", help="Needed where the relay has several.")
@database_option
@json_option
def recover(name: str, team: str | None, database: str | None, as_json: bool) -> None:
    """Operator: make NAME an admin, and print an invite for them."""
    _invite(database, partial(teams.recover, limits=Limits(), team_name=team, admin=name), as_json)


@click.command()
@database_option
@json_option
def hosted(database: str | None, as_json: bool) -> None:
    """Operator: list the teams on the relay."""
    rows = _write(database, teams.list_teams)
    if as_json:
        emit(
            {
                "teams": [
                    {"team_id": row["id"], "team": row["name"], "members": row["members"]}
                    for row in rows
                ]
            }
        )
    else:
        cells = ((row["name"], row["members"], when(row["created_at"])) for row in rows)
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
    else:
        moved = ", ".join(
            f"{counts[name]} {name}" for name in ("teams", "members", "tokens", "messages")
        )
        say(
            f"Copied {moved}. Start the relay with that URL as --database. The SQLite file is unchanged."
        )


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@database_option
def backup(file: Path, database: str | None) -> None:
    """Copy the relay's SQLite database to FILE, while it runs."""
    copying.snapshot(_sqlite_file(database), file)
    say(f"Wrote {file}. It holds the team's messages and the relay's key: keep it private.")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@database_option
def restore(file: Path, database: str | None) -> None:
    """Make the relay's SQLite database from a backup."""
    copying.restore(file, _sqlite_file(database))
    say("Restored. Start the relay with `brigade serve`.")
