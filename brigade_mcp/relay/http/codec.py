"""Requests in and replies out."""

import math
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json, to_json
from starlette.requests import Request
from starlette.responses import Response

from brigade_mcp.wire.api import Endpoint, Q
from brigade_mcp.wire.errors import BrigadeError, InvalidInput, TooLarge, Unauthenticated, invalid
from brigade_mcp.wire.model import ErrorDetail, ErrorReply, Model


async def read_body(request: Request, limit: int) -> bytes:
    """Refuses by the declared length where there is one, else as soon as the limit is passed."""
    body = b""
    declared = int(request.headers.get("content-length", 0))
    while declared <= limit and len(body) <= limit:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise InvalidInput("The request was cut off.")
        body += bytes(message.get("body", b""))
        if not message.get("more_body") and len(body) <= limit:
            return body
    raise TooLarge(f"The request is larger than {limit} bytes, more than any body within body_bytes needs. Send less.")


def parse(endpoint: Endpoint[Q, Any], request: Request, body: bytes) -> Q:
    try:
        fields = from_json(body or b"{}", allow_inf_nan=False) if endpoint.has_body else dict(request.query_params)
    except ValueError as error:
        raise InvalidInput(f"The request is not valid JSON in UTF-8: {error}.") from None
    if not isinstance(fields, dict):
        raise InvalidInput("The request must be a JSON object.")
    try:
        return endpoint.request.model_validate(fields | request.path_params, strict=endpoint.has_body)
    except ValidationError as error:
        raise invalid(error) from None


def reply(model: Model) -> Response:
    return Response(to_json(model), media_type="application/json")


def error_reply(error: BrigadeError) -> ErrorReply:
    return ErrorReply(error=ErrorDetail(code=error.code, message=error.message, retry_after=error.retry_after))


def failure(error: BrigadeError, status: int | None = None) -> Response:
    response = reply(error_reply(error))
    response.status_code = status or error.http_status
    if error.retry_after:
        response.headers["retry-after"] = str(math.ceil(error.retry_after))
    if isinstance(error, Unauthenticated):
        response.headers["www-authenticate"] = "Bearer"
    return response
