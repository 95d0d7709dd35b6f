"""Codex as a `Host`.

Codex gives the context in a hook's answer the developer role, so no teammate's text goes that way.
All of it goes to the daemon as a user's message, and counts once the prompt hook has shown it.
"""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio

from brigade_mcp.host.codex import hooks
from brigade_mcp.host.codex.daemon import Daemon
from brigade_mcp.host.codex.settings import UNLOAD_DELAY, closes_with_terminal
from brigade_mcp.host.codex.thread import Thread, introduce_threads
from brigade_mcp.host.plain import PlainHost
from brigade_mcp.host.protocol import (
    QUOTA_SECONDS,
    EventKind,
    HookAnswer,
    HostEvent,
    HostLimits,
    Wording,
)

LIMITS = HostLimits(
    largest_result_chars=250_000,  # The server's entry raises Codex's own limit to fit this.
    context_chars=45_000,
    unconfirmed_posts=1,
    turn_extensions=0,
    # A post that is turned away would end the turn that it had joined.
    posts_join_turns=False,
    confirms_context=True,
)
WORDING = Wording(
    instructions=PlainHost.wording.instructions,
    reconnect="quit Codex, and resume this conversation",
)

# Brigade's messages open with a tag, and so do those that Codex submits by itself.
_AUTOMATIC = re.compile(r"\s*<[a-z][a-z_-]*[\s>]")
_ONE_SHOT_COMMANDS = {"exec", "e", "review"}
_CONTEXT_EVENTS = {EventKind.PROMPT: hooks.PROMPT, EventKind.TOOLS_DONE: hooks.POST_TOOL}
_INTRODUCTION_WAITS = (0.05, 0.2, 0.5, 1, 2, 4, 8, 16)
_LOOK_SECONDS = 1
_JUST_ENDED_SECONDS = 3


class CodexHost(PlainHost):
    """The Codex conversation that started this server."""

    name = "codex"
    limits = LIMITS
    wording = WORDING
    # After `server/discover`, Codex would share this server between a folder's conversations.
    allows_discovery = False

    def __init__(self) -> None:
        super().__init__()
        parent_command = self.parent.command_line()
        self._daemon = Daemon.find(parent_command)
        if self._daemon and closes_with_terminal():
            self.post_address = str(self._daemon.path)
        self.state.one_shot = not _ONE_SHOT_COMMANDS.isdisjoint(parent_command[1:])

        self._thread: Thread | None = None
        self._calling_thread_id = ""
        self._is_listed = False
        self._is_identified = False
        self._turn_id = ""
        self._event_count = 0
        self._idle_since = float("-inf")
        self._out_of_quota_until = 0.0

    def note_request(self, *, is_listing: bool) -> None:
        self._is_listed = True

    def note_call(self, metadata: Mapping[str, Any]) -> None:
        self._calling_thread_id = str(metadata.get("threadId") or "")
        # Only the model's calls have this. A hook gives the same as an argument.
        if "sessionId" in metadata:
            self._identify(main_thread_id=str(metadata["sessionId"]))

    def _identify(self, *, main_thread_id: str) -> None:
        if self._is_identified:
            return
        self._is_identified = True
        thread_id = self._calling_thread_id or main_thread_id
        self.state.conversation = thread_id or None
        if thread_id != main_thread_id:
            # A subagent has a server of its own. No person watches it, so nothing is pushed.
            self.state.one_shot = True
        elif self._daemon:
            self._thread = Thread(self._daemon, thread_id)

    async def until_identified(self) -> None:
        """A server that Codex starts only to list its tools never gets further."""
        waited = 0.0
        while not self._is_identified:
            seconds = min(max(waited / 10, 0.02), _LOOK_SECONDS)
            await anyio.sleep(seconds)
            waited += seconds

    async def watch(self) -> None:
        if self._daemon is None:
            return
        while not self._is_listed:
            await anyio.sleep(_INTRODUCTION_WAITS[0])
        for seconds in _INTRODUCTION_WAITS:
            await anyio.sleep(seconds)
            if self._is_identified:
                break
            with suppress(OSError):
                await introduce_threads(self._daemon, self.state.folder)
        while True:
            await anyio.sleep(_LOOK_SECONDS)
            if self.state.busy and self._thread:
                with suppress(OSError):
                    await self._look_at_turn(self._thread)

    async def _look_at_turn(self, thread: Thread) -> None:
        """No hook says that a dialog has opened or closed, or that a turn has failed."""
        event_count = self._event_count
        standing = await thread.standing()
        if event_count != self._event_count:
            return  # A hook has brought later news meanwhile.
        if not standing.busy:
            self._end_turn()
        self.state.blocked = standing.blocked
        if standing.blocked == "quota":
            self._out_of_quota_until = time.monotonic() + QUOTA_SECONDS

    def refresh(self) -> None:
        if self.state.blocked == "quota" and time.monotonic() > self._out_of_quota_until:
            self.state.blocked = None

    def _end_turn(self) -> None:
        self.state.busy = False
        self._idle_since = time.monotonic()

    async def post(self, text: str) -> None:
        if self._thread is None:
            raise OSError("This conversation is not in Codex's daemon.")
        if not closes_with_terminal():
            raise OSError(f"{UNLOAD_DELAY} is no longer 0, so the terminal may have closed.")
        has_just_ended = time.monotonic() < self._idle_since + _JUST_ENDED_SECONDS
        # Without hooks, nothing says when a turn ends.
        await self._thread.start_turn(
            text, may_have_just_ended=has_just_ended or not self.state.hooks_fire
        )

    async def carry_context(self, event: HostEvent, text: str) -> str:
        if self._thread is None:
            raise OSError("This conversation is not in Codex's daemon.")
        if event.kind is EventKind.EDIT:
            await self._thread.add_after_result(text)
        else:
            await self._thread.join_turn(self._turn_id, text)
        return ""

    def read_event(self, arguments: Mapping[str, Any]) -> HostEvent:
        name = arguments.get("event")
        main_thread_id = str(arguments.get("session_id") or "")
        is_in_subagent = self._calling_thread_id not in ("", main_thread_id)
        if not is_in_subagent:  # A subagent opens a session only if it calls one of the tools.
            self._identify(main_thread_id=main_thread_id)
        folder = Path(str(arguments.get("cwd") or self.state.folder))
        if name == hooks.PRE_TOOL:
            return hooks.read_tool_call(arguments, folder)
        if is_in_subagent or name == hooks.INTRODUCTION:
            return HostEvent(kind=EventKind.OTHER)

        self._event_count += 1
        self.state.folder = folder
        self.state.blocked = None
        # Without the daemon no hook can bring mail, and the roster must not say that one does.
        self.state.hooks_fire = self._thread is not None
        turn_id = str(arguments.get("turn_id") or "")
        if name == hooks.PROMPT:
            return self._at_prompt(str(arguments.get("prompt")), turn_id)
        if name == hooks.POST_TOOL:
            self._turn_id = turn_id
            self.state.busy = True
            return HostEvent(kind=EventKind.TOOLS_DONE)
        if name == hooks.POST_COMPACT:
            # This hook can add nothing, so the pins go in at the next one.
            return HostEvent(kind=EventKind.CLEARED)
        if name in (hooks.STOP, hooks.INTERRUPT):
            self._end_turn()
        return HostEvent(kind=EventKind.TURN_END if name == hooks.STOP else EventKind.OTHER)

    def _at_prompt(self, text: str, turn_id: str) -> HostEvent:
        starts_turn = turn_id != self._turn_id
        self._turn_id = turn_id
        self.state.busy = True
        return HostEvent(
            kind=EventKind.PROMPT,
            text=text,
            by_person=not _AUTOMATIC.match(text),
            starts_turn=starts_turn,
        )

    def write_answer(self, event: HostEvent, answer: HookAnswer) -> Mapping[str, Any]:
        if answer.turn_away:
            if event.starts_turn:
                self._end_turn()
            return hooks.drop_prompt(answer.turn_away)
        output: hooks.Output = {}
        if answer.ask and event.kind is EventKind.TASK_STEP:
            output = hooks.refuse_take()
        elif answer.context and event.kind in _CONTEXT_EVENTS:
            # `carry_context` leaves nothing, so this only says that mail could not be carried.
            output = hooks.add_context(_CONTEXT_EVENTS[event.kind], answer.context)
        if answer.notice:
            output["systemMessage"] = answer.notice
        return output
