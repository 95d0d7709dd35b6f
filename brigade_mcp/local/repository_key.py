"""The key by which all clones of a repository know each other.

It is a hash of the address of the repository's main remote. The first commit would not do: a
shallow clone lacks it, and projects that began from one template share it.
"""

import hashlib
import platform
import re
import subprocess
from pathlib import Path
from urllib.parse import unquote

from brigade_mcp.local.git import Git, GitFailed, GitMissing, main_remote
from brigade_mcp.local.repository import origin_url, without_credentials

_SECONDS = 10
_CLONES_FOLLOWED = 5
_URL = re.compile(r"(?P<scheme>[\w+.-]+)://(?P<host>\[.*?\]|[^/:]*)[^/]*(?P<path>.*)")
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>\[.*?\]|[^/:]+):(?P<path>.*)")

# Some services give one repository a different address for each protocol.
_SAME_ADDRESSES = (
    (r"^(?:www|ssh|altssh)\.", ""),
    (r"^(?:dev\.azure\.com|vs-ssh\.visualstudio\.com)/v3/", "dev.azure.com/"),
    (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    (r"^(dev\.azure\.com/[^/]+)/_git/([^/]+)$", r"\1/\2/\2"),
    (r"/_git/", "/"),
    # Bitbucket Data Center puts this before a project's name, but only over HTTP.
    (r"^([^/]+)/scm/(?=[^/]+/)", r"\1/"),
)


def repository_key(root: Path) -> str:
    """The key of the repository that has a worktree at `root`.

    This runs git, so call it in a thread and keep the result. Raises `GitFailed`.
    """
    try:
        identity = _identity(root, _CLONES_FOLLOWED)
    except GitMissing:
        address = remote_address(origin_url(root) or "")
        if address is None:
            raise
        identity = address
    return _hash(identity)


def worktree_key(root: Path) -> str:
    """What tells this worktree from all others. Sessions in one worktree see the same changes."""
    try:
        # Containers that were made alike can agree in all but this.
        inode = (root / ".git").stat().st_ino
    except OSError:
        inode = 0
    return _hash(f"{platform.node()}:{inode}:{root}")


def remote_address(url: str) -> str | None:
    """The `host/path` that all forms of a remote's URL have in common. A folder has none."""
    parts = _URL.fullmatch(without_credentials(url)) or _SCP.fullmatch(url)
    if parts is None:
        return None
    scheme = parts.groupdict().get("scheme", "ssh").lower()
    if scheme == "file":
        return None
    host = _ssh_host(parts["host"]) if "ssh" in scheme else parts["host"]
    path = unquote(re.split("[?#]", parts["path"])[0]).lower()
    names = [name for name in path.split("/") if name not in ("", ".", "~", ".git")]
    address = "/".join([host.lower().rstrip("."), *names]).removesuffix(".git")
    for form, usual in _SAME_ADDRESSES:
        address = re.sub(form, usual, address)
    return address


def _hash(identity: str) -> str:
    return hashlib.sha256(identity.encode(errors="surrogateescape")).hexdigest()[:32]


def _identity(folder: Path, clones_left: int) -> str:
    git = Git(folder, _SECONDS)
    settings = git.settings()
    remote = main_remote(settings)
    if remote is None:
        return _without_remote(git)

    url = settings[f"remote.{remote}.url"]
    address = remote_address(url)
    # `insteadOf` spells out a short form such as `gh:`. It may also send a whole address to one
    # person's mirror, and then the address as it is written is what teammates have.
    if address is None or "." not in address.partition("/")[0]:
        url = git.text("ls-remote", "--get-url", "--", remote)
        address = remote_address(url)
    if address is not None:
        return address

    if url.startswith("file://"):
        url = unquote(url.removeprefix("file://").removeprefix("localhost"))
    main_folder = (folder / git.text("rev-parse", "--git-common-dir")).resolve().parent
    source = (main_folder / Path(url).expanduser()).resolve()
    if source.name == ".git":
        source = source.parent
    if clones_left and (source / ".git").exists():
        try:
            return _identity(source, clones_left - 1)
        except GitFailed:
            pass
    return f"folder:{str(source).removesuffix('.git')}"


def _without_remote(git: Git) -> str:
    only_the_first = ("--first-parent", "--max-parents=0")
    first = git.text("rev-list", *only_the_first, "--ignore-missing", "HEAD", "--")
    if first:
        return f"commit:{first}"
    return f"folder:{(git.folder / git.text('rev-parse', '--git-common-dir')).resolve()}"


def _ssh_host(host: str) -> str:
    """The host behind an alias such as `github-work`. `ssh -G` only prints its settings."""
    settings = Path.home() / ".ssh" / "config"
    try:
        if not settings.is_file():
            return host
        printed = subprocess.run(
            ["ssh", "-G", "-F", str(settings), "-o", "CanonicalizeHostname=no", "--", host],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return host
    found = re.search(r"^hostname (\S+)", printed.stdout.decode(errors="replace"), re.MULTILINE)
    if found is None:
        return host
    # A full name that leads to a tunnel or to a bare address is still the name that others use.
    is_alias = "." not in host or host.lower().startswith(found[1].removeprefix("ssh."))
    is_alias = is_alias or host.lower().endswith(f".{found[1]}")
    return found[1] if is_alias else host
