"""Puts the MCP server together, and ends it when its client goes."""

from collections.abc import AsyncIterator
from typing import Any

import anyio

from brigade_mcp.host.channel.host import ChannelHost
from brigade_mcp.host.protocol import Host
from brigade_mcp.host.registry import open_host
from brigade_mcp.local.system.event_loop import new_event_loop
from brigade_mcp.local.system.signals import stop_requests
from brigade_mcp.pump.events import EventHandler
from brigade_mcp.pump.supervisor import Supervisor
from brigade_mcp.server.bridge_tools import Bridge
from brigade_mcp.server.claims import claim_tool
from brigade_mcp.server.files import file_tools
from brigade_mcp.server.head_start import HeadStart
from brigade_mcp.server.hook_tool import hook_tool
from brigade_mcp.server.protocol import serve
from brigade_mcp.server.tasks import task_tool
from brigade_mcp.server.team_tools import team_tools
from brigade_mcp.server.tool import Tool


def models_tools(supervisor: Supervisor, bridge: Bridge) -> list[Tool[Any]]:
    """Every tool but the one for the host's hooks."""
    return [
        *team_tools(supervisor),
        *file_tools(supervisor),
        task_tool(supervisor),
        claim_tool(supervisor),
        *bridge.tools(),
    ]


async def _serve(host: Host, signals: AsyncIterator[object], head_start: HeadStart | None) -> None:
    async with anyio.create_task_group() as tasks:
        supervisor = Supervisor(host, tasks)
        bridge = Bridge()
        events = EventHandler(supervisor)

        async def stop_with_host() -> None:
            await supervisor.run()
            tasks.cancel_scope.cancel()

        async def stop_on_signal() -> None:
            async for _ in signals:
                tasks.cancel_scope.cancel()

        tasks.start_soon(stop_on_signal)
        tasks.start_soon(stop_with_host)
        if isinstance(host, ChannelHost):
            tasks.start_soon(host.channel.serve, events.handle)
        tools = [*models_tools(supervisor, bridge), hook_tool(supervisor, bridge, events)]
        await serve(tools, instructions=host.wording.instructions, host=host, head_start=head_start)
        tasks.cancel_scope.cancel()


async def _main(host: Host, head_start: HeadStart | None) -> None:
    # Signals are caught to the very end, so that a second one cannot cut the goodbye short.
    with stop_requests() as signals:
        await _serve(host, signals, head_start)


def run(host: Host | None = None, *, head_start: HeadStart | None = None) -> None:
    """Serve MCP on standard input and output. By default the registry picks the host."""
    if head_start:
        head_start.end()
    options = {"loop_factory": new_event_loop}
    anyio.run(_main, host or open_host(), head_start, backend_options=options)
