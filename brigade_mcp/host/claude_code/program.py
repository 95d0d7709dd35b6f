"""Claude Code as a program on this machine. Every command imports this, so it stays small."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from brigade_mcp.host.claude_code import settings
from brigade_mcp.host.steering import drop_steering

if TYPE_CHECKING:
    from brigade_mcp.host.protocol import Host

_SIGNS_OF_HOSTING = (
    "CLAUDECODE",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_PROJECT_DIR",
)


class ClaudeCodeProgram:
    """Claude Code's entry in the registry. It implements `AgentProgram`."""

    name = "claude-code"
    title = "Claude Code"

    def is_hosting(self) -> bool:
        return any(os.environ.get(name) for name in _SIGNS_OF_HOSTING)

    def open_host(self) -> "Host":
        from brigade_mcp.host.claude_code.host import ClaudeCodeHost

        return ClaudeCodeHost()

    def is_running_command(self) -> bool:
        return bool(os.environ.get("CLAUDECODE"))

    def project_folder(self) -> Path | None:
        folder = os.environ.get("CLAUDE_PROJECT_DIR")
        return Path(folder) if folder else None

    def drop_project_variables(self) -> None:
        start = self.project_folder() or Path.cwd()
        folders = {start, *start.parents, settings.local_settings_folder(start)}
        users_own = {settings.config_folder().parent, Path.home()}
        for folder in folders - users_own:
            for name in ("settings.local.json", "settings.json"):
                variables = settings.read_object(folder / ".claude" / name).get("env")
                if isinstance(variables, dict):
                    drop_steering(variables)

    def plugin_versions(self) -> list[str]:
        folder = settings.config_folder()
        installed = settings.read_object(folder / "plugins" / "installed_plugins.json")
        enabled = settings.read_object(folder / "settings.json").get("enabledPlugins", {})
        versions = []
        for name, installs in installed.get("plugins", {}).items():
            if name.startswith("brigade@") and enabled.get(name) is not False:
                versions += [str(install.get("version")) for install in installs]
        return versions

    def why_mail_is_kept_out(self, folder: Path) -> str | None:
        if settings.Settings(folder).accepts_peer_messages():
            return None
        return "Set crossSessionInbound to accept in its settings."
