"""What the commands share: options, the way to the relay, and checks on who runs them."""

import sys
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

import anyio
import click

from brigade_mcp.cli.output import interactive, say
from brigade_mcp.cli.text_input import read_text as read_text
from brigade_mcp.client.connection import Connection
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.client.team import Team
from brigade_mcp.host.commands import is_run_by_agent, project_folder
from brigade_mcp.local.credentials import find_credentials, rule_in_force
from brigade_mcp.local.settings import Membership, load_settings
from brigade_mcp.wire import api, features
from brigade_mcp.wire.api import Endpoint, Q, R
from brigade_mcp.wire.durations import parse_duration, parse_time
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
    """An option's value such as `90`, `30m` or `7d`, as a number of seconds."""

    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return parse_duration(str(value), name="it")
        except InvalidInput as error:
            self.fail(error.message, param, ctx)


class Moment(click.ParamType[float]):
    """An option's value such as `7d` ago or `2026-12-01`, as a Unix time."""

    name = "when"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        try:
            return parse_time(str(value), name="it")
        except InvalidInput as error:
            self.fail(error.message, param, ctx)


def run_by_person() -> bool:
    """False where a coding agent started this command, so that a model may read its output."""
    return not is_run_by_agent()


def require_person(what: str) -> None:
    if not run_by_person():
        raise Unauthorized(
            f"{what} is for a person, not for a session. "
            "Run it in a terminal outside your coding agent."
        )


def require_person_to_attach(paths: Sequence[str]) -> None:
    if paths and not run_by_person():
        raise Unauthorized(
            "--attach is for a person, not for a session. Use the tool TeamShareFile, which asks "
            "the user, or run this in a terminal outside your coding agent."
        )


def say_answer(text: str) -> None:
    """Print a teammate's answer. A program that reads a pipe gets it exactly."""
    if sys.stdout.isatty() or not run_by_person():
        say(text)
    else:
        click.echo(text.encode(), nl=not text.endswith("\n"))


def confirm(question: str, yes: bool) -> None:
    """Ask before going on, but only where someone can answer."""
    if interactive() and not yes:
        click.confirm(question, abort=True, err=True)


def _keep_agent_out(team: str | None) -> None:
    """A person's `--team` overrides `brigade project off`, and a model's must not."""
    if team is None or run_by_person():
        return
    rule = rule_in_force(load_settings(), project_folder())
    if rule and rule.team is None:
        raise Unauthorized(
            "This folder is kept out of the team, and inside a coding agent --team does not "
            "change that."
        )


def with_team(team: str | None, work: Callable[[Team], Awaitable[T]]) -> T:
    """Run `work` with the public client, which is how the commands send and read mail."""
    _keep_agent_out(team)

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


def with_mail_client(team: str | None, work: Callable[[RelayClient], Awaitable[T]]) -> T:
    """Like `with_client`, for work that brings teammates' text or files into this folder."""
    _keep_agent_out(team)
    return with_client(team, work)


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
    return AsSession(session_id=terminal_id(known.member_id), shows=features.SHOWN)
