"""`brigade web`."""

from collections.abc import Awaitable, Callable

import anyio
import click

from brigade_mcp.cli.common import json_option, require_person, team_option, with_client
from brigade_mcp.cli.output import emit, say
from brigade_mcp.client import web_app
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.local.system import signals
from brigade_mcp.local.system.web_browser import open_link
from brigade_mcp.wire.errors import Unavailable
from brigade_mcp.wire.web import LINK_SECONDS, sign_in_url

_LINK_LIFE = f"{LINK_SECONDS // 60} minutes"


def show_link(url: str, *, no_open: bool, as_json: bool = False) -> None:
    """Open a sign-in link if there is a browser to do so, and print it in any case."""
    if not no_open and open_link(url):
        say("Opening the web app. If no browser appears, use this link.", err=True)
    else:
        say("Open this link in your browser.", err=True)
    say(f"It signs you in, once, within {_LINK_LIFE}:", err=True)
    if as_json:
        emit({"url": url})
    else:
        say(url)


async def _first_of(*waits: Callable[[], Awaitable[object]]) -> None:
    async def wait_and_end(wait: Callable[[], Awaitable[object]]) -> None:
        await wait()
        tasks.cancel_scope.cancel()

    async with anyio.create_task_group() as tasks:
        for wait in waits:
            tasks.start_soon(wait_and_end, wait)


async def _run_proxy(client: RelayClient, port: int, show: Callable[[str], None]) -> None:
    # Only a pinned relay needs a server here, and uvicorn is slow to load.
    from brigade_mcp.client.web_proxy_server import listen_on_loopback, running_proxy

    async def until_unused_or_signed_out() -> None:
        with anyio.move_on_after(LINK_SECONDS):
            await proxy.signed_in.wait()
        if not proxy.signed_in.is_set():
            raise Unavailable(f"No browser used the link in {_LINK_LIFE}. Run `brigade web` again.")
        await proxy.signed_out.wait()

    with listen_on_loopback(port) as listener, signals.stop_requests() as stops:
        link = await web_app.new_link(client)
        async with running_proxy(client.credentials, listener, link.secret) as proxy:
            show(proxy.link)
            say(
                "No browser would trust the relay's certificate, so the page goes through this "
                "command, which checks its fingerprint. Leave it running. Ctrl-C signs out.",
                err=True,
            )
            await _first_of(until_unused_or_signed_out, stops.__anext__)
            is_signed_out = await proxy.close()
    if not is_signed_out:
        say("The relay could not be told, so `brigade token list` still has the browser.", err=True)
    elif proxy.signed_in.is_set():
        say("Signed out.", err=True)


@click.command()
@click.option("--no-open", is_flag=True, help="Print the link, and open no browser.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="The loopback proxy's port. With the same one each time, the browser keeps your drafts "
    "and your choice of notifications. Default: a free one.",
)
@team_option
@json_option
def web(no_open: bool, port: int, team: str | None, as_json: bool) -> None:
    """Open the web app, signed in.

    Where the relay's certificate is pinned, this keeps running as a proxy on loopback, so that the
    browser shows no warning.
    """
    # A browser can release held mail and lift a mute.
    require_person("Signing a browser in")

    def show(url: str) -> None:
        show_link(url, no_open=no_open, as_json=as_json)

    async def work(client: RelayClient) -> None:
        address = client.credentials.address
        if address.fingerprint:
            await _run_proxy(client, port, show)
        else:
            link = await web_app.new_link(client)
            show(sign_in_url(address.url, link.secret))

    with_client(team, work)
