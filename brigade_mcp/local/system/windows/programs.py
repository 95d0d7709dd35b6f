"""Making an .exe that runs a Python script, as pip does for a package's commands.

A batch file would not do: cmd.exe acts on the & and % in a message, and cuts it at a line break.
"""

import io
import sys
import sysconfig
import zipfile
from importlib import resources
from pathlib import Path

assert sys.platform == "win32"

_STUBS = {"win-amd64": "t64.exe", "win-arm64": "t64-arm.exe", "win32": "t32.exe"}


def make_program(python: Path, script: str) -> bytes:
    """The content of the .exe. The same arguments always give the same bytes."""
    stub = resources.files("distlib").joinpath(_STUBS[sysconfig.get_platform()]).read_bytes()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(zipfile.ZipInfo("__main__.py"), script)
    return stub + f'#!"{python}" -I -S\n'.encode() + archive.getvalue()
