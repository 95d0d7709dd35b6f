"""Installs a package from npm into a private folder.

scripts/test imports this before anything is installed, so it uses only the standard library.
"""

import os
import shutil
import subprocess
from pathlib import Path

CACHE = Path(__file__).resolve().parents[2] / ".cache"

_TRIES = 3


def install(package, folder):
    """Install `NAME@VERSION` unless that has been done, and return whether it is there.

    No install script is run. npm keeps its user's settings, which may name a mirror.
    """
    done = folder / "complete"
    if done.exists() or not shutil.which("npm"):
        return done.exists()
    print(f"Fetching {package} from npm", flush=True)
    folder.mkdir(parents=True, exist_ok=True)
    command = [
        *("npm", "install", "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"),
        *("--cache", str(folder / "npm"), "--prefix", str(folder), package),
    ]
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("CLAUDE", "ANTHROPIC"))
    }
    for _ in range(_TRIES):
        if subprocess.call(command, env=env, stdin=subprocess.DEVNULL) == 0:
            done.touch()
            shutil.rmtree(folder / "npm", ignore_errors=True)
            return True
    return False
