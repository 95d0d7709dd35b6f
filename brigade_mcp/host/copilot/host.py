"""Copilot CLI as a `Host`. Each conversation has a server of its own.

Three sources tell it what happens. Command hooks take its answers. The transcript confirms context,
and shows what no hook reports. The extension, if Copilot loads it, starts turns and shows notices.
"""

import os
import re
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import anyio

from brigade_mcp.host.channel.host import ChannelHost
from brigade_mcp.host.copilot import hooks, launch, succession
from brigade_mcp.host.copilot.calls import RunningCalls
from brigade_mcp.host.copilot.channel import OrderedChannel
from brigade_mcp.host.copilot.given import GivenContext
from brigade_mcp.host.copilot.progress import RecordedHooks
from brigade_mcp.host.copilot.settings import SERVER, copilot_home
from brigade_mcp.host.copilot.transcript import Entry, Transcript
from brigade_mcp.host.plain import PlainHost
from brigade_mcp.host.protocol import (
    QUOTA_SECONDS,
    Caller,
    EventKind,
    HookAnswer,
    HostEvent,
    HostLimits,
    Wording,
)
from brigade_mcp.local.system.host_process import host_pid

LIMITS = HostLimits(
    counts_bytes=True,
    context_chars=45_000,
    unconfirmed_posts=1,
    # No hook sees a text that joins a running turn, so it could not be turned away.
    posts_join_turns=False,
    confirms_context=True,
)
WORDING = Wording(
    instructions=PlainHost.wording.instructions,
    reconnect="restart the server in /mcp",
    # Copilot writes a result anew if it is JSON, which undoes the escapes that keep tags inert.
    result_prefix="Result:\n",
)

# Brigade's messages open with a tag. So do those that Copilot submits by itself, but for the one
# with which Autopilot keeps a model going.
_AUTOMATIC = re.compile(r"\s*<[a-z][a-z_-]*[\s>]|You have not yet marked the task as complete")
_DERIVED = "derived"  # Its value is a `HostEvent` that the transcript has given rise to.
_IDLE = "idle"  # The extension sends this.
_CLEARED = "cleared"  # Copilot records no such entry, so this one is made up.
_CALLER = "brigade/caller"
_OTHER = HostEvent(kind=EventKind.OTHER)
_OVERTAKEN = "Brigade skipped a copy of team mail that has gone in another way. Nothing is lost."
_NOTICE_SECONDS = 0.3
_TAKE_BACK_SECONDS = 2


class CopilotHost(ChannelHost):
    """The Copilot conversation that started this server."""

    name = "copilot"
    wording = WORDING
    channel: OrderedChannel
    # If `server/discover` is slow, Copilot sends `initialize` too, which would then be refused.
    allows_discovery = False

    def __init__(self) -> None:
        conversation = os.environ.get("COPILOT_AGENT_SESSION_ID", "")
        super().__init__(key=conversation)
        self._copilot_pid = host_pid()
        self.channel = OrderedChannel(
            host_name=self.name,
            key=conversation or self._copilot_pid,
            catch_up=self._catch_up,
            is_early=self._is_early,
        )
        result_bytes = launch.most_result_bytes()
        self.limits = replace(
            LIMITS,
            result_chars=min(result_bytes, LIMITS.result_chars),
            largest_result_chars=result_bytes,
        )
        self.post_address = f"copilot:{conversation}"
        self.state.conversation = conversation or None
        self.state.folder = launch.first_folder(self._copilot_pid)
        self.state.one_shot = launch.is_one_shot(self._copilot_pid)
        self.state.takes_posts = False

        folder = copilot_home() / "session-state" / conversation
        self._transcript = Transcript(folder / "events.jsonl")
        self._entries: deque[Entry] = deque()
        self._calls = RunningCalls()
        for entry in self._transcript.read_recent():
            self._calls.note(entry)
        self._given = GivenContext()
        self._recorded_hooks = RecordedHooks()
        self._notices: deque[str] = deque(maxlen=20)
        self._scheduled_prompts: set[str] = set()
        self._hook: Mapping[str, Any] = {}
        self._has_read_entries = False
        self._lacks_transcript = False
        self._is_new_batch = True
        self._is_compacting_while_idle = False
        self._interrupted_at: float | None = None
        self._out_of_quota_until = 0.0
        # These hold context that has to wait for a later hook.
        self._for_prompt = ""
        self._after_edit: dict[str | None, str] = {}
        # Context at the end of a turn comes back as a prompt, unless another prompt is ahead of it.
        self._continuation = ""
        self._overtaken: set[str] = set()

    @property
    def is_gone(self) -> bool:
        return self.channel.is_closing or super().is_gone

    def refresh(self) -> None:
        self.state.takes_posts = self.channel.has_listener and not self.channel.is_closing
        if self._calls.waits_for_user:
            self.state.blocked = "approval"
        elif time.monotonic() < self._out_of_quota_until:
            self.state.blocked = "quota"
        else:
            self.state.blocked = None

    async def until_identified(self) -> None:
        conversation = self.state.conversation
        if conversation is None or self.state.one_shot:
            return
        replaced = succession.succeed(conversation, copilot_pid=self._copilot_pid)
        if replaced:
            self.state.moved_from = replaced
            self._entries.appendleft(Entry(type=_CLEARED))

    async def watch(self) -> None:
        """Pass notices on. A hook's answer has no place for words that only the user sees."""
        while True:
            await self.channel.until_listener()
            while self._notices:
                with suppress(OSError):
                    await self.channel.push({"notice": self._notices.popleft()})
            await anyio.sleep(_NOTICE_SECONDS)

    async def post(self, text: str) -> None:
        await self.channel.push({"post": text})

    def call_metadata(
        self, tool: str, arguments: Mapping[str, Any], metadata: Mapping[str, Any]
    ) -> Mapping[str, Any]:
        self._read_transcript()
        caller = self._calls.caller(tool, arguments, hooks_fire=self.state.hooks_fire)
        return {**metadata, _CALLER: caller}

    def identify_caller(self, metadata: Mapping[str, Any]) -> Caller:
        caller: Caller = metadata[_CALLER]
        return caller

    # These methods follow the transcript.

    def _read_transcript(self) -> None:
        for entry in self._transcript.read_new():
            self._has_read_entries = True
            self._lacks_transcript = False
            self._calls.note(entry)
            self._recorded_hooks.note(entry)
            if entry.subagent_id is None:
                self._entries.append(entry)

    def _is_early(self, hook: Mapping[str, Any]) -> bool:
        """Whether this hook depends on steps that the transcript does not show yet."""
        self._read_transcript()
        name = hook.get("event")
        if self._lacks_transcript:
            return False
        if name == hooks.PRE_TOOL:
            tool = str(hook.get("toolName"))
            is_own = tool.startswith(f"{SERVER}-")
            return is_own and not self._calls.is_running(tool, hook.get("toolArgs") or {})
        if hook.get("agentId") or self._recorded_hooks.has(hook):
            return False
        if name in (hooks.PROMPT, hooks.SESSION_END):
            return not self._given.is_settled
        return name in (hooks.POST_TOOL, hooks.STOP)

    def _catch_up(self, hook: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
        """The events in the transcript since the last look. Each is handled before the next."""
        self._read_transcript()
        has_news = bool(self._entries)
        while self._entries:
            entry = self._entries.popleft()
            for context in self._given.note(entry):
                yield {_DERIVED: _joining_prompt(context, by_person=False)}
            event = self._apply(entry)
            if event:
                yield {_DERIVED: event}
        if self._is_interruption_over(hook):
            self._interrupted_at = None
            for context in self._given.take_kept():
                yield {_DERIVED: _joining_prompt(context, by_person=False)}
            self.state.busy = False
            has_news = True
        if has_news:
            yield {_DERIVED: _OTHER}  # The pump then looks at the state.

    def _is_interruption_over(self, hook: Mapping[str, Any]) -> bool:
        """Where Esc takes a prompt back, the transcript is cut a moment after the interruption."""
        if self._interrupted_at is None:
            return False
        if not self._given.is_in_doubt or hook.get("event") in hooks.MATCHERS:
            return True
        return time.monotonic() > self._interrupted_at + _TAKE_BACK_SECONDS

    def _apply(self, entry: Entry) -> HostEvent | None:
        data = entry.data
        match entry.type:
            case "assistant.turn_start":
                self._interrupted_at = None
                self.state.busy = self.state.hooks_fire
            case "assistant.message":
                self._is_new_batch = True
                self._out_of_quota_until = 0.0
            case "user.message" if data.get("delivery") == "steering":
                text = str(data.get("content"))
                by_person = data.get("source") in (None, "user") and self._is_typed(text)
                return _joining_prompt(text, by_person=by_person)
            case "abort" | "rewound":
                self._interrupted_at = time.monotonic()
            case "session.error":
                self.state.busy = False
                is_quota = data.get("errorType") in ("quota", "rate_limit")
                if is_quota or data.get("statusCode") in (402, 429):
                    self._out_of_quota_until = time.monotonic() + QUOTA_SECONDS
                return HostEvent(kind=EventKind.TURN_FAILED)
            case "session.compaction_start" if not self.state.busy:
                self._is_compacting_while_idle = True
                self.state.busy = True
            case "session.compaction_complete":
                if self._is_compacting_while_idle:
                    self._is_compacting_while_idle = False
                    self.state.busy = False
                # Nothing can be added to the summary, so the pins go in at the next hook.
                return HostEvent(kind=EventKind.CLEARED) if data.get("success") else None
            case "cleared":
                return HostEvent(kind=EventKind.CLEARED)
            case "session.context_changed" if data.get("cwd"):
                self.state.folder = Path(str(data["cwd"]))
            case "session.schedule_created":
                self._scheduled_prompts.add(str(data.get("prompt")))
        return None

    def _is_typed(self, text: str) -> bool:
        is_scheduled = any(prompt in text for prompt in self._scheduled_prompts)
        return not is_scheduled and not _AUTOMATIC.match(text)

    # These methods take the hooks.

    def read_event(self, arguments: Mapping[str, Any]) -> HostEvent:
        self._hook = arguments
        event = arguments.get(_DERIVED)
        if not isinstance(event, HostEvent):
            event = self._read_hook(arguments)
        self.refresh()
        return event

    def _read_hook(self, hook: Mapping[str, Any]) -> HostEvent:
        name = hook.get("event")
        if name == _IDLE and self._interrupted_at is None:
            self.state.busy = False
        if name not in hooks.MATCHERS:
            return _OTHER

        subagent_id = str(hook["agentId"]) if hook.get("agentId") else None
        folder = Path(str(hook.get("cwd") or self.state.folder))
        if name == hooks.PRE_TOOL:
            return hooks.read_tool_call(hook, folder, subagent_id=subagent_id)
        if subagent_id and name == hooks.POST_TOOL:
            return HostEvent(kind=EventKind.SUBAGENT_TOOLS_DONE, subagent_id=subagent_id)
        if subagent_id or name == hooks.PROMPT_FOR_MODEL:
            return _OTHER
        if name == hooks.SESSION_END:
            # A program that drives Copilot can get this hook after each turn, with another reason.
            self.channel.is_closing = self.state.one_shot or hook.get("reason") == "user_exit"
            return _OTHER

        if name == hooks.STOP and not self._has_read_entries:
            self._lacks_transcript = True
        # With no transcript only a post can be confirmed, and the roster must not promise more.
        self.state.hooks_fire = self.channel.has_listener or not self._lacks_transcript
        self.state.folder = folder
        self.state.busy = name != hooks.STOP
        if name == hooks.PROMPT:
            return self._at_prompt(str(hook.get("prompt")))
        if name == hooks.STOP:
            self._given.forget()
            self._after_edit.pop(None, None)
            return HostEvent(kind=EventKind.TURN_END)
        # Each of several calls that were made together has this hook, but they share one request.
        is_first = self._is_new_batch or not self._has_read_entries
        self._is_new_batch = False
        return HostEvent(kind=EventKind.TOOLS_DONE) if is_first else _OTHER

    def _at_prompt(self, text: str) -> HostEvent:
        self._for_prompt = ""
        if text in self._overtaken:
            self._overtaken.remove(text)
            self.state.busy = False
            return HostEvent(kind=EventKind.OTHER, own_answer=hooks.block(_OVERTAKEN))
        continuation = self._continuation
        self._continuation = ""
        if continuation and text == continuation:
            return _joining_prompt(text, by_person=False)
        if continuation:
            self._overtaken.add(continuation)
        return HostEvent(kind=EventKind.PROMPT, text=text, by_person=self._is_typed(text))

    async def carry_context(self, event: HostEvent, text: str) -> str:
        if self._lacks_transcript and event.kind is not EventKind.EDIT:
            raise OSError("There is no transcript in which context could be confirmed.")
        return text

    def write_answer(self, event: HostEvent, answer: HookAnswer) -> Mapping[str, Any]:
        if answer.notice:
            self._notices.append(answer.notice)
        if event.own_answer:
            return event.own_answer
        name = self._hook.get("event")
        if name == hooks.PROMPT:
            return self._answer_prompt(answer)
        if name == hooks.PROMPT_FOR_MODEL and self._for_prompt and not self._hook.get("agentId"):
            self._given.add(self._for_prompt)
            return hooks.add_to_prompt(self._hook, self._for_prompt)
        if name == hooks.PRE_TOOL:
            if answer.context:
                earlier = self._after_edit.get(event.subagent_id, "")
                self._after_edit[event.subagent_id] = f"{earlier}\n{answer.context}".strip()
            return hooks.ask(answer.ask) if answer.ask else {}
        if name == hooks.POST_TOOL:
            context = f"{self._after_edit.pop(event.subagent_id, '')}\n{answer.context}".strip()
            self._given.add(context)
            return hooks.add_to_result(self._hook, context) if context else {}
        if name == hooks.STOP and answer.context:
            self._continuation = answer.context
            self.state.busy = True
            return hooks.block(answer.context)
        return {}

    def _answer_prompt(self, answer: HookAnswer) -> hooks.Output:
        if answer.turn_away:
            self.state.busy = False
            return hooks.block(answer.turn_away)
        if not self._hook.get("agentId"):
            self._for_prompt = answer.context
        return {}


def _joining_prompt(text: str, *, by_person: bool) -> HostEvent:
    return HostEvent(kind=EventKind.PROMPT, text=text, by_person=by_person, starts_turn=False)
