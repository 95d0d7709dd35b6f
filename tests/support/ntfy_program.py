"""A private copy of ntfy. Run this file to fetch it from conda-forge into .cache."""

import shutil
import subprocess
import tempfile
from pathlib import Path

VERSION = "2.21.0"
FOLDER = Path(__file__).resolve().parents[2] / ".cache" / f"ntfy-{VERSION}"
PROGRAM = FOLDER / "bin" / "ntfy"


def fetch():
    if PROGRAM.exists() or not shutil.which("micromamba"):
        return
    print(f"Fetching ntfy {VERSION} from conda-forge", flush=True)
    FOLDER.parent.mkdir(exist_ok=True)
    shutil.rmtree(FOLDER, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=FOLDER.parent) as downloads:
        command = [
            *("micromamba", "create", "--yes", "--quiet", "--always-copy"),
            *("--root-prefix", downloads, "--prefix", str(FOLDER)),
            *("--override-channels", "--channel", "conda-forge", f"ntfy={VERSION}"),
        ]
        subprocess.run(command, check=True)


if __name__ == "__main__":
    fetch()
