"""Requests in and replies out. The busy path uses ASGI's own types, which cost less than Starlette's."""

import math
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json, to_json
from starlette.datastructures import QueryParams
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from brigade_mcp.wire.api import Endpoint, Q
from brigade_mcp.wire.errors import BrigadeError, InvalidInput, TooLarge, Unauthenticated, invalid
from brigade_mcp.wire.model import ErrorDetail, ErrorReply, Model


def header(scope: Scope, name: bytes) -> str:
    for key, value in scope["headers"]:
        if key == name:
            return str(value, "latin-1")
    return ""


async def read_body(scope: Scope, receive: Receive, limit: int) -> bytes:
    """Refuses by the declared length where there is one, else as soon as the limit is passed."""
    body = b""
    declared = int(header(scope, b"content-length") or 0)
    while declared <= limit and len(body) <= limit:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise InvalidInput("The request was cut off.")
        body += bytes(message.get("body", b""))
        if not message.get("more_body") and len(body) <= limit:
            return body
    raise TooLarge(
        f"The request is larger than {limit} bytes, more than any body within body_bytes needs. Send less."
    )


def parse(endpoint: Endpoint[Q, Any], scope: Scope, body: bytes | None) -> Q:
    try:
        fields = (
            dict(QueryParams(scope["query_string"]))
            if body is None
            else from_json(body or b"{}", allow_inf_nan=False)
        )
    except ValueError as error:
        raise InvalidInput(f"The request is not valid JSON in UTF-8: {error}.") from None
    if not isinstance(fields, dict):
        raise InvalidInput("The request must be a JSON object.")
    fields.update(scope.get("path_params", ()))
    try:
        request: Q = endpoint.request.__pydantic_validator__.validate_python(
            fields, strict=body is not None
        )
    except ValidationError as error:
        raise invalid(error) from None
    return request


async def reply(model: Model, scope: Scope, receive: Receive, send: Send) -> None:
    body = model.__pydantic_serializer__.to_json(model)
    headers = [(b"content-length", b"%d" % len(body)), (b"content-type", b"application/json")]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})


def error_reply(error: BrigadeError) -> ErrorReply:
    return ErrorReply(
        error=ErrorDetail(code=error.code, message=error.message, retry_after=error.retry_after)
    )


def failure(error: BrigadeError, status: int | None = None) -> Response:
    response = Response(
        to_json(error_reply(error)), status or error.http_status, media_type="application/json"
    )
    if error.retry_after:
        response.headers["retry-after"] = str(math.ceil(error.retry_after))
    if isinstance(error, Unauthenticated):
        response.headers["www-authenticate"] = "Bearer"
    return response
