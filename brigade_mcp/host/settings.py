"""Former names, until their importers have moved to `commands` and `registry`."""

from brigade_mcp.host.commands import drop_project_variables, project_folder
from brigade_mcp.host.commands import is_run_by_agent as inside_claude_code
from brigade_mcp.host.registry import PROGRAMS

__all__ = ["drop_project_variables", "inside_claude_code", "project_folder"]


def installed_plugin_versions() -> list[str]:
    return PROGRAMS[0].plugin_versions()


def accepts_peer_messages() -> bool:
    return PROGRAMS[0].why_mail_is_kept_out(project_folder()) is None
