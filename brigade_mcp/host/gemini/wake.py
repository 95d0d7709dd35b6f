"""The indirect wake. Nothing outside Gemini CLI can start a turn, but a background command can.

The model starts waiting_command.py, which ends when the server *rings*. Gemini presents that
command's output as the user's own words, so it is a fixed notice, and the mail follows by hook.
"""

import json

from brigade_mcp.host.channel.server import HookChannel

_MOST_RINGS_IN_VAIN = 2


class Wake:
    """Knows whether a ring would start a turn now, and whether it should."""

    def __init__(self, channel: HookChannel, command: str | None) -> None:
        self.command = command
        self._channel = channel
        self._is_ringing = False
        self._rings_in_vain = 0

    @property
    def can_ring(self) -> bool:
        """Mail that never goes in must not start turn after turn."""
        if self._is_ringing or self._rings_in_vain >= _MOST_RINGS_IN_VAIN:
            return False
        return self.command is not None and self._channel.has_listener

    async def ring(self) -> None:
        if not self.can_ring:
            raise OSError("No background command is waiting for mail.")
        self._is_ringing = True
        self._rings_in_vain += 1
        await self._channel.push({})

    def note_turn(self) -> None:
        self._is_ringing = False

    def resume(self) -> None:
        """A person has typed a prompt, or mail has gone in."""
        self._rings_in_vain = 0

    def pause(self) -> None:
        """The user has stopped a turn that had mail. That mail must not start it again at once."""
        self._rings_in_vain = _MOST_RINGS_IN_VAIN

    def request_to_model(self) -> str:
        """What asks the model to start the command, unless that is needless."""
        if self.command is None or self._channel.has_listener:
            return ""
        arguments = json.dumps({"command": self.command, "is_background": True}, ensure_ascii=False)
        return (
            "<brigade>Your user has chosen that team mail may wake this session. For that, first "
            f"call run_shell_command({arguments}) once, and then carry on.</brigade>"
        )
