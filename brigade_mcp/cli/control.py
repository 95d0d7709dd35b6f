"""`brigade inbound`, `release`, `mute` and `unmute`: what may reach this user's sessions."""

import os
from dataclasses import asdict, dataclass
from typing import Literal

import anyio
import click
from anyio import to_thread

from brigade_mcp.cli.common import (
    call,
    confirm,
    json_option,
    require_person,
    team_option,
    with_client,
    yes_option,
)
from brigade_mcp.cli.output import emit, say
from brigade_mcp.client import pages
from brigade_mcp.client.connection import Connection
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.local.credentials import credentials_of
from brigade_mcp.local.settings import Membership, load_settings
from brigade_mcp.wire import api, features
from brigade_mcp.wire.errors import BrigadeError, Unavailable
from brigade_mcp.wire.messages import Inbound, Mute, Release
from brigade_mcp.wire.model import Empty

Policy = Literal["accept", "hold", "refuse"]

_MEANING = {
    "accept": "mail reaches your sessions",
    "hold": (
        "mail waits for you: read it with `brigade inbox --held`, "
        "and let it in with `brigade release`"
    ),
    "refuse": "mail is turned away, and its senders are told",
}


@dataclass(frozen=True)
class _Setting:
    """What one team's relay does with this member's mail."""

    team: str
    inbound: str
    muted: list[str]
    held: int

    def __str__(self) -> str:
        text = f"{self.team}: {self.inbound}; {_MEANING.get(self.inbound)}."
        if self.muted:
            text += f" Muted: {', '.join(self.muted)}."
        if self.held:
            text += f" {self.held} held."
        return text


@dataclass(frozen=True)
class _Failure:
    """A team whose setting could not be changed."""

    membership: Membership
    error: BrigadeError


async def _apply(client: RelayClient, policy: Policy | None) -> _Setting:
    if policy:
        await client.call(api.INBOUND, Inbound(policy=policy))
    me = await client.call(api.ME, Empty())
    held = await pages.count_held(client)
    return _Setting(team=me.team, inbound=me.inbound, muted=me.muted, held=held)


async def _apply_everywhere(teams: list[Membership], policy: Policy) -> list[_Setting | _Failure]:
    """Try all teams at once, so that a relay that is down neither stops nor delays another."""
    results: dict[str, _Setting | _Failure] = {}

    async def attempt(membership: Membership) -> None:
        try:
            credentials = await to_thread.run_sync(credentials_of, membership)
            async with Connection(credentials) as client:
                results[membership.team_id] = await _apply(client, policy)
        except BrigadeError as error:
            results[membership.team_id] = _Failure(membership, error)
        except OSError as error:
            results[membership.team_id] = _Failure(membership, Unavailable(f"{error}."))

    async with anyio.create_task_group() as tasks:
        for membership in teams:
            tasks.start_soon(attempt, membership)
    return [results[membership.team_id] for membership in teams]


def _report(settings: list[_Setting], failures: list[_Failure], *, as_json: bool) -> None:
    if not as_json:
        for setting in settings:
            say(str(setting))
    elif settings:
        teams = [asdict(setting) for setting in settings]
        failed = [{"team": each.membership.team, "error": str(each.error)} for each in failures]
        emit({**teams[0], "teams": teams, "failed": failed})


@click.command()
@click.argument("policy", type=click.Choice(list(_MEANING)), required=False)
@click.option("--team", metavar="NAME", help="Default: all of your teams.")
@json_option
def inbound(policy: Policy | None, team: str | None, as_json: bool) -> None:
    """Accept, hold or refuse incoming mail, at once and on all your devices.

    With no argument, show the setting.
    """
    if policy == "accept":
        require_person("Accepting mail again")
    teams = load_settings().teams
    if not policy or not teams or team or os.environ.get("BRIGADE_TOKEN"):
        setting = with_client(team, lambda client: _apply(client, policy))
        _report([setting], [], as_json=as_json)
        return

    results = anyio.run(_apply_everywhere, teams, policy)
    settings = [result for result in results if isinstance(result, _Setting)]
    failures = [result for result in results if isinstance(result, _Failure)]
    _report(settings, failures, as_json=as_json)
    if failures:
        sentences = [
            f"Could not set {each.membership.team} to {policy}. {each.error.message}"
            for each in failures
        ]
        raise type(failures[0].error)(" ".join(sentences))


@click.command()
@click.argument("message_ids", nargs=-1)
@click.option(
    "--all", "everything", is_flag=True, help="All held mail, which is also what no ids mean."
)
@click.option("--discard", is_flag=True, help="Refuse the mail instead. Its senders are told.")
@team_option
@yes_option
@json_option
def release(
    message_ids: tuple[str, ...],
    everything: bool,
    discard: bool,
    team: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Let held mail in, or discard it: the given messages, or all."""
    require_person("Discarding held mail" if discard else "Releasing held mail")
    if everything and message_ids:
        raise click.UsageError("Give --all or ids, not both.")
    if discard and not (message_ids or everything):
        confirm("Discard all held mail?", yes)
    request = Release(message_ids=list(message_ids) or None, discard=discard)
    # A relay that does not know `discard` would let the mail in.
    changed = call(team, api.RELEASE, request, feature=features.DISCARD if discard else None)
    if as_json:
        emit(changed)
    elif discard:
        say(f"Discarded {changed.count}.")
    else:
        say(f"Released {changed.count}.")


@click.command()
@click.argument("member")
@team_option
def mute(member: str, team: str | None) -> None:
    """Refuse one member's mail. They see it as refused."""
    call(team, api.MUTE, Mute(member=member))
    say(f"Muted {member}. `brigade unmute` undoes it.")


@click.command()
@click.argument("member")
@team_option
def unmute(member: str, team: str | None) -> None:
    """Take a member's mail again."""
    require_person("Unmuting")
    call(team, api.MUTE, Mute(member=member, muted=False))
    say(f"Unmuted {member}.")
