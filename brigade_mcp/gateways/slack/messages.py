"""A message as Slack gives it, in an event or in a channel's history."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, ValidationError

Id = Annotated[str, Field(pattern=r"^[A-Z0-9]{3,21}$")]
Ts = Annotated[str, Field(pattern=r"^[0-9]{1,12}\.[0-9]{1,6}$")]

# The other subtypes are edits, deletions, joins and the like.
_WRITTEN = (None, "bot_message", "file_share", "me_message", "thread_broadcast")


class SlackMessage(BaseModel):
    """The fields that the gateway uses. One that an app posts for a user has both ids."""

    channel: Id
    ts: Ts
    thread_ts: Ts | None = None
    user: Id | None = None
    bot_id: Id | None = None
    bot_name: str = ""
    text: str = ""
    files: int = 0

    @classmethod
    def parse(cls, fields: dict[str, Any]) -> Self | None:
        """None for anything but a message that someone wrote."""
        if fields.get("type") != "message" or fields.get("subtype") not in _WRITTEN:
            return None
        if not (fields.get("user") or fields.get("bot_id")):
            return None
        derived = {
            "bot_name": (fields.get("bot_profile") or {}).get("name")
            or fields.get("username")
            or "",
            # JSON can hold half of a character, and UTF-8 cannot.
            "text": str(fields.get("text") or "").encode(errors="replace").decode(),
            "files": len(fields.get("files") or []),
        }
        try:
            return cls.model_validate(fields | derived)
        except ValidationError:
            return None

    @property
    def thread(self) -> str:
        """The `ts` of the thread that the message is in, or would start."""
        return self.thread_ts or self.ts

    @property
    def is_reply(self) -> bool:
        return self.thread != self.ts
