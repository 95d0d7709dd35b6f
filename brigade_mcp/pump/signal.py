"""A flag on which one task sleeps."""

import anyio


class Signal:
    def __init__(self) -> None:
        self._event = anyio.Event()

    def set(self) -> None:
        self._event.set()

    async def wait(self, seconds: float | None = None) -> bool:
        """Whether it was set, before or during the wait. It is clear again afterwards."""
        with anyio.move_on_after(seconds):
            await self._event.wait()
        if was_set := self._event.is_set():
            self._event = anyio.Event()
        return was_set
