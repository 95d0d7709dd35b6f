"""A hook channel that also brings the events which no hook reports."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import anyio

from brigade_mcp.host.channel.peer import Cargo, Handler
from brigade_mcp.host.channel.server import HookChannel

_LOOK_SECONDS = 0.3
_RECORD_POLL_SECONDS = 0.01
_MOST_RECORD_SECONDS = 2

CatchUp = Callable[[Mapping[str, Any]], Iterator[Mapping[str, Any]]]
"""Gives the events that come before a hook's. With no hook at hand, it is given an empty one."""

IsEarly = Callable[[Mapping[str, Any]], bool]
"""Says whether a hook depends on events that `CatchUp` cannot give yet."""


class OrderedChannel(HookChannel):
    """Handles the events from `catch_up` from time to time, and always ahead of a hook's."""

    def __init__(
        self, *, host_name: str, key: object, catch_up: CatchUp, is_early: IsEarly
    ) -> None:
        super().__init__(host_name=host_name, key=key)
        self._catch_up = catch_up
        self._is_early = is_early

        self.is_closing = False
        """Once this is set, a hook gets no answer. It ends when the server does."""

    async def serve(self, handle: Handler) -> None:
        one_at_a_time = anyio.Lock()

        async def handle_earlier(hook: Mapping[str, Any]) -> None:
            for event in self._catch_up(hook):
                await handle(event)

        async def handle_in_order(
            event: Mapping[str, Any],
        ) -> tuple[Mapping[str, Any], Cargo | None]:
            with anyio.move_on_after(_MOST_RECORD_SECONDS):
                while self._is_early(event):
                    await anyio.sleep(_RECORD_POLL_SECONDS)
            async with one_at_a_time:
                await handle_earlier(event)
                reply = await handle(event)
            if self.is_closing:
                # Copilot kills the server after its last hook, so the goodbye has to come first.
                await anyio.sleep_forever()
            return reply

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(super().serve, handle_in_order)
            while True:
                await anyio.sleep(_LOOK_SECONDS)
                async with one_at_a_time:
                    await handle_earlier({})
