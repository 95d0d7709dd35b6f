"""Decides whether the user must be asked before their model takes a task.

A rule that allows TeamTask is not enough: a teammate's text could talk the model into the call.
"""

import re

from brigade_mcp.host.protocol import HookAnswer, HostEvent
from brigade_mcp.pump import task_words
from brigade_mcp.pump.pump import Pump
from brigade_mcp.wire.ids import normal_id

_ORDER_TO_TAKE = re.compile(r"\btake (?:the )?(?:task )?`?(task_[0-9a-f]{16})\b", re.IGNORECASE)


class Consent:
    """A user has agreed to a task that work mode brings, that they name, or that is theirs."""

    def __init__(self) -> None:
        self._ordered: set[str] = set()

    def note_prompt(self, event: HostEvent) -> None:
        """Keep the ids in a person's "take task_…", until the next turn."""
        if event.starts_turn:
            self._ordered = set()
        if event.by_person:
            self._ordered.update(map(normal_id, _ORDER_TO_TAKE.findall(event.text)))

    def before_step(self, event: HostEvent, pump: Pump | None) -> HookAnswer:
        if event.action.strip().lower() != "take" or normal_id(event.task_id) in self._ordered:
            return HookAnswer()
        known = pump.tasks.known(event.task_id) if pump else None
        if pump is None or known is None:
            return HookAnswer(ask=task_words.question(event.task_id, None))
        if known.author == pump.presence.member or pump.tasks.is_agreed("take", event.task_id):
            return HookAnswer()
        # A host that has nobody to ask gives the question to the model.
        title = known.title if pump.host.accepts_mail() else None
        return HookAnswer(ask=task_words.question(event.task_id, title))
