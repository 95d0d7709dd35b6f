"""Prints Brigade's status line, from the file that a running session keeps up to date.

A host runs this every few seconds, as `python -I -S status_line.py`. It must start about as fast
as Python itself, so it imports nothing of Brigade's, and not even `json`.
"""

import os
import sys
import time

FOLDER_NAME = "status"
FIRST_LINE = "brigade-status 1"
FRESH_SECONDS = 15  # A session touches its file more often, so an older file is a dead session's.
_MOST_BYTES = 1024

NOT_JOINED = "brigade · not joined · run the line in your invite"
NOT_RUNNING_HERE = "brigade · not connected yet · if this stays, see /mcp"
NO_SESSION = "brigade · no session is open"


def home_folder() -> str:
    """The same folder as `files.home()`, found without importing platformdirs."""
    chosen = os.environ.get("BRIGADE_HOME")
    if chosen:
        return os.path.expanduser(chosen)
    if sys.platform == "win32":
        local = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~\\AppData\\Local")
        return os.path.join(local, "brigade")
    usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    data = os.environ.get("XDG_DATA_HOME", "").strip() or os.path.expanduser(usual)
    return os.path.join(data, "brigade")


def file_name(conversation: str) -> str:
    """The name of a conversation's status file. It cannot lead out of the folder."""
    harmless = [each for each in conversation if each.isascii() and each.isalnum()]
    return "".join(harmless[:100]) + ".line"


def conversation_in(host_input: bytes) -> str:
    """The `session_id` in the host's JSON, or an empty string."""
    after_key = host_input.partition(b'"session_id"')[2]
    colon, _, after_quote = after_key.partition(b'"')
    if colon.strip() != b":":
        return ""
    return after_quote.partition(b'"')[0].decode(errors="replace")


def _read(path: str) -> str | None:
    """The line in a status file, unless the file is missing, stale or of another format."""
    try:
        with open(path, "rb") as file:
            age = time.time() - os.fstat(file.fileno()).st_mtime
            text = file.read(_MOST_BYTES).decode(errors="replace")
    except OSError:
        return None
    first_line, _, line = text.partition("\n")
    if first_line != FIRST_LINE or abs(age) > FRESH_SECONDS:
        return None
    return "".join(each for each in line if each.isprintable())


def _line_of_any_session(folder: str) -> str | None:
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return None
    for name in names:
        line = _read(os.path.join(folder, name))
        if line:
            return line
    return None


def current_line(conversation: str) -> str:
    """The line for one conversation or, given none, for any session that is open."""
    home = home_folder()
    folder = os.path.join(home, FOLDER_NAME)
    if conversation:
        line = _read(os.path.join(folder, file_name(conversation)))
    else:
        line = _line_of_any_session(folder)
    if line:
        return line
    has_settings = os.path.exists(os.path.join(home, "settings.json"))
    if not has_settings and not os.environ.get("BRIGADE_TOKEN"):
        return NOT_JOINED
    return NOT_RUNNING_HERE if conversation else NO_SESSION


def _hosts_shell() -> list[str]:
    """The shell that started this, with its flag for a command."""
    if sys.platform != "win32":
        return ["/bin/sh", "-c"]
    # Git Bash sets this, and puts its own programs first on the PATH.
    if os.environ.get("MSYSTEM"):
        for folder in os.get_exec_path():
            shell = os.path.join(folder, "bash.exe")
            if os.path.isabs(shell) and os.path.isfile(shell):
                return [shell, "-c"]
    system = os.environ.get("SYSTEMROOT", "C:\\Windows")
    powershell = os.path.join(system, "System32", "WindowsPowerShell", "v1.0", "powershell.exe")
    return [powershell, "-NoProfile", "-Command"]


def _output_of(command: str, host_input: bytes) -> bytes:
    """What the user's own status line prints. It is a shell command, as the host would run it."""
    import subprocess

    finished = subprocess.run([*_hosts_shell(), command], input=host_input, stdout=subprocess.PIPE)
    output = finished.stdout.rstrip(b"\r\n")
    return output + b"\n" if output else b""


def show(after: str | None = None) -> None:
    """Print the line, below the output of the command `after` if there is one."""
    is_piped = sys.stdin is not None and not sys.stdin.isatty()
    host_input = sys.stdin.buffer.read() if is_piped else b""
    earlier = _output_of(after, host_input) if after else b""
    line = current_line(conversation_in(host_input))
    sys.stdout.buffer.write(earlier + line.encode() + b"\n")
    sys.stdout.buffer.flush()


def main(arguments: list[str]) -> None:
    if not arguments:
        show()
    elif len(arguments) == 2 and arguments[0] == "--after":
        show(after=arguments[1])
    elif len(arguments) == 2 and arguments[0] == "--after-encoded":
        from urllib.parse import unquote

        show(after=unquote(arguments[1]))
    else:
        sys.exit("Usage: brigade statusline [--after COMMAND]")


if __name__ == "__main__":
    main(sys.argv[1:])
