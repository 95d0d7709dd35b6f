"""The HTTP adapter: one typed call for every endpoint, with bounded retries that cannot repeat an effect."""

import json
import random
from collections.abc import AsyncGenerator, Iterator
from typing import Any, Self
from urllib.parse import quote

import anyio
import httpx
from pydantic import ValidationError

from brigade_mcp.client.transport import TIMEOUT, never_left, open_http, translate
from brigade_mcp.local.credentials import Credentials
from brigade_mcp.wire.api import Endpoint, Q, R
from brigade_mcp.wire.errors import (
    BY_CODE,
    BrigadeError,
    InvalidInput,
    NotFound,
    TooLarge,
    Unavailable,
)
from brigade_mcp.wire.messages import StreamEvent
from brigade_mcp.wire.model import ErrorReply

ATTEMPTS = 5
_RETRY_FOR_SECONDS = 12


class Unsettled(Unavailable):
    """No answer came, and the request may or may not have taken effect."""


def backoff(first: float = 0.2, most: float = 8) -> Iterator[float]:
    """Doubling waits, jittered so that a whole team does not come back in the same instant."""
    while True:
        yield first * random.uniform(0.5, 1)
        first = min(most, 2 * first)


def _as_error(content: bytes | str) -> BrigadeError | None:
    try:
        detail = ErrorReply.model_validate_json(content).error
    except ValidationError:
        return None
    return BY_CODE.get(detail.code, Unavailable)(detail.message, retry_after=detail.retry_after)


class RelayClient:
    def __init__(self, credentials: Credentials) -> None:
        self.credentials = (
            credentials  # may be replaced by others for the same address, as after a rotation
        )
        self._http = open_http(credentials.address, allow_http=credentials.allow_http)
        self.is_polling = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        with anyio.CancelScope(shield=True):
            await self._http.aclose()

    def _build(
        self, endpoint: Endpoint[Q, Any], request: Q, timeout: httpx.Timeout = TIMEOUT
    ) -> httpx.Request:
        fields, path = request.model_dump(exclude_defaults=True), endpoint.path
        for name in [name for name in fields if f"{{{name}}}" in path]:
            value = fields.pop(name)
            if "/" in value or not value.strip("."):
                raise InvalidInput(f"That is no {name.replace('_', ' ')}: it would read as a path.")
            path = path.replace(f"{{{name}}}", quote(value, safe=""))
        headers = {
            "content-type": "application/json",
            "user-agent": self._http.headers["user-agent"],
        }
        if self.credentials.token:
            headers["authorization"] = f"Bearer {self.credentials.token}"
        return httpx.Request(
            endpoint.method,
            self.credentials.address.url + path,
            params=fields if fields and not endpoint.has_body else None,
            content=json.dumps(fields, ensure_ascii=False).encode() if endpoint.has_body else None,
            headers=headers,
            extensions={"timeout": timeout.as_dict()},
        )

    def _refusal(self, response: httpx.Response) -> BrigadeError:
        if error := _as_error(response.content):
            return error
        where, status = self.credentials.address.url, response.status_code
        if status >= 500:
            return Unavailable(
                f"The proxy at {where} cannot reach the relay (HTTP {status}). Try again."
            )
        if status == 413:
            return TooLarge(f"The proxy at {where} refuses a request this large. Send less.")
        what = (
            "a redirect, which is never followed"
            if 300 <= status < 400
            else f"HTTP {status}, not as a relay would"
        )
        return NotFound(
            f"{where} answered with {what}. Set the relay's address with `brigade team set-url`."
        )

    async def call(self, endpoint: Endpoint[Q, R], request: Q, *, attempts: int = ATTEMPTS) -> R:
        waits, deadline, unsettled = backoff(), anyio.current_time() + _RETRY_FOR_SECONDS, False
        while True:
            try:
                response = await self._http.send(self._build(endpoint, request))
                if response.status_code == 200:
                    return endpoint.reply.model_validate_json(response.content)
                error, arrived = self._refusal(response), True
            except ValidationError:
                raise self._refusal(response) from None
            except httpx.HTTPError as failure:
                error, arrived = (
                    translate(failure, self.credentials.address),
                    not never_left(failure),
                )
            if not isinstance(error, Unavailable) or error.retry_after:
                raise error
            unsettled, attempts = unsettled or arrived, attempts - 1
            if (
                not attempts
                or anyio.current_time() > deadline
                or (unsettled and not endpoint.repeatable)
            ):
                raise Unsettled(error.message) if unsettled else error
            await anyio.sleep(next(waits))

    async def events(
        self, endpoint: Endpoint[Q, StreamEvent], request: Q
    ) -> AsyncGenerator[StreamEvent]:
        """One connection's events. It ends only by raising, `Unavailable` once the stream is cut or falls silent."""
        try:
            with anyio.fail_after(_RETRY_FOR_SECONDS):
                response = await self._http.send(
                    self._build(endpoint, request, httpx.Timeout(4, read=None)), stream=True
                )
            try:
                lines, silence = response.aiter_lines(), float(_RETRY_FOR_SECONDS)
                if response.status_code != 200:
                    with anyio.fail_after(silence):
                        await response.aread()
                    raise self._refusal(response)
                while True:
                    with anyio.fail_after(silence):
                        while not (line := await anext(lines)).startswith("data:"):
                            pass
                    if line.startswith('data: {"error"') and (error := _as_error(line[5:])):
                        raise error
                    event = StreamEvent.model_validate_json(line[5:])
                    if event.heartbeat_seconds:
                        silence = 1.5 * event.heartbeat_seconds + 1
                    yield event
            finally:
                with anyio.CancelScope(shield=True):
                    await response.aclose()
        except httpx.HTTPError as failure:
            raise translate(failure, self.credentials.address) from None
        except (TimeoutError, StopAsyncIteration, ValidationError):
            raise Unavailable(
                f"The stream from {self.credentials.address.url} was cut or fell silent."
            ) from None
