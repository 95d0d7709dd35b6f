"""Reads the hooks that come before a tool's call, and before its permission prompt."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from brigade_mcp.host.claude_code import hooks
from brigade_mcp.host.claude_code.settings import read_object
from brigade_mcp.host.protocol import EventKind, HostEvent
from brigade_mcp.wire.ids import normal_id

SEND_TOOL = "mcp__plugin_brigade_team__TeamSendMessage"
TASK_TOOL = "mcp__plugin_brigade_team__TeamTask"

_REPLY_ARGUMENTS = {"reply_to", "recipient_session_id", "to", "body", "summary", "wake"}
_TEAM_ADDRESS = re.compile(r"\s*(did:brigade:|(ses|cli)_[0-9a-f]{16}\s*$)", re.IGNORECASE)


def read_call(hook: Mapping[str, str]) -> HostEvent:
    """Translate `PreToolUse`."""
    file = hook.get("file_path") or hook.get("notebook_path")
    if file:
        return HostEvent(
            kind=EventKind.EDIT,
            files=(Path(hook.get("cwd", ""), file),),
            subagent_id=hook.get("agent_id") or None,
        )
    if hook.get("tool_name") == TASK_TOOL:
        return HostEvent(
            kind=EventKind.TASK_STEP,
            action=hook.get("action", ""),
            task_id=hook.get("task_id", ""),
        )
    return HostEvent(kind=EventKind.OTHER, own_answer=_redirect_send(hook.get("to", "")))


def read_approval(hook: Mapping[str, str]) -> HostEvent:
    """Translate `PermissionRequest`. Only the main conversation's calls are ever approved."""
    if hook.get("agent_id"):
        return HostEvent(kind=EventKind.OTHER)
    arguments = read_object(hook.get("tool_input", ""))
    if hook.get("tool_name") == TASK_TOOL and hook.get("permission_mode") != "plan":
        return HostEvent(
            kind=EventKind.TASK_APPROVAL,
            action=str(arguments.get("action") or ""),
            task_id=str(arguments.get("task_id") or ""),
        )
    given = {name for name, value in arguments.items() if value}
    if hook.get("tool_name") != SEND_TOOL or not given <= _REPLY_ARGUMENTS:
        return HostEvent(kind=EventKind.OTHER)
    return HostEvent(
        kind=EventKind.SEND_APPROVAL,
        reply_to=str(arguments.get("reply_to") or ""),
        recipients=tuple(str(arguments[name]) for name in given & {"to", "recipient_session_id"}),
    )


def _redirect_send(to: str) -> hooks.Output | None:
    """Claude Code tells the model to answer a post with its own tool, which reaches no teammate."""
    if not _TEAM_ADDRESS.match(to):
        return None
    arguments = json.dumps({"recipient_session_id": normal_id(to), "body": "..."})
    return hooks.deny_tool(
        "SendMessage cannot reach another person's session. "
        f"Call TeamSendMessage({arguments}) instead."
    )
