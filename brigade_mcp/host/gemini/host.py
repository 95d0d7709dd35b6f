"""Gemini CLI as a `Host`.

Mail goes in as a hook's context: at a prompt, after a tool and at a stop. turn.py decides when it
has arrived. A post carries no text here, and only rings: see wake.py.
"""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import anyio

from brigade_mcp.host.channel.host import ChannelHost
from brigade_mcp.host.channel.peer import Cargo, Handler
from brigade_mcp.host.gemini import hooks, waiting_command
from brigade_mcp.host.gemini.settings import wake_command
from brigade_mcp.host.gemini.transcript import Transcript
from brigade_mcp.host.gemini.turn import Parcel, Turn
from brigade_mcp.host.gemini.wake import Wake
from brigade_mcp.host.plain import PlainHost
from brigade_mcp.host.protocol import Caller, EventKind, HookAnswer, HostEvent, HostLimits, Wording
from brigade_mcp.local.system.host_process import host_pid, is_in_terminal
from brigade_mcp.local.system.processes import command_line
from brigade_mcp.wire.messages import Mail

LIMITS = HostLimits(
    result_chars=hooks.RESULT_BYTES,
    largest_result_chars=hooks.RESULT_BYTES,
    counts_bytes=True,
    context_chars=70_000,  # The longest message fits, even if all of it must be escaped.
    unconfirmed_posts=1,
    session_per_conversation=True,
    posts_join_turns=False,
    posts_only_ring=True,
)
WORDING = Wording(instructions=PlainHost.wording.instructions, reconnect="type /mcp reload")

_OTHER = HostEvent(kind=EventKind.OTHER)
_HOOKS_BY_KIND = {
    EventKind.PROMPT: hooks.PROMPT,
    EventKind.TOOLS_DONE: hooks.AFTER_TOOL,
    EventKind.TURN_END: hooks.STOP,
}
_CALL_KEY = "brigade/call"
_LEAST_ROOM_BYTES = 10_000  # Brigade's own warnings always fit in this.
_LOOK_SECONDS = 0.05
_HOOKLESS_SECONDS = 10
_RECORD_LAG_SECONDS = 2  # Gemini has recorded all that an interruption does within this time.


def _is_one_shot() -> bool:
    """Whether Gemini runs without its interface, which it decides by the same signs."""
    pid = host_pid()
    flags = {word.partition("=")[0] for word in command_line(pid)}
    if flags & {"-i", "--prompt-interactive"}:
        return False
    is_in_ci = "true" in (os.environ.get("CI"), os.environ.get("GITHUB_ACTIONS"))
    return is_in_ci or bool(flags & {"-p", "--prompt"}) or not is_in_terminal(pid)


@dataclass(frozen=True, kw_only=True)
class _InDoubt:
    """Mail in a hook's answer, as the channel sees it."""

    mails: Sequence[Mail]
    lost: Callable[[], None]

    def sent(self) -> None:
        """That the hook has printed the answer proves nothing yet."""


class GeminiHost(ChannelHost):
    """The Gemini CLI terminal that started this server, and whichever conversation it shows."""

    name = "gemini"
    limits = LIMITS
    wording = WORDING

    def __init__(self) -> None:
        super().__init__()
        self.channel.intercept = self._handle_hook
        self.state.one_shot = _is_one_shot()
        self.state.takes_posts = False
        command = None if self.state.one_shot else wake_command(self.state.folder)
        self._wake = Wake(self.channel, command)
        self.post_address = command

        self._turn = Turn()
        self._transcript: Transcript | None = None
        self._settle_at: float | None = None
        self._was_called = False
        self._room_after_tool = 0
        self._text_at_stop = ""
        # The hook before an edit can add no context, so its warnings go with a later one.
        self._owed_warnings: list[str] = []

    def note_request(self, *, is_listing: bool) -> None:
        self._was_called |= not is_listing

    async def until_identified(self) -> None:
        """The first hook usually runs before this server is up. Without hooks, none ever does."""
        with anyio.move_on_after(_HOOKLESS_SECONDS):
            while not self.state.conversation and not self._was_called:
                early = self.channel.take_early_event()
                if early:
                    self.read_event(early)
                else:
                    await anyio.sleep(_LOOK_SECONDS)

    def refresh(self) -> None:
        self._catch_up()
        if self._settle_at is not None and time.monotonic() > self._settle_at:
            self._end_turn()
        self._update_state()

    def _catch_up(self) -> None:
        if self._transcript is None:
            return
        was_running = self._turn.is_running
        for news in self._transcript.news():
            self._turn.apply(news)
        if was_running and not self._turn.is_running:
            self.state.blocked = None
            self._settle_at = time.monotonic() + _RECORD_LAG_SECONDS

    def _end_turn(self) -> None:
        self._turn.settle()
        self._settle_at = None
        self._text_at_stop = ""
        self._wake.note_turn()
        if self._turn.was_cut_short and self._turn.has_lost_mail:
            self._wake.pause()
        elif self._turn.has_kept_mail:
            self._wake.resume()
        if self._transcript:
            self._transcript.forget_turn()

    def _update_state(self) -> None:
        is_recorded = self._transcript is not None and self._transcript.is_readable
        # Where nothing confirms a hook's mail, none goes, and the roster must not say that it does.
        self.state.hooks_fire = is_recorded and self._turn.confirms(hooks.PROMPT)
        self.state.busy = self._turn.is_running or self._settle_at is not None
        self.state.takes_posts = self.state.hooks_fire and self._wake.can_ring

    async def post(self, text: str) -> None:
        self.state.takes_posts = False
        await self._wake.ring()

    def call_metadata(
        self, tool: str, arguments: Mapping[str, Any], metadata: Mapping[str, Any]
    ) -> Mapping[str, Any]:
        self._catch_up()
        open_calls = self._transcript.open_calls if self._transcript else {}
        for call_id, call in open_calls.items():
            if call == (hooks.TOOL_PREFIX + tool, arguments):
                return {**metadata, _CALL_KEY: call_id}
        return metadata

    def identify_caller(self, metadata: Mapping[str, Any]) -> Caller:
        """While a subagent runs, any call may be its own."""
        if self._transcript and self._transcript.subagent_call:
            return Caller(subagent_id=self._transcript.subagent_call)
        if _CALL_KEY in metadata:
            return Caller(if_dropped=partial(self._watch_result, metadata[_CALL_KEY]))
        return Caller()

    def _watch_result(self, call_id: str, lost: Callable[[], None]) -> None:
        """Gemini does not cancel a call at Esc. It only drops the result."""
        self._catch_up()
        if not self._transcript or call_id not in self._transcript.open_calls:
            lost()
            return
        parcel = Parcel(
            way="result",
            is_in=lambda message: call_id in message.call_ids,
            sent=lambda: None,
            lost=lost,
        )
        self._turn.add(parcel)

    async def _handle_hook(
        self, handle: Handler, hook: Mapping[str, Any]
    ) -> tuple[Mapping[str, Any], Cargo | None]:
        """Keep an answer's mail in doubt until the transcript shows it."""
        self._catch_up()
        if self._turn.was_compressed:
            self._turn.was_compressed = False
            await handle({"hook_event_name": hooks.COMPRESSED})
        output, cargo = await handle(hook)
        if cargo is None or not cargo.mails:
            return output, cargo

        text = hooks.text_for_model(output)
        parcel = Parcel(
            way=hook["hook_event_name"],
            is_in=lambda message: text in message.text,
            sent=cargo.sent,
            lost=cargo.lost,
        )
        self._turn.add(parcel)
        in_doubt = _InDoubt(mails=cargo.mails, lost=partial(self._turn.give_back, parcel))
        return hooks.showing(cargo.mails, output), in_doubt

    def read_event(self, arguments: Mapping[str, Any]) -> HostEvent:
        name = arguments.get("hook_event_name")
        if name == hooks.COMPRESSED:
            return HostEvent(kind=EventKind.CLEARED)
        if name == waiting_command.EVENT:
            event = HostEvent(kind=EventKind.OTHER, own_answer={"wait": bool(self._wake.command)})
        else:
            self._follow(arguments)
            event = self._read_hook(name, arguments)
        self._update_state()
        return event

    def _follow(self, hook: Mapping[str, Any]) -> None:
        """/clear and /resume turn the terminal to another conversation, and keep this server."""
        self.state.conversation = str(hook.get("session_id") or "") or self.state.conversation
        self.state.folder = Path(str(hook.get("cwd") or self.state.folder))
        path = Path(str(hook.get("transcript_path") or ""))
        if path.name and (self._transcript is None or self._transcript.path != path):
            self._end_turn()
            self._owed_warnings.clear()
            self._transcript = Transcript(path)

    def _read_hook(self, name: object, hook: Mapping[str, Any]) -> HostEvent:
        if name == hooks.NOTIFICATION:
            if hook.get("notification_type") == "ToolPermission":
                self.state.blocked = "approval"
            return _OTHER
        self.state.blocked = None
        subagent_id = self._transcript.subagent_call if self._transcript else None
        if name == hooks.PROMPT:
            return self._at_prompt(str(hook.get("prompt") or ""))
        if name == hooks.BEFORE_TOOL:
            return hooks.read_tool_call(hook, self.state.folder, subagent_id)
        if name == hooks.AFTER_TOOL:
            if subagent_id is None and self._can_add_to_result(hook):
                return HostEvent(kind=EventKind.TOOLS_DONE)
            # This kind of event gets no context.
            return HostEvent(kind=EventKind.SUBAGENT_TOOLS_DONE, subagent_id=subagent_id)
        if name == hooks.STOP:
            return self._at_stop(hook)
        return _OTHER

    def _at_prompt(self, text: str) -> HostEvent:
        if self._text_at_stop and self._text_at_stop in text:
            self._text_at_stop = ""
            return HostEvent(kind=EventKind.PROMPT, starts_turn=False)
        # No person can start a turn while a tool runs, but the model's command can run this hook.
        if self._turn.is_running and self._transcript and self._transcript.open_calls:
            return _OTHER
        by_person = not text.startswith(hooks.STEERING)
        self._end_turn()
        self._turn.begin()
        if by_person:
            self._wake.resume()
        return HostEvent(kind=EventKind.PROMPT, text=hooks.typed_part(text), by_person=by_person)

    def _can_add_to_result(self, hook: Mapping[str, Any]) -> bool:
        self._room_after_tool = hooks.room_after_tool(hook)
        open_calls = self._transcript.open_calls.values() if self._transcript else ()
        return (
            self._turn.is_running
            and any(name == hook.get("tool_name") for name, _ in open_calls)
            and self._room_after_tool >= _LEAST_ROOM_BYTES
            and self._turn.confirms(hooks.AFTER_TOOL)
            and not self._turn.has_mail_on_its_way
        )

    def _at_stop(self, hook: Mapping[str, Any]) -> HostEvent:
        if self._turn.was_cut_short or hook.get("prompt_response") == hooks.NO_REPLY:
            self._end_turn()
            return HostEvent(kind=EventKind.TURN_FAILED)
        self._turn.note_reply()
        return HostEvent(kind=EventKind.TURN_END)

    async def carry_context(self, event: HostEvent, text: str) -> str:
        """Context goes in the answer, but only where it will be whole and can be confirmed."""
        if event.kind not in _HOOKS_BY_KIND:
            return text
        if not self._confirms(_HOOKS_BY_KIND[event.kind]):
            raise OSError("Gemini's transcript does not confirm what its hooks are given.")
        if event.kind is EventKind.TOOLS_DONE and not self._fits_in_result(text):
            raise OSError("Gemini would cut the result that this is added to.")
        return text

    def _confirms(self, hook_name: str) -> bool:
        return self.state.hooks_fire and self._turn.confirms(hook_name)

    def _fits_in_result(self, text: str) -> bool:
        return hooks.context_bytes(text) <= self._room_after_tool

    def write_answer(self, event: HostEvent, answer: HookAnswer) -> Mapping[str, Any]:
        output: hooks.Output = {"systemMessage": answer.notice} if answer.notice else {}
        if event.kind is EventKind.TASK_STEP and answer.ask:
            output |= hooks.refuse_take()
        elif event.kind is EventKind.EDIT:
            output |= self._before_edit(event, answer)
        elif event.kind is EventKind.TURN_END:
            output |= self._end_or_go_on(answer)
        elif event.kind in _HOOKS_BY_KIND and event.starts_turn:
            context = self._with_own_words(event, answer.context)
            output |= hooks.add_context(_HOOKS_BY_KIND[event.kind], context) if context else {}
        self._update_state()
        return event.own_answer or output

    def _before_edit(self, event: HostEvent, answer: HookAnswer) -> hooks.Output:
        if answer.context and event.subagent_id is None:
            self._owed_warnings.append(answer.context)
        if not answer.ask:
            return {}
        return hooks.refuse_edit() if self.state.one_shot else hooks.ask_user(answer.ask)

    def _end_or_go_on(self, answer: HookAnswer) -> hooks.Output:
        if not answer.context or not self._confirms(hooks.STOP):
            self._end_turn()
            return {}
        self._text_at_stop = answer.context
        return hooks.go_on_with(answer.context)

    def _with_own_words(self, event: HostEvent, context: str) -> str:
        is_prompt = event.kind is EventKind.PROMPT
        texts = [context]
        if is_prompt or self._fits_in_result("\n".join([context, *self._owed_warnings])):
            texts += self._owed_warnings
            self._owed_warnings = []
        if is_prompt:
            texts.append(self._wake.request_to_model())
        return "\n".join(text for text in texts if text)
