"""`brigade doctor`: each link of the chain in turn, with the remedy for any that is broken."""

from contextlib import aclosing
from dataclasses import asdict, dataclass
from typing import Literal

import anyio
import click
from anyio import to_thread

from brigade_mcp import __version__
from brigade_mcp.cli import sharing
from brigade_mcp.cli.ask import round_trip
from brigade_mcp.cli.common import json_option, team_option, terminal
from brigade_mcp.cli.join import token_place
from brigade_mcp.cli.output import emit, say
from brigade_mcp.client import membership
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.host.commands import project_folder
from brigade_mcp.host.connectors import CONNECTORS
from brigade_mcp.install.installation import Installation
from brigade_mcp.install.release import is_newer
from brigade_mcp.local import vault
from brigade_mcp.local.credentials import Credentials, find_credentials
from brigade_mcp.local.files import default_database
from brigade_mcp.local.system.private_files import command_to_keep_private, is_private
from brigade_mcp.wire import api
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.admin import Me
from brigade_mcp.wire.errors import BrigadeError, Unauthenticated, Unauthorized
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.sessions import RosterQuery, Session
from brigade_mcp.wire.text import one_line

_PING_SECONDS = 5
_PING_SECONDS_WHEN_POLLING = 20
_STOP_BUFFERING = "Ask the relay's operator to turn off response buffering in the proxy."

# For each way in which a session takes mail: what that means, and the remedy if it is a poor one.
_DELIVERIES = {
    "socket": ("pushed to its inbox socket, and confirmed by hooks", None),
    "socket-unconfirmed": (
        "pushed to its inbox socket; no hook has fired yet, so mail shows as posted",
        "Type a prompt in it. If this stays, hooks are off: check disableAllHooks, "
        "and run `brigade setup`.",
    ),
    "hooks": (
        "added by hooks, as it has no inbox socket",
        "It cannot be woken while idle: use /brigade:listen.",
    ),
    "inbox": ("only read by TeamReadInbox", "Type a prompt in it, or use /brigade:listen."),
}
# The same for the other agents. Their own checks come later, and name the setting that is at fault.
_DELIVERIES_ELSEWHERE = {
    "socket": ("pushed to it, and confirmed by hooks", None),
    "socket-unconfirmed": (
        "pushed to it; no hook has fired yet, so mail shows as posted",
        "Type a prompt in it. If this stays, its hooks are off.",
    ),
    "hooks": (
        "added by hooks, so it waits while the session is idle",
        "To have mail wake it, agree to that in `brigade setup`, and restart it.",
    ),
    "inbox": (
        "only read by TeamReadInbox",
        "Type a prompt in it. If this stays, ask its model to read its inbox.",
    ),
}


@dataclass
class Check:
    """One link of the chain, as `--json` shows it."""

    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    remedy: str | None = None


class _Report(list[Check]):
    def note(self, name: str, detail: str, remedy: str | None = None) -> None:
        self.append(Check(name, "warning" if remedy else "ok", detail, remedy))

    def fail(self, name: str, error: BrigadeError, remedy: str) -> None:
        self.append(Check(name, "failed", error.message, remedy))


def _check_credentials(report: _Report, team: str | None) -> Credentials | None:
    try:
        credentials = find_credentials(project_folder(), team)
    except BrigadeError as error:
        remedy = "`brigade team` shows your teams, and `brigade project` this folder's."
        report.fail("credentials", error, remedy)
        return None
    joined = credentials.membership
    if joined is None:
        report.note("credentials", "from BRIGADE_URL and BRIGADE_TOKEN")
        return credentials
    detail = f"{joined.member} in {joined.team}; the token is in {token_place(joined)}"
    file = vault.file_of(joined.token.slot)
    if joined.token.kept_in == vault.FILE and not is_private(file):
        mend = command_to_keep_private(file)
        remedy = f"Others can read it. Run `{mend}`, then `brigade token rotate`."
        report.note("credentials", detail, remedy)
    else:
        report.note("credentials", detail)
    return credentials


def _whom_to_ask(credentials: Credentials) -> str:
    joined = credentials.membership
    others = [name for name in joined.admins if name != joined.member] if joined else []
    return " or ".join(others[:3]) or "whoever runs it"


def _remedy_for_a_silent_relay(credentials: Credentials) -> str:
    """Only its operator is told to start it. Anyone else would create a second team."""
    address = credentials.address
    if address.is_local and default_database().exists():
        return "Its database is yours. Start it again with `brigade serve`, and the same options."
    return (
        f"Check your network or VPN, then ask {_whom_to_ask(credentials)} whether the relay at "
        f"{address.url} is running. If it has moved, run `brigade team set-url URL`."
    )


async def _check_relay(report: _Report, client: RelayClient) -> Me | None:
    credentials = client.credentials
    try:
        me = await client.call(api.ME, Empty(), attempts=1)
    except Unauthenticated as error:
        remedy = "An admin can see why in `brigade audit`, and invite you again."
        report.fail("token", error, remedy)
    except Unauthorized as error:
        remedy = (
            f"Ask {_whom_to_ask(credentials)} whether the certificate has changed. "
            "If so, run `brigade team set-url URL#FINGERPRINT`."
        )
        report.fail("tls", error, remedy)
    except BrigadeError as error:
        report.fail("relay", error, _remedy_for_a_silent_relay(credentials))
    else:
        detail = f"{credentials.address.url} answers, and knows you as {me.member} ({me.role})"
        report.note("relay", detail)
        if credentials.membership and me.admins:
            membership.remember_admins(credentials.membership, me.admins)
        return me
    return None


def _check_tls(report: _Report, address: RelayAddress) -> None:
    if address.is_encrypted and address.fingerprint:
        report.note("tls", "the certificate is the pinned one")
    elif address.is_encrypted:
        report.note("tls", "an authority vouches for it")
    elif address.is_local:
        report.note("tls", "none needed on this machine")
    else:
        report.note("tls", "none", "Tokens cross the network readable. Run the relay with TLS.")


def _check_versions(report: _Report, relay_version: str) -> None:
    detail = f"here {__version__}, relay {relay_version}"
    # Sessions run the installed copy, which need not be the one that runs this command.
    installed = Installation().version or __version__
    if installed != __version__:
        detail += f", installed {installed}"
    remedy = None
    if is_newer(relay_version, than=installed):
        remedy = "An upgrade is due. Run `brigade upgrade`."
    elif installed.split(".")[:2] != relay_version.split(".")[:2]:
        remedy = "Newer features wait until its operator upgrades the relay."
    report.note("versions", detail, remedy)


async def _check_stream(report: _Report, client: RelayClient) -> None:
    async with aclosing(client.events(api.CHANGES, Empty())) as events:
        await anext(events)
    if client.is_polling:
        detail = "a proxy buffers the relay's event streams, so mail comes by long polls"
        report.note("stream", detail, _STOP_BUFFERING)


async def _check_session(report: _Report, client: RelayClient, session: Session) -> None:
    name = f"session {session.session_id}"
    # A client of version 0.1 names no host, and ran only in Claude Code.
    meanings = _DELIVERIES if session.host in (None, "claude-code") else _DELIVERIES_ELSEWHERE
    delivery, remedy = meanings.get(session.delivery, (session.delivery, None))
    try:
        _, milliseconds = await round_trip(client, session.session_id, _patience(client))
    except BrigadeError as error:
        report.fail(name, error, "If it is still open, reconnect Brigade's server there with /mcp.")
    else:
        detail = f"{session.name} answers in {milliseconds} ms; mail is {delivery}"
        if session.takes_tasks:
            detail += "; it takes tasks"
        report.note(name, detail, remedy)


def _patience(client: RelayClient) -> int:
    return _PING_SECONDS_WHEN_POLLING if client.is_polling else _PING_SECONDS


async def _check_delivery(report: _Report, client: RelayClient, me: Me) -> None:
    try:
        await _check_stream(report, client)
        roster = await client.call(api.ROSTER, RosterQuery())
        own_terminal = await terminal(client)
        _, milliseconds = await round_trip(client, own_terminal.session_id, _patience(client))
    except BrigadeError as error:
        remedy = "Read the relay's log. A proxy in front of it must not buffer responses."
        report.fail("round trip", error, remedy)
        return
    report.note("round trip", f"stored by the relay and pushed back in {milliseconds} ms")
    own_sessions = [
        session
        for session in roster.sessions
        if session.member == me.member and session.delivery != "terminal"
    ]
    if not own_sessions:
        report.note("sessions", "none of yours is online")
    for session in own_sessions:
        await _check_session(report, client, session)


async def _check_connection(report: _Report, credentials: Credentials) -> None:
    try:
        client = RelayClient(credentials)
    except BrigadeError as error:
        remedy = "Correct the address with `brigade team set-url`, or the variable that is named."
        report.fail("relay", error, remedy)
        return
    async with client:
        me = await _check_relay(report, client)
        if me is None:
            return
        _check_tls(report, credentials.address)
        _check_versions(report, me.relay_version)
        if me.inbound != "accept":
            remedy = "To get mail again, run `brigade inbound accept`."
            report.note("inbound", f"set to {me.inbound}", remedy)
        if not me.send_only:
            await _check_delivery(report, client, me)
            edits = await to_thread.run_sync(sharing.finding, project_folder(), me.features)
            report.note(edits.name, edits.detail, edits.remedy)


def _check_coding_agents(report: _Report) -> None:
    program = Installation().program
    for connector in CONNECTORS:
        for finding in connector.findings(program):
            report.note(finding.name, finding.detail, finding.remedy)


@click.command()
@team_option
@json_option
def doctor(team: str | None, as_json: bool) -> None:
    """Check each link from here to your sessions, and say how to mend it."""
    report = _Report()
    credentials = _check_credentials(report, team)
    if credentials:
        anyio.run(_check_connection, report, credentials)
    _check_coding_agents(report)
    is_healthy = all(check.status != "failed" for check in report)
    if as_json:
        emit({"ok": is_healthy, "checks": [asdict(check) for check in report]})
    else:
        for check in report:
            say(f"{check.status:8}{check.name}: {one_line(check.detail)}")
            if check.remedy:
                say(f"{'':8}-> {one_line(check.remedy)}")
    if not is_healthy:
        raise click.exceptions.Exit(1)
