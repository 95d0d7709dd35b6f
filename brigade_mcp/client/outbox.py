"""Sending a message so that it goes once, and carries no secret."""

import time
from typing import Any

import anyio

from brigade_mcp.client.relay import RelayClient, Unsettled
from brigade_mcp.wire import api
from brigade_mcp.wire.ids import digest, new_key
from brigade_mcp.wire.messages import Send, Sent
from brigade_mcp.wire.secrets import refuse_secrets

_RETRY_WINDOW_SECONDS = 600


def _payload(request: Send) -> str:
    return digest(request.model_dump_json(exclude={"idempotency_key", "from_session_id"}))


class Outbox:
    """Remembers the key of a send that got no answer, so that sending the same again cannot duplicate it."""

    def __init__(self, client: RelayClient) -> None:
        self._client = client
        self._unsettled: dict[str, tuple[str, float]] = {}

    def prepare(self, **fields: Any) -> Send:
        request = Send(idempotency_key=fields.pop("idempotency_key", None) or new_key(), **fields)
        refuse_secrets(body=request.body, summary=request.summary, recipient=request.to)
        if self._unsettled:
            key, until = self._unsettled.pop(_payload(request), ("", 0))
            if time.monotonic() < until:
                request.idempotency_key = key
                self._remember(request)
        return request

    def _remember(self, request: Send) -> None:
        self._unsettled[_payload(request)] = (
            request.idempotency_key,
            time.monotonic() + _RETRY_WINDOW_SECONDS,
        )

    async def send(self, request: Send) -> Sent:
        try:
            sent = await self._client.call(api.SEND, request)
        except Unsettled as error:
            self._remember(request)
            raise Unsettled(
                f"{error.message} The message may or may not have been accepted."
            ) from None
        except anyio.get_cancelled_exc_class():
            self._remember(request)
            raise
        if self._unsettled:
            self._unsettled.pop(_payload(request), None)
        return sent
