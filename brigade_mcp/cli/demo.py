"""`brigade demo`: the real parts, in a folder that is thrown away. It touches no keyring and no Claude Code."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import anyio
import click

from brigade_mcp.cli.output import say
from brigade_mcp.wire.errors import Unavailable

_BRIGADE = [sys.executable, "-P", str(Path(__file__).resolve().parents[1] / "__main__.py")]
_QUESTION = "I am renaming Client.fetch() to Client.get(). Do you call it?"
_ANSWER = "Yes, in two places. I will switch them now."


def _person(folder: Path, name: str, project: str) -> dict[str, str]:
    (folder / name).mkdir()
    inherited = {
        key: os.environ[key]
        for key in ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH")
        if key in os.environ
    }
    own = {
        "BRIGADE_HOME": str(folder / name),
        "BRIGADE_KEYRING": "off",
        "BRIGADE_SESSION_NAME": project,
    }
    return {**inherited, **own, "HOME": str(folder / name)}


def _run(env: dict[str, str], *arguments: str, stdin: str = "") -> str:
    done = subprocess.run(
        [*_BRIGADE, *arguments],
        env=env,
        cwd=env["HOME"],
        input=stdin,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise Unavailable(f"The demo's `brigade {arguments[0]}` failed: {done.stderr}")
    return done.stdout


@contextmanager
def _relay(env: dict[str, str]) -> Iterator[str]:
    command = [
        *_BRIGADE,
        "serve",
        "--port",
        "0",
        "--team",
        "demo",
        "--admin",
        "alice",
        "--log-level",
        "warning",
    ]
    with subprocess.Popen(
        command, env=env, cwd=env["HOME"], stdout=subprocess.PIPE, text=True
    ) as relay:
        try:
            if not (greeting := relay.stdout and relay.stdout.readline()):
                raise Unavailable("The demo's relay did not start.")
            yield greeting.split()[-1]
        finally:
            relay.terminate()
            relay.wait()


async def _converse(alices: dict[str, str], bobs: dict[str, str]) -> None:
    from brigade_mcp.server.remote import CallTool, start_server

    async def read(call: CallTool) -> dict[str, str]:
        if not (messages := (await call("TeamReadInbox", {"wait_seconds": 20}))["messages"]):
            raise Unavailable("The demo's message did not arrive.")
        return dict(messages[0])

    async with (
        start_server([*_BRIGADE, "mcp"], alices, Path(alices["HOME"])) as alice,
        start_server([*_BRIGADE, "mcp"], bobs, Path(bobs["HOME"])) as bob,
    ):
        await bob("TeamSetStatus", {"status": "upgrading dependencies"})
        (peer,) = (await alice("TeamListSessions", {}))["sessions"]
        say("3. Each starts an MCP server. alice calls TeamListSessions:")
        say(
            f"     {peer['session_id']}  {peer['member']}/{peer['name']}  {peer['state']}  {peer['status']}"
        )
        started = time.perf_counter()
        sent = await alice(
            "TeamSendMessage", {"recipient_session_id": peer["session_id"], "body": _QUESTION}
        )
        mail = await read(bob)
        milliseconds = (time.perf_counter() - started) * 1000
        say(
            f"4. alice calls TeamSendMessage: {sent['status']}. bob has it {milliseconds:.0f} ms later:"
        )
        say(f"     {mail['from_member']}: {mail['body']}")
        await bob("TeamSendMessage", {"reply_to": mail["message_id"], "body": _ANSWER})
        reply = await read(alice)
        say(
            f"5. bob sends a reply, and alice reads it:\n     {reply['from_member']}: {reply['body']}"
        )
        say("6. TeamHistory shows what became of each:")
        for record in (await alice("TeamHistory", {}))["messages"]:
            say(f"     {record['message_id']}  from {record['from_member']}: {record['status']}")


@click.command()
def demo() -> None:
    """Watch two members exchange a message and a reply, on a throwaway relay."""
    with tempfile.TemporaryDirectory(prefix="brigade-demo-") as folder:
        alice, bob = (
            _person(Path(folder), "alice", "library"),
            _person(Path(folder), "bob", "webapp"),
        )
        with _relay(alice) as url:
            say(f"1. alice starts a relay at {url}")
            _run(bob, "join", stdin=json.loads(_run(alice, "invite", "bob", "--json"))["invite"])
            say("2. alice invites bob, and bob joins")
            anyio.run(_converse, alice, bob)
    say("Nothing was kept. To run a real team: brigade serve")
