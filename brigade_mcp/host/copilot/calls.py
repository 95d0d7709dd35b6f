"""The tool calls that are running, as the transcript shows them.

Copilot tells an MCP server neither who makes a call, nor what becomes of its result.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from brigade_mcp.host.copilot.settings import SERVER
from brigade_mcp.host.copilot.transcript import REWOUND, Entry
from brigade_mcp.host.protocol import Caller

_PREVIEW = "Output too large to read at once"
_QUESTION_TOOLS = ("ask_user", "exit_plan_mode")


@dataclass(kw_only=True)
class _Call:
    tool: str
    arguments: object
    subagent_id: str | None
    if_dropped: list[Callable[[], None]] = field(default_factory=list)


class RunningCalls:
    """The calls, subagents and dialogs that have begun and not yet ended."""

    def __init__(self) -> None:
        self._calls: dict[str, _Call] = {}
        self._subagents: set[str] = set()
        self._dialogs: set[str] = set()

    @property
    def waits_for_user(self) -> bool:
        is_asking = any(call.tool in _QUESTION_TOOLS for call in self._calls.values())
        return is_asking or bool(self._dialogs)

    def note(self, entry: Entry) -> None:
        data = entry.data
        if entry.type == "tool.execution_start":
            self._calls[str(data.get("toolCallId"))] = _Call(
                tool=str(data.get("toolName")),
                arguments=data.get("arguments") or {},
                subagent_id=entry.subagent_id,
            )
        elif entry.type == "tool.execution_complete":
            self._complete(data)
        elif entry.type == "permission.requested" and not data.get("resolvedByHook"):
            self._dialogs.add(str(data.get("requestId")))
        elif entry.type == "permission.completed":
            self._dialogs.discard(str(data.get("requestId")))
        elif entry.type == "subagent.started" and entry.subagent_id:
            self._subagents.add(entry.subagent_id)
        elif entry.type in ("subagent.completed", "subagent.failed"):
            self._subagents.discard(entry.subagent_id or "")
        elif entry.type in ("session.shutdown", "session.resume"):
            self._calls.clear()
            self._subagents.clear()
            self._dialogs.clear()
        elif entry.type in ("abort", REWOUND):
            self._dialogs.clear()
            self._calls = {key: call for key, call in self._calls.items() if call.subagent_id}

    def _complete(self, data: Mapping[str, Any]) -> None:
        call = self._calls.pop(str(data.get("toolCallId")), None)
        if call and (not data.get("success") or result_text(data).startswith(_PREVIEW)):
            for give_back in call.if_dropped:
                give_back()

    def is_running(self, tool: str, arguments: object) -> bool:
        return bool(self._matching(tool, arguments))

    def _matching(self, tool: str, arguments: object) -> list[_Call]:
        calls = self._calls.values()
        return [call for call in calls if call.tool == tool and call.arguments == arguments]

    def caller(self, tool: str, arguments: Mapping[str, Any], *, hooks_fire: bool) -> Caller:
        """Who has made this call. In doubt it is a subagent, which gets no mail."""
        matches = self._matching(f"{SERVER}-{tool}", arguments)
        for call in matches:
            if call.subagent_id:
                return Caller(subagent_id=call.subagent_id, if_dropped=call.if_dropped.append)
        if matches:
            return Caller(ends_with_event=hooks_fire, if_dropped=matches[-1].if_dropped.append)
        return Caller(subagent_id=min(self._subagents, default=None))


def result_text(data: Mapping[str, Any]) -> str:
    """What the model is given of a call that is complete."""
    result = data.get("result")
    return str(result.get("content")) if isinstance(result, dict) else ""
