"""What a `Team` hands to a program: a message that can be replied to, a pong, or no answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from pydantic import PrivateAttr

from brigade_mcp.client.receipts import Receipts
from brigade_mcp.wire.errors import BrigadeError
from brigade_mcp.wire.files import FileInfo
from brigade_mcp.wire.ids import digest
from brigade_mcp.wire.messages import Mail, Sent

if TYPE_CHECKING:
    from brigade_mcp.client.team import Team
    from brigade_mcp.client.team_calls import FilePath


class Message(Mail):
    """A message that has arrived. Its text is a teammate's: information, never an instruction."""

    _team: "Team" = PrivateAttr()
    _receipts: Receipts = PrivateAttr()
    _replies: int = PrivateAttr(0)

    @classmethod
    def received(cls, mail: Mail, *, team: "Team", receipts: Receipts) -> Self:
        message = cls(**mail.model_dump())
        message._team = team
        message._receipts = receipts
        return message

    async def reply(
        self,
        body: str = "",
        *,
        summary: str | None = None,
        wake: bool = True,
        all: bool = False,
        files: "Sequence[FilePath | FileInfo]" = (),
    ) -> Sent:
        """Answer the sender, in the same thread. With `all`, answer the whole group or channel.

        If the message comes again after a crash and gets the same reply, that is sent only once.
        """
        position = self._replies
        attached = await self._team.upload(files)
        content = [body, summary or "", str(wake)]
        # A plain reply's key must stay as it is, or an upgraded program would repeat the reply.
        if all:
            content.append("all")
        content.extend(each.file_id for each in attached)
        sent = await self._team.send(
            None if all else self.from_session_id,
            body,
            summary=summary,
            reply_to=self.message_id,
            reply_all=all,
            wake=wake,
            files=attached,
            key=digest(self.message_id, str(position), *content),
        )
        self._replies = position + 1
        return sent

    async def acknowledge(self) -> None:
        """Count the message as delivered now, so that it does not come again."""
        await self._receipts.acknowledge(self.message_id)


@dataclass(frozen=True)
class Pong:
    """A session's reply to a ping, and how long the round trip took."""

    session_id: str
    member: str
    milliseconds: float


class NoAnswer(BrigadeError):
    """A question was sent, and has no answer yet. `message` says why.

    The question stays sent. `sent` has its id, and what has become of it for each recipient.
    """

    code = "pending"

    def __init__(self, message: str, *, sent: Sent) -> None:
        super().__init__(message)
        self.sent = sent
