"""The unlisted tool that a host's hooks call.

The bridge shares these calls, because a second hook on each prompt would double the cost.
"""

from collections.abc import Mapping
from typing import Any

from brigade_mcp.pump.events import EventHandler
from brigade_mcp.pump.supervisor import Supervisor
from brigade_mcp.server.bridge_tools import Bridge
from brigade_mcp.server.tool import Call, HookArguments, Tool


def hook_tool(
    supervisor: Supervisor, bridge: Bridge, events: EventHandler | None = None
) -> Tool[Any]:
    events = events or EventHandler(supervisor)

    async def handle(hook: HookArguments, call: Call) -> Mapping[str, Any]:
        # The bridge answers only to drop a notice of its own, or to keep a turn going.
        bridges_answer = await bridge.on_hook(hook, call)
        if bridges_answer:
            return bridges_answer
        answer, handover = await events.handle(hook.model_dump())
        if handover:
            call.on_reply(sent=handover.sent, lost=handover.lost)
        return answer

    return Tool(name="TeamHook", arguments=HookArguments, run=handle)
