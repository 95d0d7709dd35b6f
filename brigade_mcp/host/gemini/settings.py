"""Where Gemini CLI keeps its user's configuration, and what Brigade puts there."""

import os
import tomllib
from pathlib import Path

from brigade_mcp.local.json_edits import JsonFile, Keys
from brigade_mcp.wire.errors import InvalidInput

SERVER = "team"

WAKING: dict[tuple[str, ...], object] = {
    ("experimental", "modelSteering"): True,
    ("tools", "shell", "backgroundCompletionBehavior"): "inject",
}
"""With these settings, the end of a background command starts a turn."""


def gemini_folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"


def settings_file(folder: Path) -> JsonFile:
    return JsonFile(folder / "settings.json")


def policy_path(folder: Path, name: str) -> Path:
    return folder / "policies" / f"brigade-{name}.toml"


def wake_command(project: Path) -> str | None:
    """The command that the user has allowed for waking, if the settings let it start a turn."""
    folder = gemini_folder()
    try:
        policy = tomllib.loads(policy_path(folder, "wake").read_text(encoding="utf-8"))
        command = str(policy["rule"][0]["commandPrefix"])
        layers = [settings_file(project / ".gemini"), settings_file(folder)]
    except (OSError, ValueError, LookupError, TypeError, InvalidInput):
        return None
    is_on = all(_in_force(layers, keys) == value for keys, value in WAKING.items())
    return command if is_on else None


def _in_force(layers: list[JsonFile], keys: Keys) -> object:
    values = (layer.get(keys) for layer in layers)
    return next((value for value in values if value is not None), None)
