"""The events in hooks.json, and the answers that Codex understands."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from brigade_mcp.host.codex.settings import SERVER
from brigade_mcp.host.protocol import EventKind, HostEvent

PROMPT = "UserPromptSubmit"
PRE_TOOL = "PreToolUse"
POST_TOOL = "PostToolUse"
POST_COMPACT = "PostCompact"
STOP = "Stop"
INTERRUPT = "Interrupt"
INTRODUCTION = "Introduction"  # This one is Brigade's own. See `introduce_threads`.

_TASK_TOOL = f"mcp__{SERVER}__TeamTask"
_PATCH_TOOL = "apply_patch"
_PATCHED_FILE = re.compile(
    r"^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE
)

Output = dict[str, Any]


def read_tool_call(hook: Mapping[str, Any], folder: Path) -> HostEvent:
    arguments = hook.get("tool_input")
    if not isinstance(arguments, dict):
        return HostEvent(kind=EventKind.OTHER)
    if hook.get("tool_name") == _TASK_TOOL:
        return HostEvent(
            kind=EventKind.TASK_STEP,
            action=str(arguments.get("action") or ""),
            task_id=str(arguments.get("task_id") or ""),
        )
    if hook.get("tool_name") == _PATCH_TOOL:
        names = _PATCHED_FILE.findall(str(arguments.get("command")))
        return HostEvent(kind=EventKind.EDIT, files=tuple(folder / each.strip() for each in names))
    return HostEvent(kind=EventKind.OTHER)


def add_context(event: str, text: str) -> Output:
    """The text gets the developer role, which outranks the user's. It must be Brigade's own."""
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def drop_prompt(reason: str) -> Output:
    return {"decision": "block", "reason": reason}


def refuse_take() -> Output:
    """A hook cannot have Codex ask its user, so the model must."""
    output = {
        "hookEventName": PRE_TOOL,
        "permissionDecision": "deny",
        "permissionDecisionReason": "This task needs your user's agreement. Show it to them. "
        'They agree by typing "take" and its id.',
    }
    return {"hookSpecificOutput": output}
