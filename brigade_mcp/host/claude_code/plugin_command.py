"""Claude Code's `claude plugin` command, and what it has installed."""

import os
import shutil
import subprocess
from pathlib import Path

from brigade_mcp.host.claude_code.settings import config_folder, read_object
from brigade_mcp.wire.errors import Unavailable

MARKETPLACE = "brigade-mcp"
PLUGIN = f"brigade@{MARKETPLACE}"
_PATIENCE_SECONDS = 120


def find_claude() -> str | None:
    """The program, also where its installer put it but the PATH does not lead yet."""
    usual = [Path.home() / ".local" / "bin", Path.home() / ".claude" / "local"]
    return shutil.which("claude", path=os.pathsep.join(map(str, [*os.get_exec_path(), *usual])))


def run_plugin_command(folder: Path, *arguments: str) -> None:
    """Run `claude plugin ARGUMENTS` on the configuration in `folder`."""
    program = find_claude()
    if program is None:
        raise Unavailable("The `claude` command is not on your PATH.")
    variables = dict(os.environ)
    if folder != config_folder():
        variables["CLAUDE_CONFIG_DIR"] = str(folder)
        if folder == Path.home() / ".claude":
            del variables["CLAUDE_CONFIG_DIR"]  # Naming the default would move ~/.claude.json.
    shown = " ".join(["claude plugin", *arguments])
    try:
        finished = subprocess.run(
            [program, "plugin", *arguments],
            cwd="/",  # In a repository, it would also read and edit that one's settings.
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Unavailable(f"`{shown}` did not finish in {_PATIENCE_SECONDS} s.") from None
    if finished.returncode:
        raise Unavailable(f"`{shown}` failed: {(finished.stderr or finished.stdout).strip()}")


def marketplace_location(folder: Path) -> Path | None:
    """The folder from which Claude Code takes Brigade's plugin."""
    known = read_object(folder / "plugins" / "known_marketplaces.json").get(MARKETPLACE)
    location = known.get("installLocation") if isinstance(known, dict) else None
    return Path(location) if isinstance(location, str) else None


def user_plugin_version(folder: Path) -> str | None:
    """The version of the plugin that is installed for all of the user's projects."""
    plugins = read_object(folder / "plugins" / "installed_plugins.json").get("plugins")
    installs = plugins.get(PLUGIN) if isinstance(plugins, dict) else None
    for install in installs if isinstance(installs, list) else []:
        if isinstance(install, dict) and install.get("scope") == "user":
            return str(install.get("version"))
    return None
