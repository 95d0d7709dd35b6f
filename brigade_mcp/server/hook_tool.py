"""The unlisted tool that Claude Code's hooks call. It never waits: not for the relay, not for the keyring.

It sees the user's prompts. It looks in them for a post's marker, and keeps nothing. The bridge shares these
calls, since a second hook on each prompt would double the cost.
"""

import json
import re
from typing import Any

from brigade_mcp.host import hooks
from brigade_mcp.pump.keeper import Keeper
from brigade_mcp.pump.pump import Pump
from brigade_mcp.server.bridge_tools import Bridge
from brigade_mcp.server.tool import Call, HookArguments, Tool
from brigade_mcp.wire.ids import normal_id

_TEAM_ADDRESS = re.compile(r"\s*(did:brigade:|(ses|cli)_[0-9a-f]{16}\s*$)", re.IGNORECASE)


def _redirect(to: str) -> hooks.Output:
    if not _TEAM_ADDRESS.match(to):
        return {}
    call = json.dumps({"recipient_session_id": normal_id(to), "body": "..."})
    return hooks.deny_tool(
        f"SendMessage cannot reach another person's session. Call TeamSendMessage({call}) instead."
    )


class _Hooks:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self._stops_blocked = 0

    async def handle(self, hook: HookArguments, call: Call) -> hooks.Output:
        if hook.event == hooks.PRE_TOOL:
            return _redirect(hook.to)
        if hook.agent_id:
            return {}
        was_busy = self._keeper.host.busy
        if not (pump := self._keeper.note_hook(hook.event, hook.session_id)):
            return {}
        if hook.event == hooks.PROMPT:
            return self._at_prompt(pump, hook.prompt, was_busy, call)
        if hook.event == hooks.STOP:
            return self._at_stop(pump, call)
        return _context(pump, hook.event, call)[0] if hook.event == hooks.TOOL_BATCH else {}

    def _at_prompt(self, pump: Pump, prompt: str, was_busy: bool, call: Call) -> hooks.Output:
        typed, markers = hooks.is_typed(prompt), pump.courier.own_markers(prompt)
        if not was_busy:
            self._stops_blocked = 0
        if not markers:
            if not typed:
                return {}  # another hook may drop a notification, and any context with it
            pump.presence.note_prompt()
        elif (
            not pump.courier.admit(markers) and not typed
        ):  # a person's own words are never turned away
            self._keeper.note_hook(
                hooks.TOOL_BATCH if was_busy else hooks.STOP, ""
            )  # no turn starts or stops
            return hooks.drop_prompt(
                "Brigade skipped an outdated copy of team mail. Nothing is lost."
            )
        return _context(pump, hooks.PROMPT, call)[0]

    def _at_stop(self, pump: Pump, call: Call) -> hooks.Output:
        if self._stops_blocked >= hooks.STOP_BLOCKS:
            return {}
        output, holds_mail = _context(pump, hooks.STOP, call)
        if output:
            # Where all that is left is too long for a hook, say so once rather than hold the turn open.
            self._stops_blocked = self._stops_blocked + 1 if holds_mail else hooks.STOP_BLOCKS
            self._keeper.note_hook(hooks.TOOL_BATCH, "")  # the turn goes on
        return output


def _context(pump: Pump, event: str, call: Call) -> tuple[hooks.Output, bool]:
    """The hook's answer, and whether there is mail in it."""
    if not (found := pump.courier.context(turn_is_ending=event == hooks.STOP)):
        return {}, False
    text, handover = found
    call.on_reply(sent=handover.sent, lost=handover.lost)
    return hooks.add_context(event, text), bool(handover.mails)


def hook_tool(keeper: Keeper, bridge: Bridge) -> Tool[Any]:
    team = _Hooks(keeper)

    async def handle(hook: HookArguments, call: Call) -> hooks.Output:
        # The bridge answers only to drop a notice of its own or to keep a turn going. Mail has no part in either.
        return await bridge.on_hook(hook, call) or await team.handle(hook, call)

    return Tool("TeamHook", HookArguments, handle)
