"""What the gateway's tasks share."""

from dataclasses import dataclass, field

from brigade_mcp import Team
from brigade_mcp.gateways.slack import layout
from brigade_mcp.gateways.slack.config import Config
from brigade_mcp.gateways.slack.patience import Bell
from brigade_mcp.gateways.slack.state import Outgoing, State
from brigade_mcp.gateways.slack.web_api import WebApi
from brigade_mcp.gateways.slack.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Context:
    """The two services, the settings and the state. `member` is the gateway's name in the team."""

    team: Team
    member: str
    api: WebApi
    workspace: Workspace
    config: Config
    state: State
    has_incoming: Bell = field(default_factory=Bell)
    has_outgoing: Bell = field(default_factory=Bell)

    def enqueue(
        self,
        channel: str,
        text: str,
        *,
        heading: str = layout.GATEWAY,
        thread: str | None = None,
        message_id: str | None = None,
        parent_id: str | None = None,
        status_of: str | None = None,
    ) -> None:
        """Have a text posted, in as many parts as it needs. Call it in a transaction."""
        for part in layout.split(heading, text):
            item = Outgoing(
                channel=channel,
                part=part,
                thread=thread,
                message_id=message_id,
                parent_id=parent_id,
                status_of=status_of,
            )
            self.state.enqueue(item)
        self.has_outgoing.ring()
