"""The answers that a one-shot run can be given before the SDK is loaded.

This is no second implementation of the protocol. It knows a few ordinary requests, and leaves any
other to the SDK. tests/server/test_head_start.py proves each answer equal to the SDK's own.
"""

import json
from typing import Any

from brigade_mcp import __version__
from brigade_mcp.host.protocol import EventKind, HookAnswer, Host
from brigade_mcp.server.listing import HOOK_TOOL, SERVER_NAME, describe_tools, saved_tools
from brigade_mcp.wire.text import safe_json

# A connection of these versions opens with `initialize`.
HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
# This one has no handshake. Each request names the version and the client in its `_meta`.
MODERN_VERSION = "2026-07-28"

_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_CLIENT_KEY = "io.modelcontextprotocol/clientInfo"
_CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
_SERVER_KEY = "io.modelcontextprotocol/serverInfo"

_SERVER = {"name": SERVER_NAME, "version": __version__}
_CAPABILITIES = {"tools": {"listChanged": False}}
_NOT_CACHED = {"cacheScope": "private", "ttlMs": 0}

# Nothing is pushed into a one-shot run, so these hooks only tell the server how the run goes.
_SILENT_EVENTS = (EventKind.PROMPT, EventKind.TOOLS_DONE, EventKind.TURN_END)

Json = dict[str, Any]


class LeftToSdk(Exception):
    """The message is not one of the few whose answer is known in advance."""


def _name_and_version(client: object) -> tuple[str, str]:
    match client:
        case {"name": str(name), "version": str(version)}:
            return name, version
    raise LeftToSdk


class FirstAnswers:
    """Answers the opening of one connection.

    Reading a hook changes the host's state, so `host` must not be the one that the server uses.
    """

    def __init__(self, host: Host) -> None:
        self._host = host
        self._is_modern = False
        self._handshake_client: tuple[str, str] | None = None

    def answer(self, line: bytes) -> Json | None:
        """The response to one line of input, or None if it needs none. This raises `LeftToSdk`."""
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            raise LeftToSdk from None
        match message:
            case {"jsonrpc": "2.0", "id": int() | str() as request_id, "method": str(method)}:
                params = message.get("params", {})
                if isinstance(params, dict) and not isinstance(request_id, bool):
                    result = self._result(method, params)
                    return {"jsonrpc": "2.0", "id": request_id, "result": result}
            case {"jsonrpc": "2.0", "method": "notifications/initialized"} if "id" not in message:
                return None
        raise LeftToSdk

    def _result(self, method: str, params: Json) -> Json:
        metadata = params.get("_meta", {})
        if not isinstance(metadata, dict):
            raise LeftToSdk
        if _VERSION_KEY in metadata:
            return self._modern_result(method, params, metadata)
        return self._handshake_result(method, params)

    def _modern_result(self, method: str, params: Json, metadata: Json) -> Json:
        is_usual = metadata[_VERSION_KEY] == MODERN_VERSION
        is_complete = isinstance(metadata.get(_CAPABILITIES_KEY), dict)
        if self._handshake_client or not (is_usual and is_complete):
            raise LeftToSdk
        self._is_modern = True
        client = _name_and_version(metadata.get(_CLIENT_KEY))
        if method == "server/discover" and self._host.allows_discovery:
            result = {
                "supportedVersions": [MODERN_VERSION],
                "capabilities": _CAPABILITIES,
                "instructions": self._host.wording.instructions,
                **_NOT_CACHED,
            }
        elif method == "tools/list":
            result = self._list_tools(params, client) | _NOT_CACHED
        else:
            result = self._call_hook(method, params)
        return result | {"resultType": "complete", "_meta": {_SERVER_KEY: _SERVER}}

    def _handshake_result(self, method: str, params: Json) -> Json:
        if self._is_modern:
            raise LeftToSdk
        if self._handshake_client is None:
            return self._initialize(method, params)
        if method == "tools/list":
            return self._list_tools(params, self._handshake_client)
        return self._call_hook(method, params)

    def _initialize(self, method: str, params: Json) -> Json:
        version = params.get("protocolVersion")
        is_complete = isinstance(params.get("capabilities"), dict)
        if method != "initialize" or version not in HANDSHAKE_VERSIONS or not is_complete:
            raise LeftToSdk
        self._handshake_client = _name_and_version(params.get("clientInfo"))
        return {
            "protocolVersion": version,
            "capabilities": _CAPABILITIES,
            "serverInfo": _SERVER,
            "instructions": self._host.wording.instructions,
        }

    def _list_tools(self, params: Json, client: tuple[str, str]) -> Json:
        if params.keys() - {"_meta"}:
            raise LeftToSdk
        name, version = client
        approval_metadata = self._host.approval_metadata(client_name=name, client_version=version)
        return {"tools": describe_tools(saved_tools(), self._host, approval_metadata)}

    def _call_hook(self, method: str, params: Json) -> Json:
        is_plain_call = method == "tools/call" and params.keys() <= {"name", "arguments", "_meta"}
        if not is_plain_call or params.get("name") != HOOK_TOOL:
            raise LeftToSdk
        arguments = params.get("arguments")
        if not isinstance(arguments, dict):
            raise LeftToSdk
        if not all(isinstance(value, str) for value in arguments.values()):
            raise LeftToSdk
        event = self._host.read_event(arguments)
        if event.kind not in _SILENT_EVENTS:
            raise LeftToSdk
        text = safe_json(self._host.write_answer(event, HookAnswer()))
        return {"content": [{"type": "text", "text": text}], "isError": False}
