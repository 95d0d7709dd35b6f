"""The names of Claude Code's hook events, and the answers that it understands."""

from typing import Any

SESSION_START = "SessionStart"
PROMPT = "UserPromptSubmit"
COMMAND = "UserPromptExpansion"
PRE_TOOL = "PreToolUse"
PERMISSION = "PermissionRequest"
TOOL_BATCH = "PostToolBatch"
STOP = "Stop"
STOP_FAILURE = "StopFailure"

Output = dict[str, Any]


def add_context(event: str, text: str) -> Output:
    """The text joins the model's next request. At a stop, the turn goes on for it."""
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def drop_prompt(reason: str) -> Output:
    """The prompt reaches neither the model nor the screen. The user is shown the reason."""
    output = {"hookEventName": PROMPT, "suppressOriginalPrompt": True}
    return {"decision": "block", "reason": reason, "hookSpecificOutput": output}


def deny_tool(reason: str) -> Output:
    output = {
        "hookEventName": PRE_TOOL,
        "permissionDecision": "deny",
        "permissionDecisionReason": reason,
    }
    return {"hookSpecificOutput": output}


def ask_user(question: str, *, context: str) -> Output:
    """The user is asked even if the tool is allowed. With nobody to ask, the call is denied."""
    output = {
        "hookEventName": PRE_TOOL,
        "permissionDecision": "ask",
        "permissionDecisionReason": question,
    }
    if context:
        output["additionalContext"] = context
    return {"hookSpecificOutput": output}


def grant_permission() -> Output:
    """The call goes ahead with no prompt, unless one of the user's rules denies it."""
    output = {"hookEventName": PERMISSION, "decision": {"behavior": "allow"}}
    return {"hookSpecificOutput": output}
