"""What a relay serves so that a teammate can install the version that it runs."""

import base64
import sysconfig
from collections.abc import Callable, Mapping
from pathlib import Path

from brigade_mcp.install.release import Release

INSTALLER_PATH = "/install.py"
RELEASE_PATH = "/release.zip"


def _with_pip(release: Release) -> Release:
    """Add the pip that came with this Python, as Debian and Ubuntu leave it out of theirs."""
    from brigade_mcp.install.builder import CARRIED_PIP

    folders = [Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")]
    system_wheels = sysconfig.get_config_var("WHEEL_PKG_DIR")
    if system_wheels:
        folders.append(Path(system_wheels))
    for folder in folders:
        for wheel in sorted(folder.glob("pip-*.whl")):
            return Release({**release.files, CARRIED_PIP: wheel.read_bytes()})
    return release


def installer_script(release: Release) -> bytes:
    """One Python script that holds the release, and runs its `brigade setup`."""
    template = release.files["brigade_mcp/install/bootstrap.py"]
    archive = base64.encodebytes(release.to_zip())
    return template.replace(b'ARCHIVE = ""', b'ARCHIVE = """\n' + archive + b'"""', 1)


def downloads() -> Mapping[str, Callable[[], bytes]]:
    """A function that builds each download, by its path.

    The files are read now. A later `git pull` under a running relay must not change what it serves.
    """
    release = Release.running()
    return {
        INSTALLER_PATH: lambda: installer_script(_with_pip(release)),
        RELEASE_PATH: lambda: _with_pip(release).to_zip(),
    }
