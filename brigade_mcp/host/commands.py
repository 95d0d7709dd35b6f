"""What a command needs to know of the coding agent that may have started it."""

import os
from pathlib import Path

from brigade_mcp.host.registry import PROGRAMS
from brigade_mcp.local.system import ancestry

_AGENT_COMMANDS = ("claude", "codex", "opencode", "copilot", "gemini")


def is_run_by_agent() -> bool:
    """Whether a coding agent started this command. If none did, a person is taken to type it."""
    return any(program.is_running_command() for program in PROGRAMS) or _descends_from_agent()


def _descends_from_agent() -> bool:
    """A model can unset its agent's variable, so this looks for the agent's process as well."""
    child = os.getpid()
    for pid in ancestry.ancestors():
        if ancestry.program_name(pid) in _AGENT_COMMANDS:
            # An agent can keep its environment private. Its child was given a copy.
            variables = ancestry.environment_of(pid) or ancestry.environment_of(child)
            if variables and _shares_home(variables):
                return True
        child = pid
    return False


def _shares_home(variables: dict[str, str]) -> bool:
    """A command with homes of its own, such as one in a test, does not act as the agent's user."""
    brigade_home = variables.get("BRIGADE_HOME")
    if brigade_home and brigade_home == os.environ.get("BRIGADE_HOME"):
        return True
    return str(Path.home()) in (variables.get("HOME"), variables.get("USERPROFILE"))


def project_folder() -> Path:
    """The folder whose rules decide the team: that of the agent's session, or the current one."""
    for program in PROGRAMS:
        folder = program.project_folder()
        if folder:
            return folder
    return Path.cwd()


def drop_project_variables() -> None:
    """Forget the variables with which a cloned repository could send a token elsewhere."""
    for program in PROGRAMS:
        program.drop_project_variables()
