"""Answers the host's events, with or without a pump. It never waits for the relay or the keyring.

Events carry the user's prompts. They are searched for a post's marker, and nothing is kept.
"""

import logging
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import anyio

from brigade_mcp.host.protocol import EventKind, HookAnswer, HostEvent
from brigade_mcp.pump import frame, teamwork
from brigade_mcp.pump.courier import marker_prefix
from brigade_mcp.pump.delivery import NO_RESPONSE, SKIPPED_POST, Response
from brigade_mcp.pump.mailbox import Handover
from brigade_mcp.pump.pump import Pump
from brigade_mcp.pump.supervisor import Supervisor
from brigade_mcp.wire.text import shorten

log = logging.getLogger(__name__)

_RECORD_LAG_SECONDS = 0.3  # A host records an interruption within this time.
_FIRST_CLAIMS_SECONDS = 2.0
_POLL_SECONDS = 0.01
_SHOW_NOTICES = (EventKind.PROMPT, EventKind.TOOLS_DONE, EventKind.TURN_END)
_LOSSES = (EventKind.CLEARED, EventKind.COMPACTED)
_LISTENING = {
    True: "Brigade: Listening. Replies to teammates go out without asking, until your next prompt.",
    False: "Brigade: No longer listening. Replies to teammates ask for permission as usual.",
}


class EventHandler:
    """Turns each call of the hook tool into the host's own form of answer."""

    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._host = supervisor.host
        self._prefix = marker_prefix(self._host)
        self._told_listening = False
        self._teamwork = teamwork.Teamwork(supervisor)
        self._started_at = time.monotonic()

    async def handle(
        self, arguments: Mapping[str, Any]
    ) -> tuple[Mapping[str, Any], Handover | None]:
        """Return the answer, and the mail in it."""
        event = self._host.read_event(arguments)
        self._supervisor.notice_departure()
        if event.kind is EventKind.PROMPT and event.starts_turn:
            await self._wait_for_record_of_last_turn()
        if event.kind is EventKind.EDIT and self._host.state.one_shot:
            await self._wait_for_first_claims()

        pump = self._supervisor.running()
        if event.kind in teamwork.EVENTS:
            response = await self._carry(event, Response(self._teamwork.answer(event, pump)))
            return self._host.write_answer(event, response.answer), None
        response = self._respond(event, pump)
        answer = response.answer
        if not answer.turn_away:
            answer = self._teamwork.add_to(answer, event, pump)
        if event.kind in _SHOW_NOTICES and not answer.turn_away:
            notice = self._take_notice(event, after=answer.notice)
            if notice:
                answer = replace(answer, notice=notice)

        response = await self._carry(event, replace(response, answer=answer))
        output = self._host.write_answer(event, response.answer)
        if pump:
            pump.delivery.observe()
            pump.presence.observe()
        return output, response.handover

    async def _carry(self, event: HostEvent, response: Response) -> Response:
        """Let the host take the context by a way of its own. Return what is left for the answer."""
        if not response.answer.context:
            return response
        handover = response.handover
        try:
            rest = await self._host.carry_context(event, response.answer.context)
        except OSError as error:
            log.warning("cannot give context to %s: %s", self._host.name, error)
            rest = ""
            if handover and handover.mails:
                handover.lost()
                rest = frame.waiting(len(handover.mails))
        if rest == response.answer.context:
            return response
        if handover:
            handover.sent()  # The mail no longer depends on the answer. If it is lost, it stays so.
        return Response(replace(response.answer, context=rest))

    async def _wait_for_record_of_last_turn(self) -> None:
        """This waits only after an interruption that may have taken mail back."""
        pump = self._supervisor.running()
        if pump and pump.delivery.is_in_doubt():
            await anyio.sleep(_RECORD_LAG_SECONDS)

    async def _wait_for_first_claims(self) -> None:
        """A one-shot run can be ahead of its server. This waits only just after the start."""
        while time.monotonic() < self._started_at + _FIRST_CLAIMS_SECONDS:
            pump = self._supervisor.running()
            if pump and pump.sharing.knows_others_edits:
                return
            await anyio.sleep(_POLL_SECONDS)

    def _respond(self, event: HostEvent, pump: Pump | None) -> Response:
        markers = [each for each in frame.markers(event.text) if each.startswith(self._prefix)]
        is_paused = self._supervisor.notice_move()
        if pump and not is_paused and (pump.mailbox or event.kind in _LOSSES):
            # `brigade project off` may have been run a moment ago. Asking costs a system call.
            is_paused = self._supervisor.notice_new_settings()
        if pump:
            if event.by_person:
                pump.presence.note_prompt()
            pump.delivery.courier.observe()
            return pump.delivery.respond(event, markers, is_paused=is_paused)
        if event.by_person:
            self._supervisor.note_prompt()
        if event.kind in _LOSSES:
            self._supervisor.note_conversation_lost()
        # A post can still be queued in the host after its session has left the team.
        if markers and not event.by_person:
            return Response(HookAnswer(turn_away=SKIPPED_POST))
        return NO_RESPONSE

    def _take_notice(self, event: HostEvent, *, after: str) -> str:
        state = self._host.state
        if state.one_shot:
            return ""
        turn_is_ending = event.kind is EventKind.TURN_END
        lines = self._supervisor.attention.take_lines(turn_is_ending=turn_is_ending)
        if state.listening != self._told_listening:
            self._told_listening = state.listening
            lines = f"{_LISTENING[state.listening]}\n{lines}".strip()
        # A character can take two of the units in which the host counts.
        return shorten(f"{after}\n{lines}".strip(), self._host.limits.context_chars // 2)
