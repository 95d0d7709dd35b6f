"""`brigade demo`: the real parts, in a folder that is thrown away.

It touches no keyring and no coding agent.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import anyio
import click

from brigade_mcp.cli.output import say
from brigade_mcp.wire.errors import Unavailable

if TYPE_CHECKING:
    from brigade_mcp.server.remote import CallTool

_BRIGADE = [sys.executable, "-P", str(Path(__file__).resolve().parents[1] / "__main__.py")]
_INHERITED = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "SYSTEMROOT", "TEMP")
_QUESTION = "I am renaming Client.fetch() to Client.get(). Do you call it?"
_ANSWER = "Yes, in two places. I will switch them now."


def _make_home(folder: Path, *, person: str, project: str) -> dict[str, str]:
    """Make a person's home folder, and return the environment that they run Brigade in."""
    home = folder / person
    home.mkdir()
    env = {key: os.environ[key] for key in _INHERITED if key in os.environ}
    env["HOME"] = str(home)
    env["USERPROFILE"] = str(home)
    env["BRIGADE_HOME"] = str(home)
    env["BRIGADE_KEYRING"] = "off"
    env["BRIGADE_SESSION_NAME"] = project
    return env


def _run(env: dict[str, str], *arguments: str, stdin: str = "") -> str:
    done = subprocess.run(
        [*_BRIGADE, *arguments],
        env=env,
        cwd=env["HOME"],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        raise Unavailable(f"The demo's `brigade {arguments[0]}` failed: {done.stderr}")
    return done.stdout


@contextmanager
def _relay(env: dict[str, str]) -> Iterator[str]:
    """Run a relay on a free port, and yield its URL."""
    flags = ["--port=0", "--team=demo", "--admin=alice", "--log-level=warning"]
    with subprocess.Popen(
        [*_BRIGADE, "serve", *flags],
        env=env,
        cwd=env["HOME"],
        # With no terminal to ask at, the relay makes no offer to set this machine up.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as relay:
        try:
            greeting = relay.stdout.readline() if relay.stdout else ""
            if not greeting:
                raise Unavailable("The demo's relay did not start.")
            yield greeting.split()[-1]
        finally:
            relay.terminate()
            relay.wait()


async def _read_one(session: "CallTool") -> dict[str, str]:
    inbox = await session("TeamReadInbox", {"wait_seconds": 20})
    if not inbox["messages"]:
        raise Unavailable("The demo's message did not arrive.")
    return dict(inbox["messages"][0])


async def _converse(alice: "CallTool", bob: "CallTool") -> None:
    await bob("TeamSetStatus", {"status": "upgrading dependencies"})
    roster = await alice("TeamListSessions", {})
    (peer,) = roster["sessions"]
    name = f"{peer['member']}/{peer['name']}"
    say("3. Each starts an MCP server. alice calls TeamListSessions:")
    say(f"     {peer['session_id']}  {name}  {peer['state']}  {peer['status']}")

    started = time.perf_counter()
    arguments = {"recipient_session_id": peer["session_id"], "body": _QUESTION}
    sent = await alice("TeamSendMessage", arguments)
    mail = await _read_one(bob)
    milliseconds = round((time.perf_counter() - started) * 1000)
    say(f"4. alice calls TeamSendMessage: {sent['status']}. bob has it {milliseconds} ms later:")
    say(f"     {mail['from_member']}: {mail['body']}")

    await bob("TeamSendMessage", {"reply_to": mail["message_id"], "body": _ANSWER})
    reply = await _read_one(alice)
    say("5. bob sends a reply, and alice reads it:")
    say(f"     {reply['from_member']}: {reply['body']}")

    history = await alice("TeamHistory", {})
    say("6. TeamHistory shows what became of each:")
    for record in history["messages"]:
        say(f"     {record['message_id']}  from {record['from_member']}: {record['status']}")


async def _start_sessions(alice_env: dict[str, str], bob_env: dict[str, str]) -> None:
    # The MCP SDK is slow to load, and `brigade --help` imports this module.
    from brigade_mcp.server.remote import start_server

    command = [*_BRIGADE, "mcp"]
    async with (
        start_server(command, alice_env, Path(alice_env["HOME"])) as alice,
        start_server(command, bob_env, Path(bob_env["HOME"])) as bob,
    ):
        await _converse(alice, bob)


def _show_web_app(*, no_open: bool) -> None:
    # `brigade --help` imports this module, and should not wait for the client.
    from brigade_mcp.cli.demo_team import run_team

    with tempfile.TemporaryDirectory(prefix="brigade-demo-") as folder:
        alice = _make_home(Path(folder), person="alice", project="library")
        with _relay(alice):
            issued = json.loads(_run(alice, "invite", "--device", "--json"))
            anyio.run(run_team, issued["invite"], no_open)
    say("Nothing was kept. To run a real team: brigade serve")


@click.command()
@click.option("--web", is_flag=True, help="Open the web app on a busy team instead, until Ctrl-C.")
@click.option("--no-open", is_flag=True, help="With --web: print the link, and open no browser.")
def demo(web: bool, no_open: bool) -> None:
    """Watch two members exchange a message and a reply, on a throwaway relay."""
    if no_open and not web:
        raise click.UsageError("--no-open needs --web.")
    if web:
        _show_web_app(no_open=no_open)
        return
    with tempfile.TemporaryDirectory(prefix="brigade-demo-") as folder:
        alice = _make_home(Path(folder), person="alice", project="library")
        bob = _make_home(Path(folder), person="bob", project="webapp")
        with _relay(alice) as url:
            say(f"1. alice starts a relay at {url}")
            issued = json.loads(_run(alice, "invite", "bob", "--json"))
            _run(bob, "join", stdin=issued["invite"])
            say("2. alice invites bob, and bob joins")
            anyio.run(_start_sessions, alice, bob)
    say("Nothing was kept. To run a real team: brigade serve")
