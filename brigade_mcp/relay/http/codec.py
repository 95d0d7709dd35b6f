"""Requests in and replies out.

These work on ASGI's own types, which cost less than Starlette's, because the short-cut for sends
shares them.
"""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json
from starlette.datastructures import QueryParams
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from brigade_mcp.wire.api import Endpoint, Q
from brigade_mcp.wire.errors import BrigadeError, InvalidInput, Unauthenticated, invalid
from brigade_mcp.wire.model import ErrorDetail, ErrorReply, Model

Headers = Mapping[bytes, bytes]

# The keys under which an endpoint leaves its name and its caller in the scope, for the middleware.
ROUTE = "brigade.route"
CALLER = "brigade.caller"
# The web app leaves a browser's token under this key. It is None for one that has no cookie.
BROWSER_TOKEN = "brigade.browser_token"

_USER_AGENT = re.compile(rb"brigade/(\d{1,6}\.\d{1,6}\.\d{1,6}[0-9a-z.+-]{0,20})(?: |$)")
_USER_AGENT_BYTES_READ = 64
_JSON = (b"content-type", b"application/json")


def route_name(endpoint: Endpoint[Any, Any]) -> str:
    """What logs and metrics call an endpoint. It holds no id, unlike a request's path."""
    return f"{endpoint.method} {endpoint.path}"


def token(headers: Headers) -> str:
    """The request's bearer token."""
    scheme, _, value = headers.get(b"authorization", b"").decode("latin-1").partition(" ")
    value = value.strip()
    if not value or scheme.lower() != "bearer":
        raise Unauthenticated("Send a token in the header `Authorization: Bearer …`.")
    return value


def token_in(scope: Scope) -> str:
    """The request's token. In the web app only a cookie counts, and elsewhere only the header."""
    if BROWSER_TOKEN not in scope:
        return token(dict(scope["headers"]))
    browser_token: str | None = scope[BROWSER_TOKEN]
    if browser_token is None:
        raise Unauthenticated("This browser is not signed in.")
    return browser_token


def version(headers: Headers) -> str | None:
    """The version of Brigade that made the request, or None for another program."""
    return _version_in(headers.get(b"user-agent", b"")[:_USER_AGENT_BYTES_READ])


@lru_cache(maxsize=64)
def _version_in(user_agent: bytes) -> str | None:
    match = _USER_AGENT.match(user_agent)
    return match[1].decode() if match else None


async def read_body(receive: Receive) -> bytes:
    """The whole body. Whoever supplies `receive` bounds its size."""
    parts = []
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise InvalidInput("The request was cut off.")
        parts.append(message.get("body", b""))
        if not message.get("more_body"):
            return b"".join(parts)


def parse_body(
    endpoint: Endpoint[Q, Any], body: bytes, path_params: Mapping[str, str] | None = None
) -> Q:
    """The request's model. The parser refuses JSON that is nested too deeply."""
    try:
        fields = from_json(body or b"{}", allow_inf_nan=False)
    except ValueError as error:
        raise InvalidInput(f"The request is not valid JSON in UTF-8: {error}.") from None
    if not isinstance(fields, dict):
        raise InvalidInput("The request must be a JSON object.")
    if path_params:
        fields.update(path_params)
    return _validate(endpoint, fields, strict=True)


def parse_query(endpoint: Endpoint[Q, Any], query: bytes, path_params: Mapping[str, str]) -> Q:
    """The request's model. A query has only text, so numbers and flags are converted."""
    return _validate(endpoint, {**QueryParams(query), **path_params}, strict=False)


def _validate(endpoint: Endpoint[Q, Any], fields: dict[str, Any], *, strict: bool) -> Q:
    try:
        request: Q = endpoint.request.__pydantic_validator__.validate_python(fields, strict=strict)
    except ValidationError as error:
        raise invalid(error) from None
    return request


def encode(model: Model) -> bytes:
    return model.__pydantic_serializer__.to_json(model)


async def reply(send: Send, body: bytes) -> None:
    """Answer with 200 and this JSON."""
    headers = [(b"content-length", b"%d" % len(body)), _JSON]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})


def error_reply(error: BrigadeError) -> ErrorReply:
    detail = ErrorDetail(code=error.code, message=error.message, retry_after=error.retry_after)
    return ErrorReply(error=detail)


def failure(error: BrigadeError) -> Response:
    """The response that reports an error."""
    response = Response(
        encode(error_reply(error)),
        status_code=error.http_status,
        media_type="application/json",
    )
    if error.retry_after:
        response.headers["retry-after"] = str(math.ceil(error.retry_after))
    if isinstance(error, Unauthenticated):
        response.headers["www-authenticate"] = "Bearer"
    return response
