"""Sending a message so that it goes once, fits the relay, and carries no secret."""

import time
from typing import Any, NamedTuple

import anyio

from brigade_mcp.client.relay import RelayClient, Unsettled
from brigade_mcp.wire import api, features
from brigade_mcp.wire.errors import NotFound, TooLarge
from brigade_mcp.wire.ids import digest, new_key
from brigade_mcp.wire.limits import Limits
from brigade_mcp.wire.messages import Send, Sent
from brigade_mcp.wire.model import Empty
from brigade_mcp.wire.secrets import refuse_secrets

_RETRY_WINDOW_SECONDS = 600
_USUAL_BODY_BYTES = Limits().body_bytes

SEND_AS_FILE = "Send it as a file: `brigade send --attach FILE`, or the tool TeamShareFile."


class _UnsettledSend(NamedTuple):
    idempotency_key: str
    forget_at: float


def _content_hash(request: Send) -> str:
    return digest(request.model_dump_json(exclude={"idempotency_key", "from_session_id"}))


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
        self._unsettled: dict[str, _UnsettledSend] = {}

    def prepare(self, **fields: Any) -> Send:
        """Make the request. Its key, and so the message's id, is known before it is sent."""
        idempotency_key = fields.pop("idempotency_key", None)
        request = Send(idempotency_key=idempotency_key or new_key(), **fields)
        if self._unsettled and not idempotency_key:
            earlier = self._unsettled.pop(_content_hash(request), None)
            if earlier and time.monotonic() < earlier.forget_at:
                request.idempotency_key = earlier.idempotency_key
                self._remember(request)
        return request

    async def check(self, request: Send) -> None:
        """Refuse a message that is too long, holds a secret, or needs a newer relay."""
        await self._check_size(request)
        refuse_secrets(body=request.body, summary=request.summary, recipient=request.to)
        await self._require(_features_of_fields(request))

    async def send(self, request: Send) -> Sent:
        await self.check(request)
        try:
            sent = await self._client.call(api.SEND, request)
        except NotFound:
            # This is checked only now, as a session may really be called `a,b` or `#1`.
            await self._require(_features_of_address(request.to or ""))
            raise
        except Unsettled as error:
            self._remember(request)
            raise Unsettled(
                f"{error.message} The message may or may not have been accepted."
            ) from None
        except anyio.get_cancelled_exc_class():
            self._remember(request)
            raise
        if self._unsettled:
            self._unsettled.pop(_content_hash(request), None)
        return sent

    async def _require(self, needed: list[str]) -> None:
        if not needed:
            return
        me = await self._client.call(api.ME, Empty())
        for feature in needed:
            features.require(feature, me.features)

    async def _check_size(self, request: Send) -> None:
        """Refuse text that the relay would refuse, before it is scanned or uploaded.

        An operator can raise the limit, so the relay is asked for it, but only about large text.
        """
        body_size = len(request.body.encode())
        summary_length = len(request.summary or "")
        if max(body_size, summary_length) <= _USUAL_BODY_BYTES:
            return
        limit = (await self._client.call(api.ME, Empty())).body_bytes
        if limit is None:
            # The first release does not tell its limit, and so must judge for itself.
            return
        if body_size > limit:
            raise TooLarge(
                f"The body has {body_size} bytes; the limit is {limit} (body_bytes). {SEND_AS_FILE}"
            )
        if summary_length > max(limit, _USUAL_BODY_BYTES):
            raise TooLarge(
                f"The summary has {summary_length} characters, far over the limit "
                "(summary_chars). Make it one line."
            )

    def _remember(self, request: Send) -> None:
        now = time.monotonic()
        self._unsettled = {
            content: earlier
            for content, earlier in self._unsettled.items()
            if earlier.forget_at > now
        }
        self._unsettled[_content_hash(request)] = _UnsettledSend(
            idempotency_key=request.idempotency_key,
            forget_at=now + _RETRY_WINDOW_SECONDS,
        )
