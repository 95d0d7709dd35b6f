"""What the way in which Copilot was started says of this conversation."""

import os
from pathlib import Path

from brigade_mcp.local.system.ancestry import folder_of, reads_from_terminal
from brigade_mcp.local.system.processes import command_line

_DEFAULT_RESULT_BYTES = 20 * 1024
_SERVING_FLAGS = {"--acp", "--server", "--headless"}


def is_one_shot(copilot_pid: int) -> bool:
    """Whether a script gave the prompt, as an argument or through a pipe."""
    words = command_line(copilot_pid)[1:]
    if any(word == "--prompt" or word.startswith(("--prompt=", "-p", "-sp")) for word in words):
        return True
    return _SERVING_FLAGS.isdisjoint(words) and reads_from_terminal(copilot_pid) is False


def first_folder(copilot_pid: int) -> Path:
    """Copilot starts a plugin's server in the plugin's folder, and any other in the project."""
    is_plugin = "COPILOT_PLUGIN_ROOT" in os.environ
    return (folder_of(copilot_pid) if is_plugin else None) or Path.cwd()


def most_result_bytes() -> int:
    """Copilot replaces a longer result with a preview and the path of a file."""
    setting = os.environ.get("COPILOT_LARGE_OUTPUT_THRESHOLD_BYTES", "")
    is_number = setting.isascii() and setting.isdigit()
    return (int(setting) if is_number else 0) or _DEFAULT_RESULT_BYTES
