"""Answers the host's events about tasks and edits. It never waits for the relay or for git."""

from dataclasses import replace

from brigade_mcp.host.protocol import EventKind, HookAnswer, HostEvent
from brigade_mcp.pump.consent import Consent
from brigade_mcp.pump.pump import Pump
from brigade_mcp.pump.sizing import text_size
from brigade_mcp.pump.supervisor import Supervisor

EVENTS = (
    EventKind.WORK_COMMAND,
    EventKind.TASK_STEP,
    EventKind.TASK_APPROVAL,
    EventKind.EDIT,
    EventKind.SUBAGENT_TOOLS_DONE,
)
"""The events that have nothing to do with mail."""

_KEPT_OUT = "Your settings keep other sessions' messages out, and so would keep offers out."


class Teamwork:
    """Work mode, the user's agreement to a task, and the warnings about overlapping edits."""

    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._host = supervisor.host
        self._work = supervisor.work
        self._consent = Consent()

    def answer(self, event: HostEvent, pump: Pump | None) -> HookAnswer:
        """Answer one of `EVENTS`."""
        if event.kind is EventKind.WORK_COMMAND:
            return self._obey(event.text, pump)
        if event.kind is EventKind.TASK_STEP:
            self._work.follow(self._host.state.folder)
            return self._consent.before_step(event, pump)
        if pump is None:
            return HookAnswer()
        if event.kind is EventKind.TASK_APPROVAL:
            return HookAnswer(approve=pump.tasks.is_agreed(event.action, event.task_id))
        if event.kind is EventKind.EDIT:
            return pump.warnings.before_edit(
                event.files, subagent_id=event.subagent_id, may_quote=self._may_quote
            )
        pump.warnings.note_tools_done(event.subagent_id)
        pump.sharing.note_activity()
        return HookAnswer()

    def add_to(self, answer: HookAnswer, event: HostEvent, pump: Pump | None) -> HookAnswer:
        """Apply any other event, and add to its answer what fits after the mail."""
        if event.kind is EventKind.PROMPT:
            self._consent.note_prompt(event)
        if pump is None:
            return answer
        _apply(event, pump)

        precedes_request = _starts_turn(event) or event.kind is EventKind.TOOLS_DONE
        if precedes_request or event.kind is EventKind.COMPACTED:
            answer = _with_context(answer, pump.tasks.take_reminder(self._room_after(answer)))
        if not pump.sharing.overlap.found or self._is_leaving():
            return answer
        if precedes_request:
            room = self._room_after(answer)
        elif event.kind is EventKind.TURN_END:
            room = 0  # Context would keep the turn going, so only the user is told for now.
        else:
            return answer
        warning = pump.warnings.after_scan(room=room, may_quote=self._host.accepts_mail)
        return replace(_with_context(answer, warning.context), notice=warning.notice)

    def _obey(self, argument: str, pump: Pump | None) -> HookAnswer:
        obstacle = self._supervisor.why_no_work()
        if obstacle is None and not self._host.accepts_mail():
            obstacle = _KEPT_OUT
        answer = self._work.obey(argument, folder=self._host.state.folder, obstacle=obstacle)
        # The prompt's own event follows, and reports the change together with the session's turn.
        if pump:
            pump.presence.look_at_repository()
            pump.tasks.observe()
        return answer

    def _room_after(self, answer: HookAnswer) -> int:
        return self._host.limits.context_chars - text_size(answer.context) - len("\n")

    def _is_leaving(self) -> bool:
        """Whether the session may be about to leave its team, as after `brigade project off`."""
        return self._supervisor.notice_move() or self._supervisor.notice_new_settings()

    def _may_quote(self) -> bool:
        return not self._is_leaving() and self._supervisor.accepts_mail()


def _starts_turn(event: HostEvent) -> bool:
    return event.kind is EventKind.PROMPT and event.starts_turn


def _apply(event: HostEvent, pump: Pump) -> None:
    if _starts_turn(event):
        pump.warnings.note_new_turn()
        pump.sharing.note_activity()
    elif event.kind is EventKind.TOOLS_DONE:
        pump.warnings.note_tools_done(None)
        pump.sharing.note_activity()
    elif event.kind is EventKind.TURN_END:
        pump.tasks.note_turn_end()
    elif event.kind is EventKind.CLEARED:
        pump.warnings.note_cleared()
        pump.tasks.note_conversation_lost()
    elif event.kind is EventKind.COMPACTED:
        pump.tasks.note_conversation_lost()


def _with_context(answer: HookAnswer, text: str) -> HookAnswer:
    if not text:
        return answer
    return replace(answer, context=f"{answer.context}\n{text}" if answer.context else text)
