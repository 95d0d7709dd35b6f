"""Builds the private environment. It runs on Python 3.11 or newer, with no dependency at hand."""

import os
import shutil
import subprocess
import sys
import tomllib
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from brigade_mcp.install import environment
from brigade_mcp.install.environment import OWNED, STAMP
from brigade_mcp.local.system.launching import ENVIRONMENT_FOLDERS
from brigade_mcp.local.system.locks import HAS_FLOCK, LockBusy, lock_descriptor

# A relay sends this along with its release, for machines whose Python came without pip.
CARRIED_PIP = "pip.whl"

_LOCK = "brigade-lock"
_HAS_ITS_PACKAGES = "import os, sysconfig; assert os.listdir(sysconfig.get_path('purelib'))"
# These would make pip count the user's packages as installed, or install somewhere else.
_MISLEADING = ("PYTHONPATH", "PYTHONHOME", "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT")


def _take_locks(folder: Path) -> list[int]:
    """Wait until no other build runs here, and return the descriptors that hold the locks."""
    # NFS grants an exclusive lock only on a file that is open for writing.
    lock = os.open(folder / _LOCK, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        lock_descriptor(lock, timeout=1)
    except LockBusy:
        print("Waiting for another build", flush=True)
        lock_descriptor(lock)
    if not HAS_FLOCK:
        return [lock]
    # Brigade 0.1 locks the folder itself, which not every file system allows.
    first_release_lock = os.open(folder, os.O_RDONLY)
    with suppress(OSError):
        lock_descriptor(first_release_lock)
    return [lock, first_release_lock]


def _claim(folder: Path) -> None:
    """Mark a new folder as Brigade's, and refuse one that is no Python environment."""
    folder.mkdir(parents=True, exist_ok=True)
    names = os.listdir(folder)
    if not names:
        (folder / OWNED).touch()
    elif OWNED not in names and "pyvenv.cfg" not in names:
        sys.exit("That folder holds other files. Point BRIGADE_VENV at an empty or a new folder.")


def _has_recent_pip() -> bool:
    """Whether this Python has a pip that can install into another environment."""
    try:
        return int(metadata.version("pip").partition(".")[0]) >= 23
    except (metadata.PackageNotFoundError, ValueError):
        return False


def _python_in_its_own_folder() -> str:
    """This Python, not by way of a link such as `python3`.

    Such a link can move to another version. And an environment that was made through a link looks
    for the standard library beside the link.
    """
    versioned = Path(sys.base_prefix, "bin", f"python3.{sys.version_info.minor}")
    is_this_one = versioned.exists() and versioned.samefile(sys.executable)
    return str(versioned) if is_this_one else os.path.realpath(sys.executable)


class _Builder:
    """One build, during which the folder is locked."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root = root
        self._folder = folder
        self._python = environment.python_in(str(folder))
        self._locks = _take_locks(folder)
        self._variables = {
            name: value for name, value in os.environ.items() if name not in _MISLEADING
        }
        self._variables["PIP_USER"] = "0"
        self._variables["PYTHONUNBUFFERED"] = "1"

    def _succeeds(self, *command: str, quiet: bool = False) -> bool:
        # An installer that outlives this process keeps the locks, so no later build overlaps it.
        try:
            finished = subprocess.run(
                command,
                pass_fds=self._locks if HAS_FLOCK else (),
                cwd=self._folder,
                env=self._variables,
                capture_output=quiet,
            )
        except OSError:
            return False
        return finished.returncode == 0

    def _run(self, *command: str) -> None:
        if not self._succeeds(*command):
            sys.exit(1)

    def _installer(self) -> list[str]:
        """The quickest install command that this machine has."""
        uv = shutil.which("uv")
        if uv:
            return [uv, "pip", "install", "--compile-bytecode", "--python", self._python]
        # A coding agent does not wait long for a server, so modules are compiled on first use.
        install = ["install", "--no-compile", "--progress-bar", "off"]
        if _has_recent_pip():
            return [sys.executable, "-m", "pip", "--python", self._python, *install]
        if self._succeeds(self._python, "-m", "ensurepip", quiet=True):
            return [self._python, "-m", "pip", *install]
        carried = self._root / CARRIED_PIP
        if carried.exists():
            return [self._python, str(carried / "pip"), *install]
        sys.exit("This Python has no pip. Install python3-venv, python3-pip or uv, and try again.")

    def _start_afresh(self) -> None:
        for name in ENVIRONMENT_FOLDERS:
            shutil.rmtree(self._folder / name, ignore_errors=True)
        self._run(_python_in_its_own_folder(), "-m", "venv", "--without-pip", str(self._folder))

    def build(self, wanted: set[str]) -> None:
        project = tomllib.loads((self._root / "pyproject.toml").read_text("utf-8"))["project"]
        offered = project["optional-dependencies"]
        if wanted - set(offered):
            sys.exit(f"BRIGADE_EXTRAS may name only: {', '.join(offered)}.")

        stamp = self._folder / STAMP
        stamped = set(environment.read_text(str(stamp)).split())
        extras = wanted | (stamped & set(offered))
        checksum = environment.checksum(str(self._root))
        # A new minor version of Python looks for its packages in another folder, and finds none.
        is_intact = bool(stamped) and self._succeeds(
            self._python, "-I", "-c", _HAS_ITS_PACKAGES, quiet=True
        )
        if not (is_intact and {checksum, *extras} <= stamped):
            print("Preparing the environment", flush=True)
            stamp.unlink(missing_ok=True)
            if not is_intact and (self._folder / OWNED).exists():
                self._start_afresh()
            requirements = list(project["dependencies"])
            for extra in extras:
                requirements += offered[extra]
            # The copy has a path with no space in it, at which uv would split the option.
            shutil.copyfile(self._root / "constraints.txt", self._folder / "constraints.txt")
            self._run(*self._installer(), "-c", "constraints.txt", *requirements)

        mark = environment.interpreter_mark(str(self._folder))
        stamp.write_text(" ".join([checksum, mark, *sorted(extras)]))


def build(*, root: str, folder: str, extras: set[str]) -> None:
    """Make the environment in `folder` fit the copy of Brigade in `root`, or exit saying why."""
    try:
        _claim(Path(folder))
        builder = _Builder(Path(root), Path(folder))
        if not environment.is_ready(root, folder, extras):
            builder.build(extras)
    except OSError as error:
        sys.exit(str(error))
