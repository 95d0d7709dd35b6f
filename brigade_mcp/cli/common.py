"""What the commands share: options, input, and the way to the relay."""

import re
import sys
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import anyio
import click

from brigade_mcp.cli.output import interactive
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.host.settings import inside_claude_code, project_folder
from brigade_mcp.local.credentials import find_credentials
from brigade_mcp.local.settings import Membership
from brigade_mcp.wire import api
from brigade_mcp.wire.api import Endpoint, Q, R
from brigade_mcp.wire.errors import InvalidInput, Unauthorized
from brigade_mcp.wire.ids import terminal_id
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.sessions import AsSession

T = TypeVar("T")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
team_option = click.option(
    "--team", metavar="NAME", help="One of your teams. Default: this folder's."
)
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
allow_http_option = click.option(
    "--allow-http", is_flag=True, help="Allow plain HTTP beyond this machine."
)
database_option = click.option(
    "--database",
    metavar="PATH_OR_URL",
    envvar="BRIGADE_DATABASE",
    show_envvar=True,
    help="A SQLite file or a postgresql:// URL. Default: relay.db in Brigade's home.",
)


class Duration(click.ParamType[int]):
    name = "duration"
    _UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        match = re.fullmatch(r"([1-9][0-9]{0,8}) ?([smhdw]?)", str(value).strip().lower())
        if not match:
            self.fail("give a whole number of seconds, or one like 30m, 12h or 7d.", param, ctx)
        return int(match[1]) * self._UNITS[match[2]]


def with_client(team: str | None, work: Callable[[RelayClient], Awaitable[T]]) -> T:
    credentials = find_credentials(project_folder(), team)

    async def run() -> T:
        async with RelayClient(credentials) as client:
            return await work(client)

    return anyio.run(run)


def call(team: str | None, endpoint: Endpoint[Q, R], request: Q) -> R:
    return with_client(team, lambda client: client.call(endpoint, request))


def joined(client: RelayClient) -> Membership:
    if client.credentials.membership is None:
        raise InvalidInput(
            "This works on a team that you joined, not on BRIGADE_URL and BRIGADE_TOKEN. Unset those."
        )
    return client.credentials.membership


async def terminal(client: RelayClient) -> AsSession:
    known = client.credentials.membership or await client.call(api.ME, Empty())
    return AsSession(session_id=terminal_id(known.member_id))


def read_text(given: str | None, what: str) -> str:
    if given is not None and given != "-":
        return given
    if interactive():
        click.echo(f"Type the {what}, then press Ctrl-D.", err=True)
    data = sys.stdin.buffer.read() if sys.stdin else b""
    try:
        return data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInput(
            f"The {what} is not UTF-8 text (see byte {error.start}). Convert it first."
        ) from None


def confirm(question: str, yes: bool) -> None:
    if interactive() and not yes:
        click.confirm(question, abort=True, err=True)


def require_person(what: str) -> None:
    if inside_claude_code():
        raise Unauthorized(
            f"{what} is for a person, not for a session. Run it in a terminal outside Claude Code."
        )
