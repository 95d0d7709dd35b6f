"""The files of Brigade's own that setup puts in Copilot's home folder, by their paths there."""

import json
from typing import Any

from brigade_mcp.host.channel.host import hook_command
from brigade_mcp.host.connector import Program
from brigade_mcp.host.copilot.hooks import MATCHERS, PRE_TOOL
from brigade_mcp.host.copilot.settings import SERVER
from brigade_mcp.local.system.shells import shell_command

HOOKS = "hooks/brigade.json"
REPLIES = "hooks/brigade-replies.json"
EXTENSION = "extensions/brigade/extension.mjs"

# A reply takes these: finding the asker, reading mail that was not pushed, and sending.
REPLY_TOOLS = ("TeamListSessions", "TeamReadInbox", "TeamSendMessage")


def _hook(command: str, *, matcher: str | None) -> dict[str, Any]:
    # Copilot denies a tool whose hook fails, so a Brigade that is broken must not fail it.
    line = f"{command}; exit 0"
    hook = {"type": "command", "bash": line, "powershell": line}
    return hook | {"matcher": matcher} if matcher else hook


def _hooks_file(hooks: dict[str, list[dict[str, Any]]]) -> bytes:
    return json.dumps({"version": 1, "hooks": hooks}, indent=2).encode() + b"\n"


def hooks(program: Program) -> bytes:
    entries = {}
    for event, matcher in MATCHERS.items():
        command = shell_command(hook_command(program, "copilot", event))
        entries[event] = [_hook(command, matcher=matcher)]
    return _hooks_file(entries)


def replies() -> bytes:
    """Copilot's own approvals are for one folder each, so a hook gives this one for all."""
    matcher = "|".join(f"{SERVER}-{tool}" for tool in REPLY_TOOLS)
    allow = json.dumps({"permissionDecision": "allow"})
    return _hooks_file({PRE_TOOL: [_hook(f"echo '{allow}'", matcher=matcher)]})


def extension(program: Program) -> bytes:
    """It only loads the installed one, so an upgrade need not rewrite it."""
    installed = program.root / "brigade_mcp" / "host" / "copilot" / "extension.mjs"
    comment = "// `brigade setup` wrote this, and `brigade uninstall` deletes it."
    return f"{comment}\nimport {json.dumps(installed.as_uri())};\n".encode()
