"""The unlisted tool that Claude Code's hooks call. It never waits: not for the relay, not for the keyring.

It sees the user's prompts. It looks in them for a post's marker, and keeps nothing.
"""

import json
import re
from typing import Any

from brigade_mcp.host import hooks
from brigade_mcp.pump.keeper import Keeper
from brigade_mcp.server.tool import Arguments, Call, Tool
from brigade_mcp.wire.ids import normal_id

_TEAM_ADDRESS = re.compile(r"\s*(did:brigade:|(ses|cli)_[0-9a-f]{16}\s*$)", re.IGNORECASE)


class HookArguments(Arguments):
    event: str
    session_id: str = ""
    agent_id: str = ""  # set inside a subagent
    prompt: str = ""
    to: str = ""


def _redirect(to: str) -> hooks.Output:
    if not _TEAM_ADDRESS.match(to):
        return {}
    call = json.dumps({"recipient_session_id": normal_id(to), "body": "..."})
    return hooks.deny_tool(f"SendMessage cannot reach another person's session. Call TeamSendMessage({call}) instead.")


def hook_tool(keeper: Keeper) -> Tool[Any]:
    stops_blocked = 0

    async def on_hook(hook: HookArguments, call: Call) -> hooks.Output:
        nonlocal stops_blocked
        if hook.event == hooks.PRE_TOOL:
            return _redirect(hook.to)
        if hook.agent_id:
            return {}
        was_busy = keeper.host.busy
        pump = keeper.note_hook(hook.event, hook.session_id)
        if pump is None or hook.event not in (hooks.PROMPT, hooks.TOOL_BATCH, hooks.STOP):
            return {}
        if hook.event == hooks.PROMPT:
            if hooks.is_typed(hook.prompt):
                pump.presence.note_prompt()
            elif not (markers := pump.courier.own_markers(hook.prompt)):
                return {}  # another hook may drop a notification, and any context with it
            elif not pump.courier.admit(markers):
                keeper.note_hook(hooks.TOOL_BATCH if was_busy else hooks.STOP, "")  # no turn starts, so no Stop follows
                return hooks.drop_prompt("Brigade skipped an outdated copy of team mail. Nothing is lost.")
            if not was_busy:
                stops_blocked = 0
        ending = hook.event == hooks.STOP
        if (ending and stops_blocked >= hooks.STOP_BLOCKS) or not (
            found := pump.courier.context(turn_is_ending=ending)
        ):
            return {}
        text, handover = found
        call.on_reply(sent=handover.sent, lost=handover.lost)
        if ending:
            # Where all that is left is too long for a hook, say so once rather than hold the turn open.
            stops_blocked = stops_blocked + 1 if handover.mails else hooks.STOP_BLOCKS
            keeper.note_hook(hooks.TOOL_BATCH, "")
        return hooks.add_context(hook.event, text)

    return Tool("TeamHook", HookArguments, on_hook)
