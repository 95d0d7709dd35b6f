"""The HTTP adapter: one typed call for every endpoint, with retries that repeat no effect."""

import json
import random
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from functools import lru_cache
from typing import Any, Self
from urllib.parse import quote

import anyio
import httpx
from pydantic import ValidationError

from brigade_mcp import __version__
from brigade_mcp.client import transport
from brigade_mcp.client.events import Follower
from brigade_mcp.client.stream import EventStream
from brigade_mcp.local.credentials import Credentials
from brigade_mcp.wire.api import Endpoint, Q, R
from brigade_mcp.wire.errors import BrigadeError, InvalidInput, TooLarge, Unavailable
from brigade_mcp.wire.messages import StreamEvent

ATTEMPTS = 5
_RETRY_FOR_SECONDS = 12
_USER_AGENT = f"brigade/{__version__}"


class Unsettled(Unavailable):
    """No answer came, and the request may or may not have taken effect."""


def backoff(first: float = 0.2, most: float = 8) -> Iterator[float]:
    """Doubling waits, jittered so that a whole team does not come back in the same instant."""
    while True:
        yield first * random.uniform(0.5, 1)
        first = min(most, 2 * first)


class _Retries:
    """How many more times, and for how long, one request may be tried."""

    def __init__(self, attempts: int) -> None:
        self._attempts_left = attempts
        self._deadline = anyio.current_time() + _RETRY_FOR_SECONDS
        self._waits = backoff()

    async def wait(self, error: BrigadeError) -> bool:
        """Wait until the next attempt is due. Returns False, at once, if there is to be none."""
        self._attempts_left -= 1
        asked_for = error.retry_after or 0
        if self._attempts_left <= 0 or anyio.current_time() + asked_for > self._deadline:
            return False
        await anyio.sleep(max(asked_for, next(self._waits)))
        return True


class RelayClient:
    """Connections to one relay, as one token. Every failure is raised as a `BrigadeError`.

    `credentials` may be replaced by others for the same address, as after a token's rotation.
    """

    def __init__(self, credentials: Credentials) -> None:
        self.credentials = credentials
        self._http = transport.open_http(credentials.address, allow_http=credentials.allow_http)
        self._follower = Follower(self)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        with anyio.CancelScope(shield=True):
            await self._http.aclose()

    @property
    def is_polling(self) -> bool:
        """Whether `events` has found that streams are buffered, and uses long polls instead."""
        return self._follower.is_polling

    async def call(
        self,
        endpoint: Endpoint[Q, R],
        request: Q,
        *,
        attempts: int = ATTEMPTS,
        wait: float = 0,
        content: Callable[[], AsyncIterator[bytes]] | None = None,
    ) -> R:
        """Make a request. `wait` is how long the relay may hold it on purpose, as in a poll.

        For an upload, `content` gives the file's bytes, afresh for each attempt.
        """
        address = self.credentials.address
        retries = _Retries(attempts)
        may_have_arrived = False
        while True:
            outgoing = self._build(
                endpoint,
                request,
                silence=transport.SILENCE_SECONDS + wait,
                content=content() if content else None,
            )
            try:
                response = await self._http.send(outgoing)
            except httpx.HTTPError as failure:
                error = transport.translate(failure, address)
                left = not transport.never_left(failure)
            else:
                reply = _parse(endpoint, response)
                if reply is not None:
                    return reply
                error = transport.refusal(response, address)
                left = True

            if isinstance(error, Unavailable) and not error.retry_after:
                may_have_arrived = may_have_arrived or left
            elif not isinstance(error, transport.ProxyBusy):
                raise error
            is_safe_to_repeat = endpoint.repeatable or not may_have_arrived
            if not (is_safe_to_repeat and await retries.wait(error)):
                raise Unsettled(error.message) if may_have_arrived else error

    def events(self, endpoint: Endpoint[Q, StreamEvent], request: Q) -> AsyncGenerator[StreamEvent]:
        """The events of `api.STREAM` or `api.CHANGES`, by long polls if a proxy buffers streams.

        It ends only by raising: `Unavailable` once the link is cut or falls silent.
        """
        return self._follower.follow(endpoint, request)

    async def read(self, endpoint: Endpoint[Q, Any], request: Q) -> AsyncGenerator[bytes]:
        """The body of a reply that is a file, piece by piece."""
        address = self.credentials.address
        outgoing = self._build(endpoint, request, silence=transport.SILENCE_SECONDS)
        try:
            response = await self._http.send(outgoing, stream=True)
            try:
                if response.status_code != 200:
                    await response.aread()
                    raise transport.refusal(response, address)
                async for piece in response.aiter_raw():
                    yield piece
            finally:
                with anyio.CancelScope(shield=True):
                    await response.aclose()
        except httpx.HTTPError as failure:
            raise transport.translate(failure, address) from None

    async def download(self, path: str, *, max_bytes: int) -> bytes:
        """Fetch a file that the relay serves to anyone, such as its release. No token is sent."""
        address = self.credentials.address
        timeout = httpx.Timeout(transport.SILENCE_SECONDS, connect=transport.CONNECT_SECONDS)
        headers = {"user-agent": _USER_AGENT, "accept-encoding": "identity"}
        content = bytearray()
        try:
            async with self._http.stream(
                "GET", address.url + path, headers=headers, timeout=timeout
            ) as response:
                if response.status_code != 200:
                    await response.aread()
                    raise transport.refusal(response, address)
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > max_bytes:
                        raise TooLarge(f"{address.url}{path} is larger than {max_bytes} bytes.")
        except httpx.HTTPError as failure:
            raise transport.translate(failure, address) from None
        return bytes(content)

    def new_stream(self) -> EventStream:
        """A stream that is not yet open. Most callers want `events`."""
        return EventStream(self._http, self.credentials.address)

    async def open_stream(
        self, stream: EventStream, endpoint: Endpoint[Q, Any], request: Q
    ) -> None:
        """Connect the stream, and try again while a proxy limits requests."""
        retries = _Retries(ATTEMPTS)
        while True:
            try:
                return await stream.open(self._build(endpoint, request, silence=None))
            except transport.ProxyBusy as error:
                if not await retries.wait(error):
                    raise

    def _build(
        self,
        endpoint: Endpoint[Q, Any],
        request: Q,
        *,
        silence: float | None,
        content: AsyncIterator[bytes] | None = None,
    ) -> httpx.Request:
        fields = request.model_dump(exclude_defaults=True)
        url = self.credentials.address.url + _fill_path(endpoint.path, fields)
        headers = {"content-type": "application/json", "user-agent": _USER_AGENT}
        if self.credentials.token:
            headers["authorization"] = f"Bearer {self.credentials.token}"
        timeout = {
            "connect": transport.CONNECT_SECONDS,
            "pool": transport.SILENCE_SECONDS,
            "write": transport.SILENCE_SECONDS,
            "read": silence,
        }
        query = None
        body: bytes | AsyncIterator[bytes] | None = content
        if content is not None:
            query = fields
            headers["content-type"] = "application/octet-stream"
            headers["content-length"] = str(fields["bytes"])
        elif endpoint.has_body:
            body = json.dumps(fields, ensure_ascii=False).encode()
        elif fields:
            query = fields
        return httpx.Request(
            endpoint.method,
            _parse_url(url),
            params=query,
            content=body,
            headers=headers,
            extensions={"timeout": timeout},
        )


@lru_cache(maxsize=32)
def _parse_url(url: str) -> httpx.URL:
    """Parsing is half the cost of building a request, and most requests go to the same few URLs."""
    return httpx.URL(url)


def _fill_path(path: str, fields: dict[str, Any]) -> str:
    """Move the fields that the path names out of `fields`, and into the path."""
    for name in list(fields):
        placeholder = f"{{{name}}}"
        if placeholder in path:
            value = fields.pop(name)
            if "/" in value or not value.strip("."):
                raise InvalidInput(f"That is no {name.replace('_', ' ')}: it would read as a path.")
            path = path.replace(placeholder, quote(value, safe=""))
    return path


def _parse(endpoint: Endpoint[Any, R], response: httpx.Response) -> R | None:
    """The endpoint's reply, or None if the response is something else."""
    if response.status_code != 200:
        return None
    try:
        return endpoint.reply.model_validate_json(response.content)
    except ValidationError:
        return None
