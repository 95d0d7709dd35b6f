"""The files in Gemini CLI's policies/ folder with which Brigade's calls need no approval."""

import json

from brigade_mcp.host.connector import Program
from brigade_mcp.host.gemini.settings import SERVER
from brigade_mcp.local.system.shells import shell_command

# A reply takes these: finding the asker, reading mail that was not pushed, and sending.
REPLY_TOOLS = ("TeamListSessions", "TeamReadInbox", "TeamSendMessage")


def _allowing(**conditions: object) -> str:
    """A rule that the user's own rules outrank, and that leaves Plan mode as strict as it is."""
    rule = conditions | {"decision": "allow", "priority": 1, "modes": ["default", "autoEdit"]}
    lines = ["# Written by `brigade setup`. `brigade uninstall` deletes it.", "[[rule]]"]
    # These values are written alike in JSON and in TOML.
    lines += [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in rule.items()]
    return "\n".join(lines) + "\n"


REPLIES = _allowing(mcpName=SERVER, toolName=REPLY_TOOLS)


def wake(program: Program) -> str:
    """The command has no flags. Gemini asks about any that it has also seen in a tool's result."""
    python = program.status_line[0]
    script = program.root / "brigade_mcp" / "host" / "gemini" / "waiting_command.py"
    command = shell_command([python, str(script)])
    return _allowing(toolName="run_shell_command", commandPrefix=command)
