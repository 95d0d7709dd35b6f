"""The change by which `brigade setup` makes the user's git email an alias of theirs."""

import re
import shlex
import subprocess

import anyio

from brigade_mcp.cli.output import say
from brigade_mcp.client.relay import RelayClient
from brigade_mcp.client.team_calls import TeamCalls
from brigade_mcp.host.connector import Change
from brigade_mcp.local.credentials import Credentials
from brigade_mcp.wire import api, features
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.text import fold

_GIT_SECONDS = 10
# A slash or a comma means something else in an address.
_EMAIL = re.compile(r"\w[^\s@/,]*@[^\s@/,]+")


def _git_email() -> str | None:
    """The address that git would put on a commit made here, if it can serve as an alias."""
    try:
        finished = subprocess.run(
            ["git", "config", "--get", "user.email"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
            check=True,
        )
        email = finished.stdout.decode().strip()
    except (OSError, subprocess.SubprocessError, UnicodeDecodeError):
        return None
    return email if email.isprintable() and _EMAIL.fullmatch(email) else None


async def _add(credentials: Credentials, email: str) -> None:
    async with RelayClient(credentials) as client:
        await TeamCalls(client, attended=True).add_alias(email)


async def alias_change(credentials: Credentials) -> Change | None:
    """The change, or None if there is no email, someone has it, or the relay is too old."""
    email = _git_email()
    if email is None:
        return None
    async with RelayClient(credentials) as client:
        me = await client.call(api.ME, Empty())
        if features.ALIASES not in me.features or me.role == "bot":
            return None
        found = await client.call(api.MEMBERS, Empty())

    for other in found.members:
        if fold(email) in map(fold, [other.member, *other.aliases]):
            if other.member != me.member:
                say(f"\nMail to your git email, {email}, goes to {other.member}. Ask an admin why.")
            return None
    return Change(
        name="alias",
        title="Let CI reach you by your git email",
        meaning=(
            f"Mail to {email} will come to you, so that a failed build can tell a commit's "
            "author. Your teammates will see the address. To undo it, add --remove to this command."
        ),
        details=[shlex.join(["brigade", "member", "alias", me.member, email])],
        apply=lambda: anyio.run(_add, credentials, email),
    )
