"""The events of Copilot's command hooks, and the answers that it understands."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from brigade_mcp.host.copilot.settings import SERVER
from brigade_mcp.host.protocol import EventKind, HostEvent

PROMPT = "userPromptSubmitted"
PROMPT_FOR_MODEL = "userPromptTransformed"
PRE_TOOL = "preToolUse"
POST_TOOL = "postToolUse"
STOP = "agentStop"
SESSION_END = "sessionEnd"

_TASK_TOOL = f"{SERVER}-TeamTask"
_EDIT_TOOLS = ("create", "edit", "str_replace_editor")
_PATCH_TOOL = "apply_patch"

MATCHERS: dict[str, str | None] = {
    PROMPT: None,
    PROMPT_FOR_MODEL: None,
    # A hook before each of Brigade's tools holds that call until the transcript shows it.
    PRE_TOOL: "|".join((f"{SERVER}-Team.*", *_EDIT_TOOLS, _PATCH_TOOL)),
    POST_TOOL: None,
    STOP: None,
    SESSION_END: None,
}
"""Each event that Brigade hooks, and the tools for which it does."""

_PATCHED_FILE = re.compile(
    r"^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE
)
_MOST_ADDED_BYTES = 8_000  # Copilot adds 10 KiB to a result, for all hooks together.

Output = dict[str, Any]


def read_tool_call(hook: Mapping[str, Any], folder: Path, *, subagent_id: str | None) -> HostEvent:
    tool = hook.get("toolName")
    given = hook.get("toolArgs")
    arguments = given if isinstance(given, dict) else {"input": given}
    if tool == _TASK_TOOL:
        return HostEvent(
            kind=EventKind.TASK_STEP,
            action=str(arguments.get("action") or ""),
            task_id=str(arguments.get("task_id") or ""),
        )
    names = []
    if tool == _PATCH_TOOL:
        names = _PATCHED_FILE.findall("\n".join(map(str, arguments.values())))
    elif tool in _EDIT_TOOLS and arguments.get("path") and arguments.get("command") != "view":
        names = [str(arguments["path"])]
    if not names:
        return HostEvent(kind=EventKind.OTHER)
    files = tuple(folder / name.strip() for name in names)
    return HostEvent(kind=EventKind.EDIT, files=files, subagent_id=subagent_id)


def add_to_prompt(hook: Mapping[str, Any], text: str) -> Output:
    """Copilot would put `additionalContext` in a system reminder, which outranks the user."""
    return {"modifiedTransformedPrompt": f"{hook.get('transformedPrompt')}\n\n{text}"}


def add_to_result(hook: Mapping[str, Any], text: str) -> Output:
    """Both forms end up in the tool's result. Only the second has room for a long text."""
    if len(text.encode()) <= _MOST_ADDED_BYTES:
        return {"additionalContext": text}
    result = hook.get("toolResult")
    if not isinstance(result, dict):
        return {}
    whole = f"{result.get('textResultForLlm')}\n\n{text}"
    return {"modifiedResult": result | {"textResultForLlm": whole}}


def block(reason: str) -> Output:
    """This drops a prompt. At the end of a turn, it submits the reason as the next prompt."""
    return {"decision": "block", "reason": reason}


def ask(question: str) -> Output:
    return {"permissionDecision": "ask", "permissionDecisionReason": question}
