"""Puts the MCP server together, and ends it when its client goes."""

from collections.abc import AsyncIterator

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
from brigade_mcp.server.hook_tool import hook_tool
from brigade_mcp.server.protocol import serve
from brigade_mcp.server.tasks import task_tool
from brigade_mcp.server.team_tools import team_tools


async def _serve(host: Host, signals: AsyncIterator[object]) -> None:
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
        tools = [
            *team_tools(supervisor),
            *file_tools(supervisor),
            task_tool(supervisor),
            claim_tool(supervisor),
            *bridge.tools(),
            hook_tool(supervisor, bridge, events),
        ]
        await serve(tools, instructions=host.wording.instructions, host=host)
        tasks.cancel_scope.cancel()


async def _main(host: Host) -> None:
    # Signals are caught to the very end, so that a second one cannot cut the goodbye short.
    with stop_requests() as signals:
        await _serve(host, signals)


def run(host: Host | None = None) -> None:
    """Serve MCP on standard input and output. By default the registry picks the host."""
    anyio.run(_main, host or open_host(), backend_options={"loop_factory": new_event_loop})
