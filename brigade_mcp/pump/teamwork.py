"""Answers the host's events about tasks and edits. It never waits for the relay or for git."""

from dataclasses import replace

from brigade_mcp.host.protocol import EventKind, HookAnswer, HostEvent
from brigade_mcp.pump import task_words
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

    def answer(self, event: HostEvent, pump: Pump | None) -> HookAnswer:
        """Answer one of `EVENTS`."""
        if event.kind is EventKind.WORK_COMMAND:
            return self._obey(event.text, pump)
        if event.kind is EventKind.TASK_STEP:
            return self._before_task_step(event, pump)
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

    def add_to(self, answer: HookAnswer, event: HostEvent, pump: Pump) -> HookAnswer:
        """Apply any other event, and add to its answer what fits after the mail."""
        is_new_turn = event.kind is EventKind.PROMPT and event.starts_turn
        is_tools_done = event.kind is EventKind.TOOLS_DONE
        if is_new_turn:
            pump.warnings.note_new_turn()
        if is_tools_done:
            pump.warnings.note_tools_done(None)
        if is_new_turn or is_tools_done:
            pump.sharing.note_activity()
        if event.kind is EventKind.CLEARED:
            pump.warnings.note_cleared()
        if event.kind in (EventKind.CLEARED, EventKind.COMPACTED):
            pump.tasks.note_conversation_lost()

        if is_new_turn or is_tools_done or event.kind is EventKind.COMPACTED:
            reminder = pump.tasks.take_reminder(self._room_after(answer))
            answer = _with_context(answer, reminder)
        if not pump.sharing.overlap.found or self._is_leaving():
            return answer
        if is_new_turn or is_tools_done:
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

    def _before_task_step(self, event: HostEvent, pump: Pump | None) -> HookAnswer:
        if event.action.strip().lower() != "take":
            return HookAnswer()
        self._work.follow(self._host.state.folder)
        if self._work.is_on:
            return HookAnswer()
        title = pump.tasks.title_of(event.task_id) if pump else None
        return HookAnswer(ask=task_words.question(event.task_id, title))

    def _room_after(self, answer: HookAnswer) -> int:
        return self._host.limits.context_chars - text_size(answer.context) - len("\n")

    def _is_leaving(self) -> bool:
        """Whether the session may be about to leave its team, as after `brigade project off`."""
        return self._supervisor.notice_move() or self._supervisor.notice_new_settings()

    def _may_quote(self) -> bool:
        return not self._is_leaving() and self._host.accepts_mail()


def _with_context(answer: HookAnswer, text: str) -> HookAnswer:
    if not text:
        return answer
    return replace(answer, context=f"{answer.context}\n{text}" if answer.context else text)
