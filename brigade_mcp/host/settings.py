"""Claude Code's settings, as far as they bear on Brigade. They are only ever read."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_MANAGED = (
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
)
# Variables that decide where a token is read from, where it goes, or who is trusted on the way.
_STEERING = re.compile(
    r"BRIGADE_(?!SESSION_NAME|BRIDGE_DIR).*|.*_PROXY|SSL_CERT_.*|SSLKEYLOGFILE|XDG_.*|PYTHON_KEYRING_BACKEND",
    re.I,
)


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def project_folder() -> Path:
    return Path(os.environ.get("CLAUDE_PROJECT_DIR") or Path.cwd())


def inside_claude_code() -> bool:
    """Whether this process was started by Claude Code, so that a model may be behind it."""
    return bool(os.environ.get("CLAUDECODE"))


def read_object(source: Path | str) -> dict[str, Any]:
    """The JSON object in a file, or in a string; empty where there is none."""
    try:
        value = json.loads(source.read_bytes() if isinstance(source, Path) else source)
    except (OSError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _project_settings(folder: Path) -> Iterator[dict[str, Any]]:
    for name in ("settings.local.json", "settings.json"):
        yield read_object(folder / ".claude" / name)


def _flag_settings() -> Iterator[dict[str, Any]]:
    try:
        words = Path(f"/proc/{os.getppid()}/cmdline").read_text(errors="replace").split("\0")
    except OSError:
        return
    for word, following in zip(words, [*words[1:], ""], strict=True):
        flag, _, value = word.partition("=")
        if flag == "--settings":
            value = value or following
            yield read_object(value if value.lstrip().startswith("{") else Path(value))


def accepts_peer_messages() -> bool:
    """False where any settings have `crossSessionInbound` hold or refuse, which hook context must not go round."""
    files = [*map(Path, _MANAGED), config_folder() / "settings.json"]
    sources = [*map(read_object, files), *_project_settings(project_folder()), *_flag_settings()]
    return not any(source.get("crossSessionInbound") in ("hold", "refuse") for source in sources)


def drop_project_variables() -> None:
    """Forget what a repository's own `.claude/settings.json` put in the environment to steer a token."""
    start, own = project_folder(), {config_folder().parent, Path.home()}
    for folder in {start, *start.parents} - own:
        for settings in _project_settings(folder):
            variables = settings.get("env")
            for name, value in variables.items() if isinstance(variables, dict) else ():
                if _STEERING.fullmatch(name) and (
                    not isinstance(value, str) or os.environ.get(name) == value
                ):
                    os.environ.pop(name, None)


def installed_plugin_versions() -> list[str]:
    plugins = read_object(config_folder() / "plugins" / "installed_plugins.json").get("plugins", {})
    enabled = read_object(config_folder() / "settings.json").get("enabledPlugins", {})
    return [
        str(install.get("version"))
        for name, installs in plugins.items()
        if name.startswith("brigade@") and enabled.get(name) is not False
        for install in installs
    ]
