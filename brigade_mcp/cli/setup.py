"""`brigade setup`."""

import shutil
from collections.abc import Sequence
from functools import partial

import anyio
import click

from brigade_mcp.cli import sharing
from brigade_mcp.cli.alias_offer import alias_change
from brigade_mcp.cli.ask import round_trip
from brigade_mcp.cli.common import allow_http_option, read_text, terminal
from brigade_mcp.cli.join import prompt_for_invite, say_joined
from brigade_mcp.cli.offers import Offers, ask, command_name, show
from brigade_mcp.cli.output import say
from brigade_mcp.client import membership
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.host.connector import Connector
from brigade_mcp.host.connectors import CONNECTORS
from brigade_mcp.install.command_path import CommandPath
from brigade_mcp.install.installation import Installation
from brigade_mcp.install.release import Release, is_newer
from brigade_mcp.local.credentials import Credentials, credentials_of, find_credentials
from brigade_mcp.local.settings import load_settings
from brigade_mcp.local.system.keyboard import Keyboard
from brigade_mcp.wire.address import Invite
from brigade_mcp.wire.errors import BrigadeError, NotFound, Unauthenticated

_NO_HOST = "none"
_WAKE_GEMINI = "--wake-gemini"
_SKIPPABLE = ("path", "plugin", "skills", "wake", "statusline", "replies", "alias", sharing.NAME)
# Behind a proxy that buffers streams, the first answer takes several seconds.
_ROUND_TRIP_SECONDS = 20


def _chosen_connectors(names: tuple[str, ...]) -> list[Connector]:
    if not names:
        return [connector for connector in CONNECTORS if connector.is_present()]
    chosen = [connector for connector in CONNECTORS if connector.name in names]
    for connector in chosen:
        if not connector.is_present():
            raise NotFound(f"{connector.title} is not on your PATH. Install it first.")
    return chosen


def _given_invite(words: tuple[str, ...], *, yes: bool) -> Invite | None:
    if words:
        return Invite.parse(read_text(" ".join(words), "invite"))
    keyboard = Keyboard.find()
    if keyboard and not yes and not load_settings().teams:
        return prompt_for_invite(keyboard)
    return None


def _join(invite: Invite, *, allow_http: bool) -> None:
    if membership.was_used(invite):
        say("You have already joined with this invite.")
        return
    joined, me = anyio.run(partial(membership.join, invite, allow_http=allow_http))
    say_joined(joined, me)


def _install(installation: Installation) -> None:
    release = Release.running()
    installed = installation.version
    if installed and is_newer(installed, than=release.version):
        # An older Brigade may not be able to read what the newer one has stored.
        say(f"Brigade {installed} stays installed, as it is newer than this {release.version}.")
        return
    installation.activate(installation.stage(release))
    say(f"Brigade {release.version} is installed in {installation.folder}.")


def _credentials(invite: Invite | None) -> Credentials | None:
    """Those for the invite's relay, else the default team's, else None for someone in no team."""
    teams = load_settings().teams
    for joined in reversed(teams):
        if invite and joined.address == str(invite.address):
            return credentials_of(joined)
    try:
        return find_credentials(None)
    except Unauthenticated:
        if teams:
            raise
        return None


async def _ping_self(credentials: Credentials) -> float:
    async with RelayClient(credentials) as client:
        own = await terminal(client)
        _, milliseconds = await round_trip(client, own.session_id, _ROUND_TRIP_SECONDS)
    return milliseconds


def _finish_at_relay(offers: Offers, invite: Invite | None) -> None:
    """Check that a message comes back from the relay, and offer the one change that it keeps."""
    try:
        credentials = _credentials(invite)
        if credentials is None:
            offers.left.append("Join a team, with an invite from its admin")
            return
        milliseconds = anyio.run(_ping_self, credentials)
        alias = anyio.run(alias_change, credentials)
    except BrigadeError as error:
        say("\nSend a message through the relay")
        offers.fail("Reach the relay. `brigade doctor` says what stands in the way", error)
        return
    if alias:
        offers.offer(alias)
    say(f"\nA message went to {credentials.address.url} and back in {milliseconds:.0f} ms.")


def _offer_sharing(offers: Offers, *, is_wanted: bool, has_agent: bool) -> None:
    change = sharing.everywhere() if is_wanted else sharing.offer()
    if change and is_wanted:
        show(change, err=False)
        offers.apply(change)
    elif change and has_agent:
        offers.suggest(change, flag="--share-edits")


def _any_of(connectors: Sequence[Connector]) -> str:
    *others, last = (connector.title for connector in connectors)
    return f"{', '.join(others)} or {last}" if others else last


def _say_next_steps(installation: Installation, connectors: list[Connector]) -> None:
    path = CommandPath(installation.program)
    other = shutil.which("brigade")
    if path.is_linked and other and not path.is_found:
        say(f"{other} comes first on your PATH. Remove it, or run {command_name()}.")
    elif path.is_linked and not path.is_found:
        say(f"Open a new terminal to get the `brigade` command. Here it is {command_name()}.")
    ready = []
    for connector in connectors:
        warnings = [each for each in connector.findings(installation.program) if each.remedy]
        for finding in warnings:
            say(f"Note, {finding.name}: {finding.detail}. {finding.remedy}")
        if not warnings:
            ready.append(connector)
    if ready:
        say(f'Start a new {_any_of(ready)} session, and ask it: "Who is on the team?"')
    say(
        "`brigade notifications off` stops desktop notifications. `brigade uninstall` undoes setup."
    )


@click.command()
@click.argument("invite", nargs=-1)
@click.option(
    "--yes",
    "-y",
    is_flag=True,
    help="Agree to every change, unattended replies included. Sharing edits stays off.",
)
@click.option(
    "--share-edits",
    is_flag=True,
    help="Tell the team which paths your sessions change, everywhere.",
)
@click.option(
    _WAKE_GEMINI,
    is_flag=True,
    help="Let mail wake Gemini CLI, by way of a background command. --yes leaves this off.",
)
@click.option(
    "--host",
    "hosts",
    multiple=True,
    type=click.Choice([*(connector.name for connector in CONNECTORS), _NO_HOST]),
    help="The coding agent to connect. Default: each that is installed.",
)
@click.option("--skip", multiple=True, type=click.Choice(_SKIPPABLE), help="Leave this out.")
@allow_http_option
@click.option("--ask-first", is_flag=True, hidden=True, help="How `brigade serve` offers this.")
def setup(
    invite: tuple[str, ...],
    yes: bool,
    share_edits: bool,
    hosts: tuple[str, ...],
    skip: tuple[str, ...],
    allow_http: bool,
    ask_first: bool,
    wake_gemini: bool = False,
) -> None:
    """Install Brigade, join a team, and connect your coding agent.

    It shows each change to your configuration, and asks. With no terminal and no --yes it joins,
    changes none, and prints what is left. It is safe to run again. An INVITE of - is read from
    standard input.
    """
    if share_edits and sharing.NAME in skip:
        raise click.UsageError("Give --share-edits or --skip share-edits, not both.")
    connectors = _chosen_connectors(hosts)
    keyboard = Keyboard.find() if ask_first else None
    if keyboard and not ask(keyboard, "Do step 1 now? The relay keeps running.", default=True):
        return
    parsed = _given_invite(invite, yes=yes)
    installation = Installation()
    offers = Offers(yes=yes, skip=skip, flags=[_WAKE_GEMINI] if wake_gemini else [])
    with installation.locked():
        if parsed:
            _join(parsed, allow_http=allow_http)
        _install(installation)
        offers.connect(installation, connectors)
    if not connectors and not hosts:
        offers.left.append(f"Install {_any_of(CONNECTORS)}. None is on your PATH")
    _offer_sharing(offers, is_wanted=share_edits, has_agent=bool(connectors))
    _finish_at_relay(offers, parsed)
    offers.say_what_is_left()
    if not offers.left:
        _say_next_steps(installation, connectors)
    if offers.has_failed:
        raise click.exceptions.Exit(1)
