"""The folder that both sides share: where it is, whether it is safe, and how a file gets there."""

import os
import stat
from pathlib import Path

from brigade_mcp.bridge.errors import UnsafeFolder
from brigade_mcp.bridge.limits import DEFAULT_FOLDER
from brigade_mcp.local.system.locks import HAS_FLOCK
from brigade_mcp.local.system.processes import is_own_file


class Folder:
    """The bridge's folder: the one given, else BRIGADE_BRIDGE_DIR, else the default."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        chosen = path or os.environ.get("BRIGADE_BRIDGE_DIR") or DEFAULT_FOLDER
        self.root = Path(chosen).expanduser().absolute()
        self.requests = self.root / "requests"
        self.responses = self.root / "responses"
        self.claims = self.root / "claims"

    def prepare(self) -> None:
        """Create what is missing and check the rest. Do so before each use: /tmp can be emptied."""
        if not HAS_FLOCK:
            # Its claims are files that are deleted while they are locked, which Windows forbids.
            raise UnsafeFolder("The completion bridge does not run on Windows. It does in WSL.")
        for path in (self.root, self.requests, self.responses, self.claims):
            if not os.path.lexists(path):
                path.mkdir(0o700, parents=True, exist_ok=True)
            fault = _fault(path.lstat())
            if fault:
                raise UnsafeFolder(
                    f"The bridge folder {path} {fault}, or set BRIGADE_BRIDGE_DIR to another."
                )

    def request(self, request_id: str) -> Path:
        return self.requests / f"{request_id}.json"

    def response(self, request_id: str) -> Path:
        return self.responses / f"{request_id}.json"


def _fault(status: os.stat_result) -> str | None:
    """What is wrong with a folder and how to mend it, as the middle of a sentence."""
    if stat.S_ISLNK(status.st_mode):
        return "is a link, which could lead anywhere. Remove it"
    if not stat.S_ISDIR(status.st_mode):
        return "is not a folder. Remove it"
    if not is_own_file(status):
        return f"belongs to another user (uid {status.st_uid}). Have them remove it"
    if status.st_mode & stat.S_IWOTH:
        return (
            "is writable by everyone, so anyone could spend your model quota. Run `chmod 700` on it"
        )
    return None


def publish(path: Path, data: bytes) -> None:
    """Make `path` appear whole or not at all."""
    draft = path.with_suffix(".tmp")
    draft.unlink(missing_ok=True)
    try:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with open(descriptor, "wb") as file:
            file.write(data)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
