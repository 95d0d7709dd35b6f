"""axe-core, which checks a page's accessibility. Run this file to fetch it from npm into .cache."""

import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

VERSION = "4.14.1"
SCRIPT = Path(__file__).resolve().parents[2] / ".cache" / f"axe-core-{VERSION}.js"


def fetch():
    if SCRIPT.exists() or not shutil.which("npm"):
        return
    print(f"Fetching axe-core {VERSION} from npm", flush=True)
    SCRIPT.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=SCRIPT.parent) as folder:
        command = [
            *("npm", "install", "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"),
            *("--cache", f"{folder}/npm", "--prefix", folder, f"axe-core@{VERSION}"),
        ]
        subprocess.call(command)
        with suppress(FileNotFoundError):
            Path(folder, "node_modules/axe-core/axe.min.js").replace(SCRIPT)


if __name__ == "__main__":
    fetch()
