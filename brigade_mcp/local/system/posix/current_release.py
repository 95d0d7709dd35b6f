"""`current` as a link to a release's folder."""

import os
import sys
from pathlib import Path

COMMAND = "bin/brigade"


def lasting_python() -> Path:
    """The Python behind this environment, by the name that is likeliest to outlive an update."""
    real = Path(sys.executable).resolve()
    for folder in (Path(sys.base_prefix) / "bin", real.parent):
        general = folder / "python3"
        if general.exists() and general.samefile(real):
            return general
    return real


def release_behind(current: Path) -> Path:
    """The folder of the release in use. Where there is none, it does not exist."""
    return current.resolve()


def switch(current: Path, release: Path) -> None:
    if current.resolve() == release.resolve():
        return
    draft = current.with_name("next")
    draft.unlink(missing_ok=True)
    draft.symlink_to(release.relative_to(current.parent))
    os.replace(draft, current)


def remove(current: Path) -> None:
    current.unlink(missing_ok=True)
