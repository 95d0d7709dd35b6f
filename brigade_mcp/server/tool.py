"""What a tool is, apart from the protocol that carries it."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeVar

from pydantic import ConfigDict

from brigade_mcp.server.arguments import Arguments
from brigade_mcp.server.listing import ListedTool
from brigade_mcp.server.listing import Listing as Listing

# This much of a result is kept free for its notes, and its counts of what it leaves out.
NOTE_ROOM = 1000

Result = dict[str, Any]
ArgumentsT = TypeVar("ArgumentsT", bound=Arguments)


class HookArguments(Arguments):
    """A hook's input, as the files in hooks/ name it. Other fields are kept as extra ones."""

    model_config = ConfigDict(extra="allow")

    event: str
    session_id: str = ""
    agent_id: str = ""  # It is set only inside a subagent.
    agent_type: str = ""
    prompt: str = ""
    to: str = ""

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Take any field and any text, because a hook must never fail on what its user typed."""
        return cls.model_validate(given)


class Call(Protocol):
    """One call in progress."""

    @property
    def meta(self) -> Mapping[str, Any]:
        """The request's `_meta`, in which a host may say who made the call."""

    @property
    def client_name(self) -> str:
        """What the MCP client calls itself, or an empty string."""

    async def progress(self, done: float, total: float, message: str) -> None:
        """Tell the client that the call is alive, if it asked to be told."""

    def on_reply(self, *, sent: Callable[[], None], lost: Callable[[], None]) -> None:
        """Learn the result's fate: `sent` once it is written, `lost` if the client will not use it.

        A cancellation can cross the result in the pipe, so `lost` may follow `sent`.
        """


@dataclass(frozen=True)
class Tool(Generic[ArgumentsT]):
    """A tool. One with no listing is for hooks: they can call it, and the model cannot see it."""

    name: str
    arguments: type[ArgumentsT]
    run: Callable[[ArgumentsT, Call], Awaitable[Mapping[str, Any]]]
    listing: Listing | None = None


def listed_tools(tools: Iterable[Tool[Any]]) -> list[ListedTool]:
    return [
        ListedTool(name=tool.name, listing=tool.listing, input_schema=tool.arguments.input_schema())
        for tool in tools
        if tool.listing
    ]
