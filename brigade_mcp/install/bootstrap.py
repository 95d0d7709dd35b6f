"""The script that a relay serves as /install.py, with its release in place of the empty ARCHIVE.

It unpacks the release into a temporary folder, and runs `brigade setup` from there with its own
arguments. It runs on any Python from 3.8. Only its last line does anything, so a download that
was cut short does nothing.
"""

import base64
import io
import os
import subprocess
import sys
import tempfile
import zipfile

ARCHIVE = ""


def main() -> int:
    with tempfile.TemporaryDirectory(prefix="brigade-") as folder:
        with zipfile.ZipFile(io.BytesIO(base64.b64decode(ARCHIVE))) as archive:
            archive.extractall(folder)
        launcher = os.path.join(folder, "bin", "brigade")
        command = [sys.executable, "-I", "-S", launcher, "setup", *sys.argv[1:]]
        try:
            # Standard input held this script. Setup finds the terminal by itself.
            return subprocess.call(command, stdin=subprocess.DEVNULL)
        except KeyboardInterrupt:
            return 130


if __name__ == "__main__":
    sys.exit(main())
