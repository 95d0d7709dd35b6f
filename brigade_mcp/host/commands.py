"""What a command needs to know of the coding agent that may have started it."""

from pathlib import Path

from brigade_mcp.host.registry import PROGRAMS


def is_run_by_agent() -> bool:
    """Whether a coding agent started this command. If none did, a person is taken to type it."""
    return any(program.is_running_command() for program in PROGRAMS)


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
