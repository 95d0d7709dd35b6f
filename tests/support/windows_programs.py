"""Python for Windows, the wheels that Brigade needs there, and PowerShell for Linux.

Run this file, with the Python of the tests, to fetch them into .cache.
"""

import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PYTHON_VERSION = "3.12"
POWERSHELL_VERSION = "7.6.6"

_CACHE = ROOT / ".cache" / "windows"
_PINS = zlib.crc32((ROOT / "constraints.txt").read_bytes())
PYTHON = _CACHE / f"python-{PYTHON_VERSION}"
POWERSHELL = _CACHE / f"powershell-{POWERSHELL_VERSION}"
WHEELS = _CACHE / f"wheels-{_PINS:08x}"

# Wheels that were built with Rust call this function, which Wine 8 has under another name.
RANDOM_LIBRARY = PYTHON / "bcryptprimitives.dll"
_FORWARDING = "EXPORTS\nProcessPrng = advapi32.SystemFunction036\n"


def is_complete(folder):
    return (folder / "complete").exists()


def are_fetched():
    return all(map(is_complete, (PYTHON, WHEELS, POWERSHELL)))


def _from_conda_forge(folder, *arguments):
    with tempfile.TemporaryDirectory(dir=_CACHE) as downloads:
        command = [
            *("micromamba", "create", "--yes", "--quiet", "--always-copy"),
            *("--root-prefix", downloads, "--prefix", folder),
            *("--override-channels", "--channel", "conda-forge", *arguments),
        ]
        subprocess.run(command, check=True)


def _fetch_python():
    _from_conda_forge(PYTHON, "--platform", "win-64", f"python={PYTHON_VERSION}")
    # This module crashes Wine 8, and Python does without it.
    (PYTHON / "DLLs" / "_wmi.pyd").unlink()
    # On Linux, pip goes into `lib`, which Wine would confuse with `Lib`.
    shutil.rmtree(PYTHON / "lib", ignore_errors=True)
    # A coding agent is not called python.exe, which Brigade would take for a launcher.
    shutil.copy(PYTHON / "python.exe", PYTHON / "agent.exe")
    exports = RANDOM_LIBRARY.with_suffix(".def")
    exports.write_text(_FORWARDING)
    link = ["ld", "-m", "i386pep", "--shared", "--entry", "0", exports, "-o", RANDOM_LIBRARY]
    subprocess.run(link, check=True)


def _fetch_wheels():
    # pip would choose the dependencies of the system that it runs on, so uv lists them.
    WHEELS.mkdir()
    listed = WHEELS / "requirements.txt"
    resolve = [
        *(sys.executable, "-m", "uv", "pip", "compile", "--quiet", "pyproject.toml"),
        *("--constraint", "constraints.txt", "--output-file", listed),
        *("--python-platform", "windows", "--python-version", PYTHON_VERSION),
    ]
    subprocess.run(resolve, cwd=ROOT, check=True)
    (pip,) = PYTHON.glob("Lib/ensurepip/_bundled/pip-*.whl")
    download = [
        *(sys.executable, pip / "pip", "download", "-qq", "--disable-pip-version-check"),
        *("--no-deps", "--only-binary=:all:", "--requirement", listed, "--dest", WHEELS),
        *("--platform", "win_amd64", "--python-version", PYTHON_VERSION),
    ]
    subprocess.run(download, check=True)


def _fetch_powershell():
    _from_conda_forge(POWERSHELL, f"powershell={POWERSHELL_VERSION}")


def fetch():
    if not all(map(shutil.which, ("wine", "micromamba", "ld"))):
        return
    _CACHE.mkdir(parents=True, exist_ok=True)
    steps = {PYTHON: _fetch_python, WHEELS: _fetch_wheels, POWERSHELL: _fetch_powershell}
    for folder, fetch_one in steps.items():
        if not is_complete(folder):
            print(f"Fetching {folder.name} for the tests under Wine", flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            fetch_one()
            (folder / "complete").touch()


if __name__ == "__main__":
    fetch()
