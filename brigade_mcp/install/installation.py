"""The folder that Brigade is installed in.

    program/
      releases/0.2.0-3fa9c1d2e4b7/    one release, never changed once it is there
      current                         a link to the release in use
      *.json                          what setup changed elsewhere, so that it can be undone

The command, the plugin and the status line all go through `current`. A process resolves the link
when it starts, so moving the link upgrades new sessions and leaves open ones as they are. On
Windows, `current` is a copy that has the same effect.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from brigade_mcp.host.connector import Program
from brigade_mcp.install import environment
from brigade_mcp.install.release import LAUNCHER, Release, version_in
from brigade_mcp.local.files import home, private_folder
from brigade_mcp.local.system import busy_files, current_release
from brigade_mcp.local.system.locks import FileLock, LockBusy
from brigade_mcp.local.system.process_tree import folders_in_use
from brigade_mcp.wire.errors import Conflict, Unavailable


def launcher_command(release_folder: Path, *arguments: str) -> list[str]:
    """The command that runs Brigade from the release in a folder."""
    python = current_release.lasting_python()
    return [str(python), "-I", "-S", str(release_folder / LAUNCHER), *arguments]


class Installation:
    """This user's installed Brigade, whether or not it exists yet."""

    def __init__(self) -> None:
        self.folder = home() / "program"
        self.current = self.folder / "current"
        self._releases = self.folder / "releases"

    @property
    def version(self) -> str | None:
        return version_in(current_release.release_behind(self.current))

    @property
    def program(self) -> Program:
        script = self.current / "brigade_mcp" / "local" / "status_line.py"
        return Program(
            root=self.current,
            version=self.version,
            status_line=(str(current_release.lasting_python()), "-I", "-S", str(script)),
            records=self.folder,
        )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep out a second setup, upgrade or uninstall, which may be waiting at a question."""
        try:
            lock = FileLock(private_folder(home()) / "program.lock", timeout=0)
        except LockBusy:
            raise Conflict(
                "Another `brigade setup`, `upgrade` or `uninstall` is running. Let it finish."
            ) from None
        with lock:
            yield

    def stage(self, release: Release) -> Path:
        """Unpack a release beside the one in use, and see that it starts. Returns its folder."""
        target = private_folder(self._releases) / release.folder_name
        if not all((target / name).exists() for name in release.files):
            draft = Path(tempfile.mkdtemp(dir=self._releases, prefix="unfinished-"))
            release.write_into(draft)
            shutil.rmtree(target, ignore_errors=True)
            busy_files.replace(draft, target)
        # This builds the release's environment if it needs a new one, and shows the progress.
        trial = subprocess.run(
            launcher_command(target, "--version"),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )
        if trial.returncode:
            raise Unavailable(f"Brigade {release.version} does not start here, so it is not used.")
        return target

    def activate(self, release_folder: Path) -> None:
        """Make a staged release the one in use, and delete those that nothing needs."""
        previous = current_release.release_behind(self.current)
        current_release.switch(self.current, release_folder)
        if previous == release_folder.resolve():
            return
        # The previous one stays, as a session may be starting from it at this moment.
        self._delete_releases(keep={previous, release_folder.resolve()})

    def remove(self) -> list[Path]:
        """Delete the installation. Returns the folders that stay as a process runs from them."""
        current_release.remove(self.current)
        left = self._delete_releases(keep=set())
        if self.current.exists():
            left.append(self.current)
        with suppress(OSError):
            self._releases.rmdir()
        with suppress(OSError):
            self.folder.rmdir()
        return left

    def _delete_releases(self, *, keep: set[Path]) -> list[Path]:
        """Delete releases with their environments, except those kept or in use. Returns those."""
        environments = {
            release.resolve(): Path(environment.default_folder(str(release)))
            for release in self._releases.glob("*")
        }
        needed = keep | folders_in_use([*environments, *environments.values()])
        needed |= {environments[release] for release in environments if release in needed}
        for release, its_environment in environments.items():
            if release not in needed:
                shutil.rmtree(release, ignore_errors=True)
            if its_environment not in needed and (its_environment / environment.OWNED).exists():
                # Without its stamp, a folder that is only half deleted gets built again.
                (its_environment / environment.STAMP).unlink(missing_ok=True)
                shutil.rmtree(its_environment, ignore_errors=True)
        return sorted(needed)
