"""`brigade doctor`: each link of the chain in turn, with the remedy for any that is broken."""

import stat
from dataclasses import asdict, dataclass

import anyio
import click

from brigade_mcp import __version__
from brigade_mcp.cli.ask import round_trip
from brigade_mcp.cli.common import json_option, team_option, terminal
from brigade_mcp.cli.join import token_place
from brigade_mcp.cli.output import emit, say
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.host.settings import (
    accepts_peer_messages,
    installed_plugin_versions,
    project_folder,
)
from brigade_mcp.local import vault
from brigade_mcp.local.credentials import Credentials, find_credentials
from brigade_mcp.wire import api
from brigade_mcp.wire.admin import Me
from brigade_mcp.wire.errors import BrigadeError, Unauthenticated, Unauthorized
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.sessions import RosterQuery
from brigade_mcp.wire.text import one_line

_PING_SECONDS = 5
_PATHS = {
    "socket": ("pushed to its inbox socket, and confirmed by hooks", None),
    "socket-unconfirmed": (
        "pushed to its inbox socket; no hook has fired yet, so mail shows as posted",
        "Type a prompt in it. If this stays, hooks are off: check disableAllHooks, and install Brigade as a plugin.",
    ),
    "hooks": (
        "added by hooks, as it has no inbox socket",
        "It cannot be woken while idle: use /brigade:listen.",
    ),
    "inbox": ("only read by TeamReadInbox", "Type a prompt in it, or use /brigade:listen."),
}


@dataclass
class Check:
    name: str
    status: str  # ok, warning or failed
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
        report.fail(
            "credentials",
            error,
            "`brigade team` shows your teams, and `brigade project` this folder's.",
        )
        return None
    if (joined := credentials.membership) is None:
        report.note("credentials", "from BRIGADE_URL and BRIGADE_TOKEN")
        return credentials
    file = vault.file_of(joined.token.slot)
    exposed = joined.token.kept_in == vault.FILE and stat.S_IMODE(file.stat().st_mode) & 0o077
    remedy = (
        f"Others can read it. Run `chmod 600 {file}`, then `brigade token rotate`."
        if exposed
        else None
    )
    report.note(
        "credentials",
        f"{joined.member} in {joined.team}; the token is in {token_place(joined)}",
        remedy,
    )
    return credentials


def _check_plugin(report: _Report) -> None:
    if not (versions := installed_plugin_versions()):
        remedy = "Run `claude plugin marketplace add PATH_OF_A_CLONE`, then `claude plugin install brigade@brigade-mcp`."
        report.note("plugin", "not installed in Claude Code, or disabled", remedy)
    else:
        remedy_if_old = (
            None if __version__ in versions else "Run `claude plugin update brigade@brigade-mcp`."
        )
        report.note("plugin", f"installed, version {', '.join(versions)}", remedy_if_old)
    if not accepts_peer_messages():
        report.note(
            "host",
            "Claude Code holds or refuses messages",
            "Set crossSessionInbound to accept in its settings.",
        )


async def _check_relay(report: _Report, client: RelayClient) -> Me | None:
    address = client.credentials.address
    try:
        me = await client.call(api.ME, Empty(), attempts=1)
    except BrigadeError as error:
        if isinstance(error, Unauthenticated):
            report.fail(
                "token", error, "An admin can see it in `brigade audit`, and invite you again."
            )
        elif isinstance(error, Unauthorized):
            report.fail(
                "tls", error, "If the change is real, run `brigade team set-url URL#FINGERPRINT`."
            )
        else:
            report.fail(
                "relay",
                error,
                "Start it with `brigade serve`. If it moved, run `brigade team set-url URL`.",
            )
        return None
    report.note("relay", f"{address.url} answers, and knows you as {me.member} ({me.role})")
    if address.is_encrypted:
        report.note(
            "tls",
            "the certificate is the pinned one"
            if address.fingerprint
            else "an authority vouches for it",
        )
    else:
        remedy = (
            None
            if address.is_local
            else "Tokens cross the network readable. Run the relay with TLS."
        )
        report.note("tls", "none needed on this machine" if address.is_local else "none", remedy)
    differ = me.relay_version.split(".")[:2] != __version__.split(".")[:2]
    report.note(
        "versions",
        f"here {__version__}, relay {me.relay_version}",
        "Upgrade the older." if differ else None,
    )
    if me.inbound != "accept":
        report.note(
            "inbound", f"set to {me.inbound}", "To get mail again, run `brigade inbound accept`."
        )
    return me


async def _check_delivery(report: _Report, client: RelayClient, me: Me) -> None:
    try:
        roster = await client.call(api.ROSTER, RosterQuery())
        _, milliseconds = await round_trip(
            client, (await terminal(client)).session_id, _PING_SECONDS
        )
        report.note("round trip", f"stored by the relay and pushed back in {milliseconds} ms")
    except BrigadeError as error:
        report.fail(
            "round trip",
            error,
            "Read the relay's log. A proxy in front of it must not buffer responses.",
        )
        return
    own = [
        each for each in roster.sessions if each.member == me.member and each.delivery != "terminal"
    ]
    if not own:
        report.note("sessions", "none of yours is online")
    for session in own:
        name, (path, remedy) = (
            f"session {session.session_id}",
            _PATHS.get(session.delivery, (session.delivery, None)),
        )
        try:
            _, milliseconds = await round_trip(client, session.session_id, _PING_SECONDS)
            report.note(
                name, f"{session.name} answers in {milliseconds} ms; mail is {path}", remedy
            )
        except BrigadeError as error:
            report.fail(
                name, error, "If it is still open, reconnect Brigade's server there with /mcp."
            )


async def _check_connection(report: _Report, credentials: Credentials) -> None:
    try:
        async with RelayClient(credentials) as client:
            if (me := await _check_relay(report, client)) and not me.send_only:
                await _check_delivery(report, client, me)
    except BrigadeError as error:
        report.fail(
            "relay",
            error,
            "Correct the address with `brigade team set-url`, or the variable that is named.",
        )


@click.command()
@team_option
@json_option
def doctor(team: str | None, as_json: bool) -> None:
    """Check each link from here to your sessions, and say how to mend it."""
    report = _Report()
    if credentials := _check_credentials(report, team):
        anyio.run(_check_connection, report, credentials)
    _check_plugin(report)
    healthy = all(check.status != "failed" for check in report)
    if as_json:
        emit({"ok": healthy, "checks": [asdict(check) for check in report]})
    else:
        for check in report:
            say(
                f"{check.status:8}{check.name}: {one_line(check.detail)}"
                + (f"\n{'':8}-> {check.remedy}" if check.remedy else "")
            )
    if not healthy:
        raise click.exceptions.Exit(1)
