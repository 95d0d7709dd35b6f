"""OpenCode as a `Host`. Its events come from the plugin in plugin/, which carries out the answers.

One server outlives many conversations. It serves one at a time, each as a session of its own.
Without the plugin it is a plain host that knows OpenCode's limit on a result.
"""

import os
import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import anyio

from brigade_mcp.host.channel.host import ChannelHost
from brigade_mcp.host.opencode.conversations import Conversation, Conversations, Turn
from brigade_mcp.host.opencode.tool_calls import AnnouncedCall, AnnouncedCalls, read_call
from brigade_mcp.host.plain import PlainHost
from brigade_mcp.host.protocol import Caller, EventKind, HookAnswer, HostEvent, HostLimits, Wording

LIMITS = HostLimits(
    largest_result_chars=50 * 1024,
    counts_bytes=True,
    context_chars=45_000,
    unconfirmed_posts=1,
    turn_extensions=0,
    session_per_conversation=True,
    # A prompt that comes just as a turn ends is stored, but gets no turn.
    posts_join_turns=False,
    confirms_context=True,
)
WORDING = Wording(
    instructions=PlainHost.wording.instructions,
    reconnect="turn its server off and on again with /mcps",
)

_CALLER = "brigade/caller"
_NO_EVENT = HostEvent(kind=EventKind.OTHER)
_NOT_DUE_HERE = "Brigade skipped team mail that is for another conversation. Nothing is lost."


def _limits() -> HostLimits:
    """The plugin passes on the user's `tool_output.max_bytes`."""
    setting = os.environ.get("BRIGADE_OPENCODE_RESULT_BYTES", "")
    if not setting.isdecimal():
        return LIMITS
    usual = min(int(setting), LIMITS.result_chars)
    return replace(LIMITS, result_chars=usual, largest_result_chars=int(setting))


def _conversation_in(event: Mapping[str, Any]) -> Conversation:
    created_at = float(event.get("created") or 0) / 1000
    return Conversation(id=str(event["conversation"]), created_at=created_at)


class OpenCodeHost(ChannelHost):
    """The OpenCode that started this server, in one folder."""

    name = "opencode"
    wording = WORDING

    def __init__(self) -> None:
        plugins_key = os.environ.get("BRIGADE_OPENCODE_KEY")
        super().__init__(key=plugins_key or secrets.token_hex(16))
        self.limits = _limits()
        self.post_address = plugins_key
        self.state.takes_posts = False
        self.state.one_shot = "run" in self.parent.command_line()[1:]
        self._conversations = Conversations()
        self._calls = AnnouncedCalls()
        self._identified = anyio.Event()
        if plugins_key is None:
            self._identified.set()
        self._has_shown_prompt = False

    def note_request(self, *, is_listing: bool) -> None:
        if not is_listing:
            self._identified.set()

    async def until_identified(self) -> None:
        """A server that is started only to see that it works never gets further."""
        await self._identified.wait()

    def refresh(self) -> None:
        self._conversations.follow_terminal()
        self._update_state()

    def _update_state(self) -> None:
        conversations = self._conversations
        is_connected = self.channel.has_listener
        self.state.conversation = conversations.served.id if conversations.served else None
        self.state.moved_from = conversations.moved_from
        self.state.busy = is_connected and conversations.turn.is_busy
        self.state.blocked = conversations.turn.blocked if is_connected else None
        self.state.takes_posts = is_connected and conversations.takes_posts
        self.state.hooks_fire = is_connected and self._has_shown_prompt

    def call_metadata(
        self, tool: str, arguments: Mapping[str, Any], metadata: Mapping[str, Any]
    ) -> Mapping[str, Any]:
        caller = self._calls.caller(tool, arguments, served=self.state.conversation)
        return {**metadata, _CALLER: caller}

    def identify_caller(self, metadata: Mapping[str, Any]) -> Caller:
        caller: Caller = metadata[_CALLER]
        return caller

    async def post(self, text: str) -> None:
        served = self._conversations.served
        if served is None or not self._conversations.takes_posts:
            raise OSError("No terminal shows this conversation.")
        await self.channel.push({"conversation": "" if served.is_home else served.id, "text": text})

    def read_event(self, arguments: Mapping[str, Any]) -> HostEvent:
        if arguments.get("event") == "view":
            self._note_view(arguments)
            event = _NO_EVENT
        elif arguments.get("conversation"):
            event = self._read(arguments, _conversation_in(arguments))
        else:
            event = _NO_EVENT
        self._update_state()
        if self.state.conversation:
            self._identified.set()
        return event

    def _note_view(self, view: Mapping[str, Any]) -> None:
        takes_posts = view.get("takes_posts") is True
        if "conversation" not in view:
            self._conversations.show(None, takes_posts=False)
            return
        self.state.one_shot = False  # Its "run" was only the value of an option.
        shown = _conversation_in(view)
        if shown.id:
            self._conversations.show(shown, takes_posts=takes_posts)
        else:
            self._conversations.show_home(since=shown.created_at, takes_posts=takes_posts)

    def _read(self, event: Mapping[str, Any], conversation: Conversation) -> HostEvent:
        name = event.get("event")
        turn = self._conversations.turns[conversation.id]
        if name == "dialog_opened":
            turn.dialogs.add(str(event.get("id")))
        elif name == "dialog_closed":
            turn.dialogs.discard(str(event.get("id")))
        elif name in ("before_tool", "after_tool", "tool_failed"):
            return self._at_tool(event, conversation, turn)
        elif event.get("subagent"):
            pass
        elif name == "prompt":
            return self._at_prompt(event, conversation, turn)
        elif name == "work_command":
            self._conversations.serve(conversation)
            return HostEvent(kind=EventKind.WORK_COMMAND, text=str(event.get("text") or ""))
        else:
            news = _apply_news(event, turn)
            return news if self._conversations.is_served(conversation) else _NO_EVENT
        return _NO_EVENT

    def _at_prompt(
        self, event: Mapping[str, Any], conversation: Conversation, turn: Turn
    ) -> HostEvent:
        self._has_shown_prompt = True
        by_person = event.get("by_person") is True
        if by_person or self._conversations.is_started_from_home(conversation):
            self._conversations.serve(conversation)
        if not self._conversations.is_served(conversation):
            refusal = {"turn_away": _NOT_DUE_HERE} if event.get("is_post") else None
            return HostEvent(kind=EventKind.OTHER, own_answer=refusal)
        starts_turn = not turn.is_busy
        if starts_turn:
            turn.expect()
        return HostEvent(
            kind=EventKind.PROMPT,
            text=str(event.get("text") or ""),
            by_person=by_person,
            starts_turn=starts_turn,
        )

    def _at_tool(
        self, event: Mapping[str, Any], conversation: Conversation, turn: Turn
    ) -> HostEvent:
        call_id = str(event.get("id"))
        session = str(event.get("subagent") or conversation.id)
        # A conversation that works on in the background is treated as a subagent is.
        subagent_id = None if session == self.state.conversation else session
        if event["event"] == "before_tool":
            if event.get("tool"):
                call = AnnouncedCall(
                    tool=str(event["tool"]), arguments=event.get("arguments"), session=session
                )
                self._calls.begin(call_id, call)
            if not event.get("subagent"):
                turn.running_calls.add(call_id)
            return read_call(event, folder=self.state.folder, subagent_id=subagent_id)

        turn.running_calls.discard(call_id)
        if event["event"] == "tool_failed":
            self._calls.fail(call_id)
            return _NO_EVENT
        self._calls.finish(call_id)
        if subagent_id:
            return HostEvent(kind=EventKind.SUBAGENT_TOOLS_DONE, subagent_id=subagent_id)
        # A tool can still return after Esc, when no request will follow.
        precedes_request = turn.is_busy and not turn.has_failed and not turn.running_calls
        return HostEvent(kind=EventKind.TOOLS_DONE) if precedes_request else _NO_EVENT

    def write_answer(self, event: HostEvent, answer: HookAnswer) -> Mapping[str, Any]:
        if event.own_answer:
            return event.own_answer
        if answer.turn_away and event.starts_turn:
            self._conversations.turn.expect_no_longer()
            self._update_state()
        output = {
            # A warning quotes teammates, and their text goes to no subagent.
            "context": "" if event.subagent_id else answer.context,
            "notice": answer.notice,
            "turn_away": answer.turn_away,
            "ask": answer.ask,
        }
        return {name: text for name, text in output.items() if text}


def _apply_news(event: Mapping[str, Any], turn: Turn) -> HostEvent:
    """Take in one of the events that OpenCode sends without waiting for an answer."""
    text = str(event.get("text") or "")
    match event.get("event"):
        case "stored":
            return HostEvent(kind=EventKind.PROMPT, text=text, starts_turn=False)
        case "compacted":
            # Nothing can be added to the summary, so the pins go in at the next prompt or tool.
            return HostEvent(kind=EventKind.CLEARED)
        case "busy":
            turn.note_busy()
        case "retry":
            turn.note_retry(text)
        case "error":
            turn.note_error(event.get("http_status"))
        case "idle":
            # After a failure, context may still be on its way to being stored. It gets a moment.
            if turn.end() and not turn.has_failed:
                return HostEvent(kind=EventKind.TURN_END)
    return _NO_EVENT
