"""The web app's own files. They are read at the start, so a `git pull` cannot mix two versions."""

import hashlib
from collections.abc import Collection
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def read_folder(name: str, suffixes: Collection[str]) -> dict[str, bytes]:
    """The files in a folder of this package, by their paths in it."""
    folder = Path(__file__).with_name(name)
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.suffix in suffixes and not path.name.startswith(".")
    }


class StaticFiles:
    """Serves scripts, styles and icons from memory. No request names a path on the disk."""

    def __init__(self) -> None:
        self._files = read_folder("static", _MEDIA_TYPES)
        self._tags = {
            name: f'"{hashlib.sha256(content).hexdigest()[:16]}"'
            for name, content in self._files.items()
        }

    async def serve(self, request: Request) -> Response:
        name = request.path_params["name"]
        if name not in self._files:
            raise HTTPException(404)
        # The browser asks each time, so that it never runs a script from before an upgrade.
        headers = {"etag": self._tags[name], "cache-control": "no-cache"}
        if self._tags[name] in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return Response(
            self._files[name], media_type=_MEDIA_TYPES[Path(name).suffix], headers=headers
        )
