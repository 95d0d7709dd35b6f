"""What Brigade asks of the daemon about its own conversation."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import anyio

from brigade_mcp.host.codex import hooks, mentions
from brigade_mcp.host.codex.daemon import Connection, Daemon
from brigade_mcp.host.codex.settings import SERVER
from brigade_mcp.wire.sessions import Blocked

_CALL_SECONDS = 10
_IN_HOOK_SECONDS = 10  # This is less than a hook's own time-out.
_TURN_END_SECONDS = 3
_LOOK_SECONDS = 0.05
_UNLOAD_SECONDS = 0.5
_QUOTA_ERRORS = ("usageLimitExceeded", "rateLimitExceeded", "SpendLimitExceeded")


@dataclass(frozen=True)
class Standing:
    """How a thread stands."""

    busy: bool
    blocked: Blocked | None = None


async def introduce_threads(daemon: Daemon, folder: Path) -> None:
    """Have each of this folder's conversations tell its own MCP server who it is.

    Codex would say so only with the first prompt, and until then no mail could wake it.
    """

    async def introduce(thread_id: str) -> None:
        with suppress(OSError):
            async with daemon.connect(seconds=_CALL_SECONDS) as connection:
                thread = await connection.thread(thread_id)
                is_hidden = thread.get("ephemeral") or thread.get("parentThreadId")
                if is_hidden or Path(thread["cwd"]).resolve() != folder.resolve():
                    return
                await connection.call(
                    "mcpServer/tool/call",
                    threadId=thread_id,
                    server=SERVER,
                    tool="TeamHook",
                    arguments={"event": hooks.INTRODUCTION, "session_id": thread_id},
                )

    async with daemon.connect(seconds=_CALL_SECONDS) as connection:
        thread_ids = list((await connection.call("thread/loaded/list"))["data"])
    async with anyio.create_task_group() as tasks:
        for thread_id in thread_ids:
            tasks.start_soon(introduce, thread_id)


class Thread:
    """One conversation in the daemon. Each method raises OSError where it cannot do its job."""

    def __init__(self, daemon: Daemon, thread_id: str) -> None:
        self._daemon = daemon
        self._id = thread_id

    async def start_turn(self, text: str, *, may_have_just_ended: bool) -> None:
        """Start a turn with a user's message. It keeps the conversation's mode and permissions."""
        async with self._daemon.connect(seconds=_CALL_SECONDS) as connection:
            # The hook that ends a turn runs before the turn has quite ended.
            deadline = time.monotonic() + _TURN_END_SECONDS
            status = await self._status(connection)
            while status == "active" and may_have_just_ended and time.monotonic() < deadline:
                await anyio.sleep(_LOOK_SECONDS)
                status = await self._status(connection)
            if may_have_just_ended:
                # If its terminal closed during that turn, the daemon unloads the thread only now.
                await anyio.sleep(_UNLOAD_SECONDS)
                status = await self._status(connection)
            if status not in ("idle", "systemError"):
                raise OSError(f"The conversation is {status}.")
            await connection.call("turn/start", threadId=self._id, input=mentions.as_input(text))

    async def join_turn(self, turn_id: str, text: str) -> None:
        """Add a user's message to this turn. It can start no other."""
        async with self._daemon.connect(seconds=_IN_HOOK_SECONDS) as connection:
            await connection.call(
                "turn/steer",
                threadId=self._id,
                expectedTurnId=turn_id,
                input=mentions.as_input(text),
            )

    async def add_after_result(self, text: str) -> None:
        """Put a user's message behind the running tool's result, without showing it."""
        content = [{"type": "input_text", "text": text}]
        message = {"type": "message", "role": "user", "content": content}
        async with self._daemon.connect(seconds=_IN_HOOK_SECONDS) as connection:
            await connection.call("thread/inject_items", threadId=self._id, items=[message])

    async def standing(self) -> Standing:
        async with self._daemon.connect(seconds=_CALL_SECONDS) as connection:
            status = (await connection.thread(self._id))["status"]
            if status["type"] == "active":
                return Standing(busy=True, blocked="approval" if status["activeFlags"] else None)
            if status["type"] == "systemError" and await self._is_out_of_quota(connection):
                return Standing(busy=False, blocked="quota")
            return Standing(busy=False)

    async def _status(self, connection: Connection) -> str:
        return str((await connection.thread(self._id))["status"]["type"])

    async def _is_out_of_quota(self, connection: Connection) -> bool:
        """The daemon shows that a turn has failed a moment before it has stored the cause."""
        deadline = time.monotonic() + _TURN_END_SECONDS
        with suppress(OSError, LookupError, TypeError):
            while time.monotonic() < deadline:
                turns = await connection.call("thread/turns/list", threadId=self._id, limit=1)
                error = turns["data"][0]["error"]
                if error:
                    return str(error["codexErrorInfo"]).endswith(_QUOTA_ERRORS)
                await anyio.sleep(_LOOK_SECONDS)
        return False
