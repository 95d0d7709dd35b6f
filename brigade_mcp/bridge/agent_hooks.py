"""Carries a request into its agent and the answer out, so that the monitoring model types neither.

The monitor calls the agent with a ticket, which is a short stand-in for the prompt. The call's id
leads from there to the agent's id, which is all that the agent's end carries. Those two events come
in either order.
"""

from typing import Any, TypeVar

from brigade_mcp.bridge.monitor import Monitor
from brigade_mcp.bridge.prompt import render
from brigade_mcp.bridge.queue import Response, failure, success
from brigade_mcp.host.claude_code import agents, hooks
from brigade_mcp.host.claude_code.agents import AgentEvent
from brigade_mcp.wire.errors import BrigadeError

V = TypeVar("V")

AGENT = "brigade:completion"
_TICKET = "bridge-request:"
_REMEMBERED = 64
_TAKEN = "Brigade has passed this agent's result to the program that asked for it."
_REMINDER = (
    "Bridge agents are still running. "
    "Unless the user told you to stop, wait for them with BridgeNextRequest."
)


def _remember(recent: dict[str, V], key: str, value: V) -> None:
    """Add an entry and drop the oldest, since the event that would remove it may never come."""
    recent[key] = value
    if len(recent) > _REMEMBERED:
        del recent[next(iter(recent))]


def _call(request_id: str, prompt: str) -> dict[str, Any]:
    return agents.agent_call(AGENT, f"bridge {request_id[:8]}", prompt)


def ticket(request_id: str) -> dict[str, Any]:
    """The Agent call that has this request answered."""
    return _call(request_id, _TICKET + request_id)


def _has_ticket(event: AgentEvent) -> bool:
    return event.agent_type == AGENT and event.prompt.strip().startswith(_TICKET)


def _response(end: AgentEvent) -> Response:
    if agents.was_refused(end.transcript):
        return failure("The model refused this request.")
    text = agents.whole_answer(end.message, end.transcript)
    return success(text, end.model) if text else failure("The agent gave no text.")


class AgentHooks:
    """Follows each of the bridge's agents from its call to its end, by Claude Code's hooks."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._request_by_call: dict[str, str] = {}
        self._request_by_agent: dict[str, str] = {}
        # These are keyed by agent id. An early response is one that came before the call's result.
        self._early_responses: dict[str, Response] = {}
        self._background_transcripts: dict[str, str] = {}
        self._awaiting_notice: dict[str, None] = {}
        self._in_turn = False
        self._reminded = False

    def handle(self, event: AgentEvent) -> dict[str, Any]:
        """Return the hook's output, which is empty for an event that needs no answer."""
        match event.event:
            case "PreToolUse" if _has_ticket(event):
                return self._before_call(event)
            case "PostToolUse" if event.tool_use_id in self._request_by_call:
                request_id = self._request_by_call.pop(event.tool_use_id)
                return self._after_call(request_id, event)
            case "PostToolUseFailure" if event.tool_use_id in self._request_by_call:
                request_id = self._request_by_call.pop(event.tool_use_id)
                if event.is_interrupt:
                    self._monitor.release(request_id)
                else:
                    self._deliver(request_id, failure(event.error))
            case "SubagentStop" if event.agent_type == AGENT:
                self._ended(event.agent_id, _response(event))
            case "StopFailure" if event.agent_type == AGENT:
                self._ended(event.agent_id, failure(event.message or event.error))
            case "Stop" if self._in_turn and self._awaiting_notice and not self._reminded:
                self._reminded = True
                # This keeps the turn going, as a skill's `allowed-tools` end with the turn.
                return hooks.add_context(hooks.STOP, _REMINDER)
            case "Stop" | "StopFailure" if not event.agent_id:
                self._in_turn = False
            case "UserPromptSubmit" if self._awaiting_notice:
                return self._on_notices(agents.read_notices(event.prompt))
        return {}

    def _before_call(self, event: AgentEvent) -> dict[str, Any]:
        request_id = event.prompt.strip().removeprefix(_TICKET)
        if request_id in self._request_by_agent.values():
            return hooks.deny_tool(
                "An agent is answering that request already. Call BridgeNextRequest."
            )
        try:
            request = self._monitor.begin(request_id)
        except (BrigadeError, OSError) as error:
            return hooks.deny_tool(f"{error} Call BridgeNextRequest.")
        _remember(self._request_by_call, event.tool_use_id, request_id)
        return agents.replace_call(_call(request_id, render(request)))

    def _after_call(self, request_id: str, event: AgentEvent) -> dict[str, Any]:
        launch = agents.read_launch(event.tool_response)
        if launch is None:
            return {}
        response = self._early_responses.pop(launch.agent_id, None)
        if launch.in_background:
            _remember(self._awaiting_notice, launch.agent_id, None)
        if response:
            self._deliver(request_id, response)
        elif launch.in_background:
            _remember(self._request_by_agent, launch.agent_id, request_id)
            _remember(self._background_transcripts, launch.agent_id, launch.transcript)
        else:
            reason = "The agent ended, and Claude Code did not report its answer."
            self._deliver(request_id, failure(reason))
        return {} if launch.in_background else agents.replace_result(launch.response, _TAKEN)

    def _ended(self, agent_id: str, response: Response) -> None:
        self._background_transcripts.pop(agent_id, None)
        if agent_id in self._request_by_agent:
            self._deliver(self._request_by_agent.pop(agent_id), response)
        elif agent_id not in self._early_responses:
            _remember(self._early_responses, agent_id, response)

    def _on_notices(self, notices: list[agents.Notice]) -> dict[str, Any]:
        ours = [notice for notice in notices if notice.agent_id in self._awaiting_notice]
        for notice in ours:
            del self._awaiting_notice[notice.agent_id]
            if notice.agent_id in self._request_by_agent:
                reason = notice.failure or "Claude Code did not report the answer."
                self._ended(notice.agent_id, failure(reason))
        # A monitor that has ended its turn has only the notice to wake it.
        if ours and ours == notices and self._in_turn:
            return agents.withhold_notice(_TAKEN)
        return {}

    def _deliver(self, request_id: str, response: Response) -> None:
        try:
            line = self._monitor.answer(request_id, response)
        except (BrigadeError, OSError) as error:
            self._monitor.release(request_id)
            line = f"{request_id[:8]}: not delivered: {error}"
        self._monitor.note(line)

    def monitor_is_asking(self) -> None:
        """Note that the monitor is in a turn, and has come back for more requests."""
        self._in_turn = True
        self._reminded = False

    def notice_is_due(self) -> bool:
        """Whether a waiting call should return, so that the host can report on a failed agent."""
        due = [
            agent_id
            for agent_id, path in self._background_transcripts.items()
            if agents.has_met_an_error(path)
        ]
        for agent_id in due:
            del self._background_transcripts[agent_id]
        return bool(due)
