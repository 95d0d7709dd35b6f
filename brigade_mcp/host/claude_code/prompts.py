"""Tells a person's prompt from those that Claude Code submits by itself through the same hook."""

import json
import re
import time
from dataclasses import dataclass

from brigade_mcp.wire.ids import digest

# These open other sessions' posts and Claude Code's own notifications.
_AUTOMATIC = re.compile(
    r"\s*<(cross-session-message|task-notification|teammate-message|channel|system-reminder)\b"
)
_LISTEN = re.compile(r"\s*/(brigade:)?listen\s*$|\s*/brigade:listen\s(?!\s*(stop|off)\b)")

# The Stop hook cuts a long scheduled prompt, so only its start is compared.
_COMPARED_CHARS = 200


def starts_listening(prompt: str) -> bool:
    return _LISTEN.match(prompt) is not None


def _fingerprint(prompt: str) -> str:
    return digest(prompt.strip()[:_COMPARED_CHARS])


@dataclass(frozen=True)
class _ScheduledPrompt:
    fingerprint: str
    placeholder_due_at: float | None
    """When it fires, if its text is a placeholder that Claude Code fills in only then."""


class PromptOrigins:
    """Remembers the session's scheduled prompts, as hashes, so that none passes for a person."""

    def __init__(self) -> None:
        self._scheduled: list[_ScheduledPrompt] = []

    def note_schedule(self, session_crons: str) -> None:
        """Take in the list that the Stop hook gives, as JSON."""
        self._scheduled = []
        if session_crons in ("", "[]"):
            return
        try:
            for task in json.loads(session_crons):
                due_at = None
                if task["prompt"].startswith("<<"):
                    due_at = task.get("next_fire_at", 0) / 1000
                self._scheduled.append(_ScheduledPrompt(_fingerprint(task["prompt"]), due_at))
        except (ValueError, LookupError, TypeError, AttributeError):
            return

    def is_by_person(self, prompt: str) -> bool:
        if _AUTOMATIC.match(prompt):
            return False
        for task in self._scheduled:
            if task.fingerprint == _fingerprint(prompt):
                return False
            if task.placeholder_due_at is not None and time.time() >= task.placeholder_due_at:
                return False
        return True
