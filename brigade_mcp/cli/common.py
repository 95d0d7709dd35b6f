"""What the commands share: options, the way to the relay, and checks on who runs them."""

import re
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import anyio
import click

from brigade_mcp.cli.output import interactive
from brigade_mcp.cli.text_input import read_text as read_text
from brigade_mcp.client.connection import Connection
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.client.team import Team
from brigade_mcp.host.commands import is_run_by_agent, project_folder
from brigade_mcp.local.credentials import find_credentials
from brigade_mcp.local.settings import Membership
from brigade_mcp.wire import api, features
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

_SECONDS_IN = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}


class Duration(click.ParamType[int]):
    """An option's value such as `90`, `30m` or `7d`, as a number of seconds."""

    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        match = re.fullmatch(r"([1-9][0-9]{0,8}) ?([smhdw]?)", str(value).strip().lower())
        if not match:
            self.fail("give a whole number of seconds, or one like 30m, 12h or 7d.", param, ctx)
        number, unit = match.groups()
        return int(number) * _SECONDS_IN[unit]


def run_by_person() -> bool:
    """False where a coding agent started this command, so that a model may read its output."""
    return not is_run_by_agent()


def require_person(what: str) -> None:
    if not run_by_person():
        raise Unauthorized(
            f"{what} is for a person, not for a session. "
            "Run it in a terminal outside your coding agent."
        )


def confirm(question: str, yes: bool) -> None:
    """Ask before going on, but only where someone can answer."""
    if interactive() and not yes:
        click.confirm(question, abort=True, err=True)


def with_team(team: str | None, work: Callable[[Team], Awaitable[T]]) -> T:
    """Run `work` with the public client, which is how the commands send and read mail."""

    async def run() -> T:
        connecting = Team.connect(team=team, folder=project_folder(), attended=run_by_person())
        async with connecting as connected:
            return await work(connected)

    return anyio.run(run)


def with_client(team: str | None, work: Callable[[RelayClient], Awaitable[T]]) -> T:
    """Run `work` with the HTTP client, for controls and administration, which `Team` lacks."""
    credentials = find_credentials(project_folder(), team)

    async def run() -> T:
        async with Connection(credentials) as client:
            return await work(client)

    return anyio.run(run)


def call(
    team: str | None, endpoint: Endpoint[Q, R], request: Q, *, feature: str | None = None
) -> R:
    """Make one request. With `feature`, a relay that is too old for it is not sent the request."""

    async def work(client: RelayClient) -> R:
        if feature:
            me = await client.call(api.ME, Empty())
            features.require(feature, me.features)
        return await client.call(endpoint, request)

    return with_client(team, work)


def joined(client: RelayClient) -> Membership:
    """The saved membership, for a command that changes it."""
    if client.credentials.membership is None:
        raise InvalidInput(
            "This works on a team that you joined, not on BRIGADE_URL and BRIGADE_TOKEN. "
            "Unset those."
        )
    return client.credentials.membership


async def terminal(client: RelayClient) -> AsSession:
    """The session through which this member's commands send and receive."""
    known = client.credentials.membership or await client.call(api.ME, Empty())
    return AsSession(session_id=terminal_id(known.member_id))
