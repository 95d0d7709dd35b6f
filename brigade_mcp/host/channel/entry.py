"""The file by which clients find a server."""

import json
import secrets
import time
from contextlib import suppress

from brigade_mcp.local.files import home, write_private
from brigade_mcp.local.hook_command import FOLDER_NAME, VERSION, entry_prefix

RENEWAL_SECONDS = 60
_STALE_SECONDS = 24 * 60 * 60


class Entry:
    """One server's port and secrets. The port is in the name, so no two servers share a file."""

    def __init__(self, *, host_name: str, key: object, port: int) -> None:
        self.client_secret = secrets.token_hex(16)
        self.server_secret = secrets.token_hex(16)
        self._port = port
        self._path = home() / FOLDER_NAME / f"{entry_prefix(host_name, key)}{port}.json"

    def renew(self) -> None:
        """Mark the file as still in use, or write it again if it has been deleted."""
        if self._path.exists():
            self._path.touch()
            return
        self.write()

    def write(self) -> None:
        content = {
            "version": VERSION,
            "port": self._port,
            "client_secret": self.client_secret,
            "server_secret": self.server_secret,
        }
        write_private(self._path, json.dumps(content))

    def withdraw(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def sweep_others(self) -> None:
        """Delete the entries of servers that were killed, which nobody has renewed for long."""
        for path in self._path.parent.iterdir():
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - _STALE_SECONDS:
                    path.unlink()
