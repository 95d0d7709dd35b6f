"""How Claude Code runs a subagent: what its hooks take and give, and how it wraps an answer."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from brigade_mcp.host.claude_code import hooks
from brigade_mcp.host.claude_code.transcript import turns_from_last

_HAND_BACK = re.compile(
    r"\A(?: *\[harness: [^\n]*\n\s*)*\[Subagent hand-back\] [^\n]*The report follows:\n"
)
_USAGE = r"<usage>(?:\s*(?:\w+: \d+|<\w+>\d+</\w+>))+\s*</usage>"

# A bare `agentId:` or `result:` line may be part of the answer, as it is in YAML. So only Claude
# Code's own three forms of the line are matched.
_AGENT_ID = (
    r"agentId: (?:a[0-9a-f]{16}\b[^\n]*"
    r"|\S+ \([^\n]*(?:SendMessage|resum|internal ID)[^\n]*\)"
    rf"|\S+(?=\n{_USAGE}))"
)
_TRAILER = re.compile(rf"(?:\A|\n){_AGENT_ID}(?:\n(?:{_USAGE}|result: [^\n]*))*\s*\Z")
_NOTICE = re.compile(
    r"<task-notification>\n<task-id>(?P<agent>[^<]*)</task-id>\n(?P<rest>.*?)</task-notification>",
    re.DOTALL,
)
_ENVELOPE = re.compile(rf"<result>([^<]*)</result>\n{_USAGE}")


class AgentEvent(NamedTuple):
    """A hook's input, under the names that the files in hooks/ give it. Every value is text."""

    event: str = ""
    agent_type: str = ""
    agent_id: str = ""
    tool_use_id: str = ""
    tool_response: str = ""
    prompt: str = ""
    message: str = ""
    transcript: str = ""
    model: str = ""
    error: str = ""
    interrupt: str = ""

    @property
    def is_interrupt(self) -> bool:
        return self.interrupt == "true"


class Notice(NamedTuple):
    """What Claude Code tells the calling model when a background agent has ended."""

    agent_id: str
    failure: str | None


class Launch(NamedTuple):
    """The Agent tool's response, as PostToolUse gives it."""

    agent_id: str
    in_background: bool
    transcript: str
    response: dict[str, Any]


def agent_call(kind: str, description: str, prompt: str) -> dict[str, Any]:
    return {"subagent_type": kind, "description": description, "prompt": prompt}


def replace_call(call: dict[str, Any]) -> hooks.Output:
    """Answer PreToolUse: run this call instead, unseen by the calling model.

    It asks for the foreground, but the terminal runs every agent in the background.
    """
    updated = call | {"run_in_background": False}
    return {"hookSpecificOutput": {"hookEventName": hooks.PRE_TOOL, "updatedInput": updated}}


def replace_result(response: dict[str, Any], text: str) -> hooks.Output:
    """Answer PostToolUse: show the calling model `text` in place of a foreground agent's answer."""
    output = response | {"prompt": "", "content": [{"type": "text", "text": text}]}
    return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}}


def withhold_notice(reason: str) -> hooks.Output:
    """Answer UserPromptSubmit: keep a notice, and the answer in it, from the calling model."""
    return hooks.drop_prompt(reason)


def read_launch(tool_response: str) -> Launch | None:
    try:
        response = json.loads(tool_response)
        return Launch(
            agent_id=response["agentId"],
            in_background=response["status"] != "completed",
            transcript=response.get("outputFile", ""),
            response=response,
        )
    except (ValueError, LookupError, TypeError):
        return None


def read_notices(prompt: str) -> list[Notice]:
    """The notices that make up a prompt. There are none if it holds anything else."""
    if not prompt.startswith("<task-notification>") or _NOTICE.sub("", prompt).strip():
        return []
    notices = []
    for match in _NOTICE.finditer(prompt):
        fields = dict(re.findall(r"<(status|summary)>([^<]*)</", match["rest"]))
        failure = None
        if fields.get("status") != "completed":
            failure = _unescape(fields.get("summary", "It stopped."))
        notices.append(Notice(agent_id=match["agent"], failure=failure))
    return notices


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def strip_metadata(text: str) -> str:
    """An agent's answer, from a copy that may include what Claude Code put around it."""
    bare = text.strip()
    is_whole_notice = _NOTICE.fullmatch(bare) is not None
    envelope = _ENVELOPE.search(bare) if is_whole_notice else _ENVELOPE.fullmatch(bare)
    if envelope:
        return _unescape(envelope[1])

    text = _TRAILER.sub("", text)
    text, hand_back_count = _HAND_BACK.subn("", text)
    if hand_back_count:
        # A report that is handed back is indented by two spaces.
        return re.sub(r"(?m)^  ", "", text)
    return text


def whole_answer(last_assistant_message: str, transcript: str) -> str:
    """SubagentStop gives only the last block of text, trimmed. The transcript has the rest.

    The transcript can lag, so it is used only if its last block agrees.
    """
    blocks: list[str] = []
    with suppress(LookupError, TypeError):
        for entry in turns_from_last(transcript):
            if entry["type"] != "assistant" or entry.get("isApiErrorMessage"):
                break
            content = entry["message"]["content"]
            earlier = [block["text"] for block in content if block["type"] == "text"]
            blocks = earlier + blocks
        if blocks[-1].strip() == last_assistant_message:
            return "".join(blocks)
    return last_assistant_message


def was_refused(transcript: str) -> bool:
    """After a refusal Claude Code prompts the agent again, and reports that reply as its answer."""
    with suppress(LookupError, AttributeError):
        for entry in turns_from_last(transcript):
            if entry["message"].get("stop_reason") == "refusal":
                return True
    return False


def has_met_an_error(transcript: str) -> bool:
    """Whether a background agent's last entry is an error.

    One whose prompt is too long ends with no hook, and its notice waits for the next tool's result.
    """
    last = next(turns_from_last(transcript), {})
    return bool(last.get("isApiErrorMessage"))
