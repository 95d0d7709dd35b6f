"""The OpenAPI document, made from the endpoint table and its models."""

import json
from functools import cache
from typing import Any

from pydantic.json_schema import models_json_schema

from brigade_mcp import __version__
from brigade_mcp.relay.http.endpoints import ENDPOINTS
from brigade_mcp.relay.services.rules import STREAMS
from brigade_mcp.wire import transfers
from brigade_mcp.wire.api import Endpoint
from brigade_mcp.wire.model import ErrorReply, Model

Json = dict[str, Any]

_SCHEMAS = "#/components/schemas/"
_FILE_CONTENT = {transfers.CONTENT_TYPE: {"schema": {"type": "string", "format": "binary"}}}


@cache
def document() -> bytes:
    """The whole document, as JSON."""
    paths: dict[str, Json] = {}
    for endpoint in ENDPOINTS:
        operations = paths.setdefault(endpoint.path, {})
        operations[endpoint.method.lower()] = _operation(endpoint)
    description = {
        "openapi": "3.1.0",
        "info": {"title": "Brigade relay", "version": __version__},
        "paths": paths,
        "components": {
            "schemas": _reply_schemas(),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
    return json.dumps(description, separators=(",", ":")).encode()


def _reply_schemas() -> Json:
    replies: list[type[Model]] = [ErrorReply, *(endpoint.reply for endpoint in ENDPOINTS)]
    _, schemas = models_json_schema(
        [(model, "serialization") for model in dict.fromkeys(replies)],
        ref_template=_SCHEMAS + "{model}",
    )
    definitions: Json = schemas["$defs"]
    return definitions


def _operation(endpoint: Endpoint[Any, Any]) -> Json:
    schema = endpoint.request.model_json_schema()
    in_path = [name for name in schema["properties"] if f"{{{name}}}" in endpoint.path]
    others = [name for name in schema["properties"] if name not in in_path]
    parameters = [_parameter(schema, name, place="path") for name in in_path]
    is_upload = endpoint in transfers.WITH_CONTENT
    if is_upload or not endpoint.has_body:
        parameters += [_parameter(schema, name, place="query") for name in others]
    operation = {
        "summary": endpoint.summary,
        "description": f"Open to: {endpoint.access}.",
        "security": [] if endpoint.access == "anyone" else [{"token": []}],
        "parameters": parameters,
        "responses": _responses(endpoint),
    }
    if is_upload:
        operation["requestBody"] = {"description": "The file.", "content": _FILE_CONTENT}
    elif endpoint.has_body:
        operation["requestBody"] = _request_body(schema, others)
    return operation


def _parameter(schema: Json, name: str, *, place: str) -> Json:
    field = schema["properties"][name]
    return {
        "name": name,
        "in": place,
        "required": name in schema.get("required", []),
        # A query cannot spell null, so an optional field is described by its other type.
        "schema": field["anyOf"][0] if "anyOf" in field else field,
    }


def _request_body(schema: Json, names: list[str]) -> Json:
    required = [name for name in schema.get("required", []) if name in names]
    body = {
        "type": "object",
        "properties": {name: schema["properties"][name] for name in names},
        "required": required,
    }
    return {"required": bool(required), "content": {"application/json": {"schema": body}}}


def _responses(endpoint: Endpoint[Any, Any]) -> Json:
    if endpoint in STREAMS:
        success = {
            "description": "Each `data:` line is a StreamEvent; the last may be an ErrorReply.",
            "content": {"text/event-stream": {"schema": {"type": "string"}}},
        }
    elif endpoint is transfers.DOWNLOAD:
        success = {"description": "The file. Its ETag is its SHA-256.", "content": _FILE_CONTENT}
    else:
        success = {"description": "Success.", "content": _json_content(endpoint.reply)}
    error = {"description": "An error.", "content": _json_content(ErrorReply)}
    return {"200": success, "4XX": error, "503": error}


def _json_content(model: type[Model]) -> Json:
    return {"application/json": {"schema": {"$ref": _SCHEMAS + model.__name__}}}
