"""The events that Brigade hooks, and the answers that Gemini CLI understands."""

import html
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from brigade_mcp.host.gemini.settings import SERVER
from brigade_mcp.host.protocol import EventKind, HostEvent
from brigade_mcp.wire.messages import Mail
from brigade_mcp.wire.text import one_line, shorten

SESSION_START = "SessionStart"
PROMPT = "BeforeAgent"
BEFORE_TOOL = "BeforeTool"
AFTER_TOOL = "AfterTool"
STOP = "AfterAgent"
NOTIFICATION = "Notification"
COMPRESSED = "Compressed"  # This one is Brigade's own. No hook says that a compression happened.

TOOL_PREFIX = f"mcp_{SERVER}_"
_TASK_TOOL = f"{TOOL_PREFIX}TeamTask"
_EDIT_TOOLS = ("write_file", "replace")

MATCHERS = {
    SESSION_START: None,
    PROMPT: None,
    BEFORE_TOOL: f"^({'|'.join((*_EDIT_TOOLS, _TASK_TOOL))})$",
    AFTER_TOOL: None,
    STOP: None,
    NOTIFICATION: None,
}
"""Each event that is hooked, and the tools for which it is. None stands for all."""

RESULT_BYTES = 39_000
"""Gemini cuts a tool's result, its context included, at 40,000 characters."""

NO_REPLY = "[no response text]"
STEERING = "User steering update:"
"""This opens a prompt that Gemini makes by itself, as from a background command's output."""

# Gemini reports a stop that a hook prolongs as a failed request.
_GOING_ON = "Brigade: The turn goes on with this mail. Nothing has failed."
_MAILS_SHOWN = 5
_START_CHARS = 120
_FILES_IN_PROMPT = "\n--- Content from referenced files ---"
_ESCAPED = "Brigade's text is escaped as HTML here. Read and quote it with the escapes undone."

Output = dict[str, Any]


def typed_part(prompt: str) -> str:
    """The prompt, less the content of the files that it names with @."""
    return prompt.partition(_FILES_IN_PROMPT)[0]


def read_tool_call(hook: Mapping[str, Any], folder: Path, subagent_id: str | None) -> HostEvent:
    arguments = hook.get("tool_input")
    if not isinstance(arguments, dict):
        return HostEvent(kind=EventKind.OTHER)
    if hook.get("tool_name") == _TASK_TOOL:
        return HostEvent(
            kind=EventKind.TASK_STEP,
            action=str(arguments.get("action") or ""),
            task_id=str(arguments.get("task_id") or ""),
        )
    if hook.get("tool_name") in _EDIT_TOOLS and arguments.get("file_path"):
        file = folder / str(arguments["file_path"])
        return HostEvent(kind=EventKind.EDIT, files=(file,), subagent_id=subagent_id)
    return HostEvent(kind=EventKind.OTHER)


def room_after_tool(hook: Mapping[str, Any]) -> int:
    """How many bytes of context this result can take. That of a failed call takes none."""
    response = hook.get("tool_response")
    if not isinstance(response, dict) or response.get("error"):
        return 0
    return RESULT_BYTES - _bytes(json.dumps(response.get("llmContent"), ensure_ascii=False))


def context_bytes(text: str) -> int:
    """The size that this text has once it is context."""
    return _bytes(_ESCAPED + html.escape(text, quote=False))


def _bytes(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))


def add_context(event: str, text: str) -> Output:
    """Gemini escapes angle brackets in context, but not ampersands.

    So those are escaped here. Otherwise the text could not be read back as it was written, and a
    sender's `&lt;brigade&gt;` would look just like Brigade's own tag.
    """
    context = f"{_ESCAPED}\n{text.replace('&', '&amp;')}"
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}


def go_on_with(text: str) -> Output:
    """At a stop, this gives the text as a user's message. Gemini expands nothing in it."""
    return {"decision": "block", "reason": text}


def showing(mails: Sequence[Mail], output: Mapping[str, Any]) -> Mapping[str, Any]:
    """Gemini hides context from its user, so this adds the start of each message that wakes.

    The pump tells them of the others.
    """
    waking = [mail for mail in mails if mail.wake and not mail.channel and not mail.pin]
    lines = [output["systemMessage"]] if "systemMessage" in output else []
    for mail in waking[:_MAILS_SHOWN]:
        start = shorten(one_line(mail.summary or mail.body), _START_CHARS)
        lines.append(f"Brigade: From {one_line(mail.from_member)}: {start}")
    if len(waking) > _MAILS_SHOWN:
        lines.append(f"Brigade: And {len(waking) - _MAILS_SHOWN} more. See `brigade history`.")
    if "reason" in output:
        lines.append(_GOING_ON)
    return {**output, "systemMessage": "\n".join(lines)} if lines else output


def text_for_model(output: Mapping[str, Any]) -> str:
    """The text of either of those answers, as it will be in the model's request."""
    context = output.get("hookSpecificOutput", {}).get("additionalContext", "")
    return str(context.replace("<", "&lt;").replace(">", "&gt;") or output.get("reason", ""))


def refuse_take() -> Output:
    """Gemini skips a hook's question for a tool that is always allowed, so the model must ask."""
    reason = (
        "This task needs your user's agreement. Show it to them. "
        'They agree by typing "take" and its id.'
    )
    return {"decision": "deny", "reason": reason}


def refuse_edit() -> Output:
    reason = "A teammate has claimed this file, and this run has no user to ask. Leave it alone."
    return {"decision": "deny", "reason": reason}


def ask_user(question: str) -> Output:
    return {"decision": "ask", "systemMessage": question}
