"""The OpenAPI document, made from the endpoint table and its models."""

from functools import cache
from typing import Any

from pydantic.json_schema import models_json_schema

from brigade_mcp import __version__
from brigade_mcp.relay.http.routes import ENDPOINTS, STREAMS
from brigade_mcp.wire.api import Endpoint
from brigade_mcp.wire.model import ErrorReply, Model

_SCHEMAS = "#/components/schemas/"


def _content(model: type[Model], media_type: str = "application/json") -> dict[str, Any]:
    return {media_type: {"schema": {"$ref": _SCHEMAS + model.__name__}}}


def _operation(endpoint: Endpoint[Any, Any]) -> dict[str, Any]:
    schema = endpoint.request.model_json_schema()
    fields, required = schema["properties"], schema.get("required", [])
    in_path = [name for name in fields if f"{{{name}}}" in endpoint.path]
    rest = [name for name in fields if name not in in_path]
    if endpoint in STREAMS:
        success = {
            "description": "Each `data:` line is a StreamEvent; the last may be an ErrorReply."
        }
        content: dict[str, Any] = {"text/event-stream": {"schema": {"type": "string"}}}
    else:
        success, content = {"description": "Success."}, _content(endpoint.reply)
    operation = {
        "summary": endpoint.summary,
        "description": f"Open to: {endpoint.access}.",
        "security": [] if endpoint.access == "anyone" else [{"token": []}],
        "parameters": [
            {
                "name": name,
                "in": "path" if name in in_path else "query",
                "required": name in required,
                "schema": fields[name].get("anyOf", [fields[name]])[0],  # a query cannot spell null
            }
            for name in in_path + ([] if endpoint.has_body else rest)
        ],
        "responses": {
            "200": {**success, "content": content},
            **{
                status: {"description": "An error.", "content": _content(ErrorReply)}
                for status in ("4XX", "503")
            },
        },
    }
    if endpoint.has_body:
        needed = [name for name in required if name in rest]
        body = {
            "type": "object",
            "properties": {name: fields[name] for name in rest},
            "required": needed,
        }
        operation["requestBody"] = {
            "required": bool(needed),
            "content": {"application/json": {"schema": body}},
        }
    return operation


@cache
def document() -> dict[str, Any]:
    paths: dict[str, dict[str, Any]] = {}
    for endpoint in ENDPOINTS:
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = _operation(endpoint)
    replies: dict[type[Model], None] = dict.fromkeys(
        [ErrorReply, *(endpoint.reply for endpoint in ENDPOINTS)]
    )
    _, schemas = models_json_schema(
        [(model, "serialization") for model in replies], ref_template=_SCHEMAS + "{model}"
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "Brigade relay", "version": __version__},
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
