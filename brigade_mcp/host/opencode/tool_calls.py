"""The tool calls that the plugin announces.

An MCP call from OpenCode does not say who made it. The plugin does, just before, so the two are
matched by the tool's name and arguments.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from brigade_mcp.host.protocol import Caller, EventKind, HostEvent

_PATCHED_FILE = re.compile(r"^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)$", re.MULTILINE)
_REMEMBERED_CALLS = 256


@dataclass(kw_only=True)
class AnnouncedCall:
    """A call of one of Brigade's tools."""

    tool: str
    arguments: object

    session: str
    """OpenCode's id of the conversation or the subagent that makes it."""

    has_arrived: bool = False
    on_failure: list[Callable[[], None]] = field(default_factory=list)


class AnnouncedCalls:
    """The calls of Brigade's tools that OpenCode has begun and not finished, by their ids."""

    def __init__(self) -> None:
        self._calls: dict[str, AnnouncedCall] = {}

    def begin(self, call_id: str, call: AnnouncedCall) -> None:
        self._calls[call_id] = call
        if len(self._calls) > _REMEMBERED_CALLS:
            del self._calls[next(iter(self._calls))]

    def finish(self, call_id: str) -> None:
        self._calls.pop(call_id, None)

    def fail(self, call_id: str) -> None:
        """OpenCode has not used the call's result, so any mail in it must come again."""
        call = self._calls.pop(call_id, None)
        for give_back in call.on_failure if call else []:
            give_back()

    def caller(self, tool: str, arguments: Mapping[str, Any], *, served: str | None) -> Caller:
        """Who made this MCP call. Only the `served` conversation may read the session's mail."""
        alike = [
            call
            for call in self._calls.values()
            if call.tool == tool and call.arguments == arguments
        ]
        call = next((each for each in alike if not each.has_arrived), None)
        if call is None:
            return Caller()
        call.has_arrived = True
        # Equal calls can overtake each other. If another's is among them, none counts as served.
        others = [each.session for each in (call, *alike) if each.session != served]
        if others:
            for each in alike:
                each.session = others[0] if each.session == served else each.session
        return Caller(
            subagent_id=call.session if others else None,
            ends_with_event=True,
            if_dropped=call.on_failure.append,
        )


def read_call(event: Mapping[str, Any], *, folder: Path, subagent_id: str | None) -> HostEvent:
    """What a call means to Brigade, before it runs."""
    arguments = event.get("arguments")
    if event.get("tool") == "TeamTask" and isinstance(arguments, dict):
        return HostEvent(
            kind=EventKind.TASK_STEP,
            action=str(arguments.get("action") or ""),
            task_id=str(arguments.get("task_id") or ""),
        )
    names = [name.strip() for name in _PATCHED_FILE.findall(str(event.get("patch") or ""))]
    if event.get("file"):
        names.append(str(event["file"]))
    if not names:
        return HostEvent(kind=EventKind.OTHER)
    files = tuple(folder / name for name in names)
    return HostEvent(kind=EventKind.EDIT, files=files, subagent_id=subagent_id)
