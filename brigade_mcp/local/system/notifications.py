"""Getting a person's attention: on the desktop where there is one, else in the terminal."""

import html
import os
import shutil
import subprocess
import sys
from contextlib import suppress

from brigade_mcp.wire.text import one_line

_TITLE = "Brigade"
_WAIT_SECONDS = 5
_BELL = "\a"
_APPLESCRIPT = (
    "on run arguments\n"
    "display notification (item 2 of arguments) with title (item 1 of arguments)\n"
    "end run"
)


def _desktop_command(text: str) -> list[str] | None:
    """The text is always an argument of its own, and never part of a script."""
    if os.environ.get("SSH_CONNECTION"):
        return None  # This machine's desktop is not the one that the person is looking at.
    if sys.platform == "darwin":
        return ["osascript", "-e", _APPLESCRIPT, _TITLE, text]
    if not shutil.which("notify-send"):
        return None
    # notify-send reads backslash escapes in the body, and the desktop reads markup in it.
    body = html.escape(text, quote=False).replace("\\", "\\\\")
    return ["notify-send", f"--app-name={_TITLE}", "--", _TITLE, body]


def _notify_desktop(text: str) -> bool:
    command = _desktop_command(text)
    if not command:
        return False
    try:
        subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_WAIT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True


def terminal_sequence(text: str) -> str:
    """A notification in this terminal's dialect, then the bell for terminals that know none."""
    if os.environ.get("KITTY_WINDOW_ID"):
        notification = f"99;;{_TITLE}: {text}"
    elif os.environ.get("TERM_PROGRAM") in ("iTerm.app", "WezTerm"):
        notification = f"9;{_TITLE}: {text}"
    else:
        notification = f"777;notify;{_TITLE};{text.replace(';', ',')}"
    return f"\x1b]{notification}\x1b\\{_BELL}"


def _terminal_device() -> str | None:
    """The host's terminal. A host may start its servers with no terminal of their own."""
    import psutil

    if sys.platform != "win32":
        with suppress(psutil.Error, AttributeError):
            for process in psutil.Process().parents()[:1]:
                return process.terminal()
    return None


def _notify_terminal(text: str) -> None:
    # An idle host calls no hook, so the sequence cannot wait for a hook's answer to carry it.
    device = _terminal_device()
    if not device:
        return
    if sys.platform != "win32":
        with suppress(OSError):
            handle = os.open(device, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
            try:
                os.write(handle, terminal_sequence(text).encode())
            finally:
                os.close(handle)


def notify(text: str) -> None:
    """Raise one notification. This may block for a few seconds."""
    text = one_line(text)
    if sys.platform == "win32":
        import winsound

        # A toast needs a registered application, so there is only the system's sound.
        with suppress(RuntimeError):
            winsound.MessageBeep()
    elif not _notify_desktop(text):
        _notify_terminal(text)
