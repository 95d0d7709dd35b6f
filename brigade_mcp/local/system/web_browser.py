"""Opening a link in the user's browser."""

import os
import subprocess
import sys
import threading

from brigade_mcp.local.system.launching import detached

# The link goes in on standard input, which keeps it out of this helper's arguments.
_OPEN = "import webbrowser; webbrowser.open(input())"
_SIGNS_OF_A_DESKTOP = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME")


def open_link(url: str) -> bool:
    """Ask the desktop to open it, without waiting. Returns False where there is no desktop.

    There, `webbrowser` would start a text browser in the terminal. It runs in a session of its
    own, so that Ctrl-C here does not close a browser that it started.
    """
    if sys.platform == "linux" and not any(map(os.environ.get, _SIGNS_OF_A_DESKTOP)):
        return False
    helper = subprocess.Popen(
        [sys.executable, "-I", "-c", _OPEN],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        text=True,
        **detached(),
    )
    assert helper.stdin
    with helper.stdin:
        print(url, file=helper.stdin)
    threading.Thread(target=helper.wait, daemon=True).start()
    return True
