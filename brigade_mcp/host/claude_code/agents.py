"""How Claude Code runs a sub-agent: what its hooks take and give, and what it wraps round an answer."""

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
# A bare `agentId:` or `result:` line may be content, YAML for one. Only the host's own forms of them are not.
_AGENT_ID = rf"agentId: (?:a[0-9a-f]{{16}}\b[^\n]*|\S+ \([^\n]*(?:SendMessage|resum|internal ID)[^\n]*\)|\S+(?=\n{_USAGE}))"
_TRAILER = re.compile(rf"(?:\A|\n){_AGENT_ID}(?:\n(?:{_USAGE}|result: [^\n]*))*\s*\Z")
_NOTICE = re.compile(
    r"<task-notification>\n<task-id>(?P<agent>[^<]*)</task-id>\n(?P<rest>.*?)</task-notification>",
    re.DOTALL,
)
_ENVELOPE = re.compile(rf"<result>([^<]*)</result>\n{_USAGE}")


class AgentEvent(NamedTuple):
    """A hook's input, under the names that the files in hooks/ give it. The host sends every value as text."""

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
    """What the host tells the calling model when a background agent has ended."""

    agent_id: str
    failure: str | None


def agent_call(kind: str, description: str, prompt: str) -> dict[str, Any]:
    return {"subagent_type": kind, "description": description, "prompt": prompt}


def replace_call(call: dict[str, Any]) -> dict[str, Any]:
    """PreToolUse: run this call instead, unseen by the calling model. The terminal backgrounds it regardless."""
    return {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "updatedInput": call | {"run_in_background": False},
        }
    }


def replace_result(response: dict[str, Any], text: str) -> dict[str, Any]:
    """PostToolUse: show the calling model `text` in place of a foreground agent's answer."""
    output = response | {"prompt": "", "content": [{"type": "text", "text": text}]}
    return {"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}}


def withhold_notice(reason: str) -> dict[str, Any]:
    """UserPromptSubmit: keep a notice, and the answer in it, from the calling model. The user sees `reason`."""
    output = {"hookEventName": hooks.PROMPT, "suppressOriginalPrompt": True}
    return hooks.drop_prompt(reason) | {"hookSpecificOutput": output}


class Launch(NamedTuple):
    """The Agent tool's response, as PostToolUse gives it."""

    agent_id: str
    in_background: bool
    transcript: str
    response: dict[str, Any]


def read_launch(tool_response: str) -> Launch | None:
    with suppress(ValueError, LookupError, TypeError):
        response = json.loads(tool_response)
        return Launch(
            response["agentId"],
            response["status"] != "completed",
            response.get("outputFile", ""),
            response,
        )
    return None


def read_notices(prompt: str) -> list[Notice]:
    """The notices that make up a prompt; none if it holds anything else."""
    if not prompt.startswith("<task-notification>") or _NOTICE.sub("", prompt).strip():
        return []
    notices = []
    for match in _NOTICE.finditer(prompt):
        fields = dict(re.findall(r"<(status|summary)>([^<]*)</", match["rest"]))
        failed = fields.get("status") != "completed"
        notices.append(
            Notice(
                match["agent"], _unescape(fields.get("summary", "It stopped.")) if failed else None
            )
        )
    return notices


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def strip_metadata(text: str) -> str:
    """An agent's answer, from a copy that may include what the host put round it."""
    bare = text.strip()
    whole_notice = _NOTICE.fullmatch(bare)
    if envelope := _ENVELOPE.search(bare) if whole_notice else _ENVELOPE.fullmatch(bare):
        return _unescape(envelope[1])
    text, framed = _HAND_BACK.subn("", _TRAILER.sub("", text))
    return re.sub(r"(?m)^  ", "", text) if framed else text


def whole_answer(last_assistant_message: str, transcript: str) -> str:
    """SubagentStop gives only the last text block, trimmed. The transcript has the rest, and is used if it agrees."""
    blocks: list[str] = []
    with suppress(LookupError, TypeError):
        for entry in turns_from_last(transcript):
            if entry["type"] != "assistant" or entry.get("isApiErrorMessage"):
                break
            blocks[:0] = [
                block["text"] for block in entry["message"]["content"] if block["type"] == "text"
            ]
        if blocks[-1].strip() == last_assistant_message:
            return "".join(blocks)
    return last_assistant_message


def was_refused(transcript: str) -> bool:
    """After a refusal the host prompts the agent again, and reports what it says about that as its answer."""
    with suppress(LookupError, AttributeError):
        return any(
            entry["message"].get("stop_reason") == "refusal"
            for entry in turns_from_last(transcript)
        )
    return False


def has_met_an_error(transcript: str) -> bool:
    """A background agent whose prompt is too long ends with no hook, and its notice waits for the next tool result."""
    return bool(next(turns_from_last(transcript), {}).get("isApiErrorMessage"))
