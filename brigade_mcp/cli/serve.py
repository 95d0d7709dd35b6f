"""`brigade serve`."""

import getpass
import os
import re
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import fields
from pathlib import Path
from typing import Any

import click
from starlette.routing import BaseRoute

import brigade_mcp
from brigade_mcp.cli.common import database_option
from brigade_mcp.cli.join import default_team_hint
from brigade_mcp.cli.offers import command_name
from brigade_mcp.cli.output import interactive, say
from brigade_mcp.client import membership
from brigade_mcp.host.connectors import CONNECTORS
from brigade_mcp.install.downloads import downloads
from brigade_mcp.install.invitation import write_invitation
from brigade_mcp.local.files import default_database
from brigade_mcp.local.settings import Membership, load_settings
from brigade_mcp.local.system import event_loop
from brigade_mcp.local.system.keyboard import Keyboard
from brigade_mcp.relay import logs
from brigade_mcp.relay.http import server
from brigade_mcp.relay.http.app import create_app
from brigade_mcp.relay.listening import Listener, listen
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import meta, teams
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.opening import open_store, sqlite_path
from brigade_mcp.relay.store.sqlite import lock_for_serving
from brigade_mcp.wire.address import Invite, RelayAddress
from brigade_mcp.wire.admin import IssuedInvite
from brigade_mcp.wire.limits import Limits

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_Command = Callable[..., None]


def _setting(name: str, **options: Any) -> Callable[[_Command], _Command]:
    """An option that can also be given as a variable: --log-level as BRIGADE_LOG_LEVEL."""
    variable = f"BRIGADE_{name.upper().replace('-', '_')}"
    return click.option(
        f"--{name}", envvar=variable, show_envvar=True, show_default=True, **options
    )


def _limit_options(command: _Command) -> _Command:
    for limit in reversed(fields(Limits)):
        largest = 2**53 if limit.name.endswith("file_bytes") else 2**31 - 1
        add_option = _setting(
            limit.name.replace("_", "-"),
            type=click.IntRange(1, largest),
            default=limit.default,
            metavar="N",
            help=limit.metadata["meaning"],
        )
        command = add_option(command)
    return command


def _login_name() -> str:
    try:
        return re.sub(r"[^\w.-]", "-", getpass.getuser()).strip("._-") or "admin"
    except (OSError, KeyError):
        return "admin"


async def _enrol(node: Node, listener: Listener, team: str, admin: str) -> Membership | None:
    """Record where the relay is. On an empty database, also create the team and join it."""

    def prepare(tx: Batch) -> tuple[str | None, IssuedInvite | None]:
        earlier_address = meta.get(tx, meta.LOCAL_ADDRESS)
        meta.put(tx, meta.LOCAL_ADDRESS, str(listener.local))
        meta.put(tx, meta.PUBLIC_ADDRESS, str(listener.public or ""))
        if teams.list_teams(tx):
            return earlier_address, None
        return earlier_address, teams.create(tx, node.limits, team, admin)

    memberships = load_settings().teams
    earlier_address, issued = await node.store.write(prepare)
    if issued:
        invite = Invite(listener.local, issued.secret)
        me = await node.join(membership.begin_join(invite))
        return membership.finish_join(invite, me)
    hosted = await node.store.read(teams.team_ids)
    for own in memberships:
        # The operator's own membership follows the relay to a new port, or from HTTP to TLS.
        is_direct = own.address == earlier_address or RelayAddress.parse(own.address).is_local
        if own.team_id in hosted and is_direct and own.address != str(listener.local):
            membership.set_address(own, listener.local, allow_http=own.allow_http)
    return None


async def _web_routes(node: Node, listener: Listener) -> list[BaseRoute]:
    # `brigade --help` imports this module, and should not wait for Jinja2.
    from brigade_mcp.relay.web.app import web_routes

    return await web_routes(node, listener, write_invitation)


def _announce(listener: Listener, enrolled: Membership | None, *, web: bool) -> None:
    address = listener.public or listener.local
    say(f"Brigade's relay is listening at {address.url}")
    if address.fingerprint:
        say(f"Invites carry its certificate's fingerprint: {address.fingerprint}")
    if web:
        say(f"Its web app is at {address.url}/ and `{command_name()} web` opens it, signed in.")
    if enrolled:
        program = command_name()
        say(f"Created the team '{enrolled.team}'. You are its admin, {enrolled.member}.")
        say("In another terminal:\n")
        say(f"  1. Connect your coding agent:  {program} setup")
        say(f"  2. Invite a teammate:          {program} invite NAME")
        say(f"  3. See who is online:          {program} sessions\n")
        hint = default_team_hint(enrolled)
        if hint:
            say(hint)
    if not listener.public:
        say("Only this machine can reach it. For teammates elsewhere, restart with --host 0.0.0.0.")
    elif not address.is_encrypted and not address.is_local:
        say("This address is plain HTTP: each teammate must opt in with --allow-http.")
    sys.stdout.flush()


def _offer_setup(stack: ExitStack) -> None:
    """Offer a new admin `brigade setup`, in a process of its own so that the relay never waits."""
    keyboard = Keyboard.find() if interactive() and sys.stdout.isatty() else None
    if keyboard is None or not keyboard.is_in_foreground:
        return
    if not any(connector.is_present() for connector in CONNECTORS):
        return
    program = Path(brigade_mcp.__file__).with_name("__main__.py")
    setup = subprocess.Popen([sys.executable, "-I", program, "setup", "--ask-first"])
    threading.Thread(target=setup.wait, daemon=True).start()
    stack.callback(setup.terminate)


@click.command()
@_setting("host", default="127.0.0.1", help="0.0.0.0 lets other machines in, over TLS.")
@_setting("port", type=click.IntRange(0, 65535), default=8787, help="0 takes a free one.")
@database_option
@click.option(
    "--team", default="team", show_default=True, help="The team to create on an empty database."
)
@click.option("--admin", metavar="NAME", help="Your name in that team. Default: your login name.")
@_setting(
    "public-url", metavar="URL", help="The address that invites carry, such as a reverse proxy's."
)
@_setting(
    "tls",
    type=click.Choice(["auto", "self-signed", "off"]),
    default="auto",
    help="auto: on beyond loopback.",
)
@_setting("tls-cert", type=_FILE, help="Your own certificate chain, as PEM.")
@_setting("tls-key", type=_FILE, help="Its key, if that is in another file.")
@click.option(
    "--web/--no-web",
    default=True,
    envvar="BRIGADE_WEB",
    show_envvar=True,
    show_default=True,
    help="Serve the web app.",
)
@_setting("log-level", type=click.Choice(["debug", "info", "warning"]), default="info")
@_limit_options
def serve(
    host: str,
    port: int,
    database: str | None,
    team: str,
    admin: str | None,
    public_url: str | None,
    tls: str,
    tls_cert: Path | None,
    tls_key: Path | None,
    web: bool,
    log_level: str,
    **limits: int,
) -> None:
    """Run the team's relay.

    On an empty database it creates the team and makes you its admin. Set BRIGADE_METRICS_TOKEN to
    serve /metrics.
    """
    if (tls_key and not tls_cert) or (tls_cert and tls != "auto"):
        raise click.UsageError("--tls-key needs --tls-cert, which takes the place of --tls.")
    database = database or str(default_database())
    logs.configure(log_level)

    async def run(node: Node, stack: ExitStack) -> None:
        listener = await listen(
            node.store,
            host,
            port,
            mode=tls,
            certificate=tls_cert,
            key=tls_key,
            public_url=public_url,
        )
        enrolled = await _enrol(node, listener, team, admin or _login_name())
        app = create_app(
            node,
            prefix=listener.prefix,
            metrics_token=os.environ.get("BRIGADE_METRICS_TOKEN"),
            downloads=downloads(),
            extra_routes=await _web_routes(node, listener) if web else (),
        )
        _announce(listener, enrolled, web=web)
        if enrolled:
            _offer_setup(stack)
        await server.serve(node, app, listener.socket, listener.tls)

    with ExitStack() as stack:
        path = sqlite_path(database)
        if path:
            stack.enter_context(lock_for_serving(path))
        store = stack.enter_context(closing(open_store(database)))
        event_loop.run(run(Node(store, Limits(**limits)), stack))
