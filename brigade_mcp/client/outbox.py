"""Sending a message so that it goes once, fits the relay, and carries no secret."""

from typing import Any

from brigade_mcp.client.relay import RelayClient
from brigade_mcp.client.retry_keys import RetryKeys
from brigade_mcp.wire import api, features
from brigade_mcp.wire.errors import NotFound, TooLarge
from brigade_mcp.wire.ids import new_key
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.messages import Send, Sent
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.secrets import refuse_secrets

_DOUBT = "The message may or may not have been accepted."
_USUAL_BODY_BYTES = Limits().body_bytes

SEND_AS_FILE = "Send it as a file: `brigade send --attach FILE`, or the tool TeamShareFile."


def _features_of_fields(request: Send) -> list[str]:
    """The features without which a relay would take the message, and drop a field unseen."""
    needed = []
    if request.for_person:
        needed.append(features.FOR_PERSON)
    if request.reply_all:
        needed.append(features.GROUPS)
    if request.pin_seconds:
        needed.append(features.PINS)
    if request.file_ids:
        needed.append(features.FILES)
    if request.author:
        needed.append(features.GATEWAYS)
    return needed


def _features_of_address(address: str) -> list[str]:
    """The features without which a relay takes the address for the name of a session."""
    address = address.strip()
    if "," in address:
        return [features.GROUPS]
    if address.startswith("#"):
        return [features.CHANNELS]
    is_email = "@" in address[1:]
    names_repository = address.startswith("@") and "/" in address
    return [features.ALIASES] if is_email or names_repository else []


class Outbox:
    """Checks and sends messages.

    It remembers the idempotency key of a send that got no answer, so that sending the same message
    again cannot duplicate it.
    """

    def __init__(self, client: RelayClient) -> None:
        self._client = client
        self.keys = RetryKeys()

    def prepare(self, **fields: Any) -> Send:
        """Make the request. Its key, and so the message's id, is known before it is sent."""
        idempotency_key = fields.pop("idempotency_key", None)
        request = Send(idempotency_key=idempotency_key or new_key(), **fields)
        if not idempotency_key:
            self.keys.reuse(request, api.SEND.path)
        return request

    async def check(self, request: Send) -> None:
        """Refuse a message that is too long, holds a secret, or needs a newer relay."""
        await self.check_size(request.body, summary=request.summary)
        refuse_secrets(body=request.body, summary=request.summary, recipient=request.to)
        await self._require(_features_of_fields(request))

    async def send(self, request: Send) -> Sent:
        await self.check(request)
        try:
            with self.keys.trying(request, api.SEND.path, doubt=_DOUBT):
                return await self._client.call(api.SEND, request)
        except NotFound:
            # This is checked only now, as a session may really be called `a,b` or `#1`.
            await self._require(_features_of_address(request.to or ""))
            raise

    async def _require(self, needed: list[str]) -> None:
        if not needed:
            return
        me = await self._client.call(api.ME, Empty())
        for feature in needed:
            features.require(feature, me.features)

    async def check_size(
        self, body: str, *, summary: str | None = None, title: str | None = None
    ) -> None:
        """Refuse text that the relay would refuse, before it is scanned or uploaded.

        An operator can raise the limit, so the relay is asked for it, but only about large text.
        """
        body_size = len(body.encode())
        line_length = len(summary or title or "")
        if max(body_size, line_length) <= _USUAL_BODY_BYTES:
            return
        limit = (await self._client.call(api.ME, Empty())).body_bytes
        if limit is None:
            # The first release does not tell its limit, and so must judge for itself.
            return
        if body_size > limit:
            raise TooLarge(
                f"The body has {body_size} bytes; the limit is {limit} (body_bytes). {SEND_AS_FILE}"
            )
        if line_length > max(limit, _USUAL_BODY_BYTES):
            raise TooLarge(
                f"The {'summary' if summary else 'title'} has {line_length} characters, far over "
                "the limit (summary_chars). Make it one line."
            )
