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
    """Serves scripts, styles and icons from memory. No request names a path on the disk.

    Their folder is named by a hash of them all. So a browser can keep them for good, and yet
    never runs a script from before an upgrade.
    """

    ROUTE = "/static/{stamp}/{name:path}"

    def __init__(self) -> None:
        self._files = read_folder("static", _MEDIA_TYPES)
        content = hashlib.sha256()
        for name, data in sorted(self._files.items()):
            content.update(f"{name}\0{len(data)}\0".encode() + data)
        self._stamp = content.hexdigest()[:12]

    @property
    def folder(self) -> str:
        """Where the files are, from a page."""
        return f"static/{self._stamp}"

    async def serve(self, request: Request) -> Response:
        name = request.path_params["name"]
        if name not in self._files:
            raise HTTPException(404)
        # During an upgrade, a page may come from a node of another version.
        is_own = request.path_params["stamp"] == self._stamp
        return Response(
            self._files[name],
            media_type=_MEDIA_TYPES[Path(name).suffix],
            headers={"cache-control": "max-age=31536000, immutable" if is_own else "no-store"},
        )
