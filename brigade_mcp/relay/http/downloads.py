"""Files that anyone may fetch with no token, such as the installer."""

import asyncio
from collections.abc import Callable, Mapping

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

Downloads = Mapping[str, Callable[[], bytes]]


class _Download:
    """One file. It is built at the first request and then kept, so strangers cause no more work."""

    def __init__(self, build: Callable[[], bytes]) -> None:
        self._build = build
        self._content: bytes | None = None
        self._building = asyncio.Lock()

    async def serve(self, request: Request) -> Response:
        async with self._building:
            if self._content is None:
                self._content = await asyncio.to_thread(self._build)
        return Response(
            self._content,
            media_type="application/octet-stream",
            headers={"cache-control": "no-store"},
        )


def download_routes(downloads: Downloads) -> list[Route]:
    """A route for each path, which starts with a slash."""
    return [Route(path, _Download(build).serve) for path, build in downloads.items()]
