"""What a tool is, apart from the protocol that carries it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict


class Arguments(BaseModel):
    """Base of every tool's arguments. The SDK's low-level server validates nothing, so this does."""

    model_config = ConfigDict(strict=True, defer_build=True, allow_inf_nan=False)


class HookArguments(Arguments):
    """A hook's input, as the files in hooks/ name it. What only the bridge reads is kept as extra fields."""

    model_config = ConfigDict(extra="allow")

    event: str
    session_id: str = ""
    agent_id: str = ""  # set inside a subagent
    agent_type: str = ""
    prompt: str = ""
    to: str = ""


class Call(Protocol):
    """One call in progress."""

    async def progress(self, done: float, total: float, message: str) -> None: ...

    def on_reply(self, *, sent: Callable[[], None], lost: Callable[[], None]) -> None:
        """Learn the result's fate: `sent` once it is written to the client, `lost` if the client cancels the call.

        A cancellation can cross the result in the pipe, so `lost` may follow `sent`.
        """


A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    arguments: type[A]
    run: Callable[[A, Call], Awaitable[Mapping[str, Any]]]
    description: str | None = (
        None  # None keeps it out of tools/list: hooks reach it and the model cannot
    )
    read_only: bool = False
    always_load: bool = False

    def input_schema(self) -> dict[str, Any]:
        """The arguments' JSON schema, less what only costs the model tokens."""
        schema = self.arguments.model_json_schema()
        properties = {}
        for name, field in schema["properties"].items():
            field = {**field.pop("anyOf", [{}])[0], **field}
            properties[name] = {
                key: value for key, value in field.items() if key != "title" and value is not None
            }
        return {"type": "object", "properties": properties, "required": schema.get("required", [])}
