"""What Claude Code's hooks carry, and the answers that it understands."""

import re
from typing import Any

PROMPT, TOOL_BATCH, STOP, STOP_FAILURE, PRE_TOOL = (
    "UserPromptSubmit",
    "PostToolBatch",
    "Stop",
    "StopFailure",
    "PreToolUse",
)
CONTEXT_CHARS = 10_000
STOP_BLOCKS = (
    5  # in a row; past a cap of its own the host ends the turn, and the reason would reach nobody
)

# Prompts that no person typed: other sessions' posts, and the host's own notifications.
_AUTOMATIC = re.compile(
    r"\s*<(cross-session-message|task-notification|teammate-message|channel|system-reminder)\b"
)

Output = dict[str, Any]


def is_typed(prompt: str) -> bool:
    return not _AUTOMATIC.match(prompt)


def add_context(event: str, text: str) -> Output:
    if event == STOP:
        return {"decision": "block", "reason": text}
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def drop_prompt(reason: str) -> Output:
    """The prompt does not reach the model. The reason is shown to the user."""
    return {"decision": "block", "reason": reason}


def deny_tool(reason: str) -> Output:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": PRE_TOOL, **decision}}
