"""The asking side of the bridge, for programs that have no client of their own."""

import json
import os
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from brigade_mcp.bridge.errors import BadRequest, CompletionFailed, CompletionTimeout
from brigade_mcp.bridge.folder import Folder, publish
from brigade_mcp.bridge.limits import LIFETIME_SECONDS, MAX_REQUEST_BYTES

_POLL_SECONDS = 0.02
# The file protocol has these fields, although no monitor can honour them.
_IGNORED_FIELDS = {"temperature": 1.0, "max_tokens": 4096, "model": "sonnet"}

Prompt = str | Sequence[Mapping[str, Any]]


class Completion(NamedTuple):
    """The model's answer to one request."""

    content: str
    model: str
    stop_reason: str


def _encode(request_id: str, prompt: Prompt, system: str) -> bytes:
    if isinstance(prompt, str):
        prompt = [{"role": "user", "content": prompt}]
    try:
        messages = [dict(message) for message in prompt]
        request = {"id": request_id, "system": system, "messages": messages, **_IGNORED_FIELDS}
        data = json.dumps(request, ensure_ascii=False).encode()
    except (TypeError, ValueError) as error:
        raise BadRequest(
            f"The prompt must be text, or messages with a role and a content: {error}."
        ) from None
    if not messages:
        raise BadRequest("There are no messages.")
    if len(data) > MAX_REQUEST_BYTES:
        raise BadRequest(
            f"The request is {len(data):,} bytes, and the limit is {MAX_REQUEST_BYTES:,} (8 MiB)."
        )
    return data


def _decode(data: bytes) -> Completion:
    try:
        response = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise CompletionFailed(f"The response is not JSON: {error}.") from None
    if isinstance(response, dict) and "error" in response:
        raise CompletionFailed(str(response["error"] or "The monitor gave no reason."))
    if not isinstance(response, dict) or not isinstance(response.get("content"), str):
        raise CompletionFailed("The response has no content.")
    return Completion(
        content=response["content"],
        model=str(response.get("model", "")),
        stop_reason=str(response.get("stop_reason", "")),
    )


class _Pending(NamedTuple):
    request_id: str
    deadline: float


class _Client:
    def __init__(
        self, folder: str | os.PathLike[str] | None = None, *, timeout: float = LIFETIME_SECONDS
    ) -> None:
        if not 0 < timeout <= LIFETIME_SECONDS:
            raise BadRequest(
                f"timeout must be over 0 and at most {LIFETIME_SECONDS} s, when a request expires."
            )
        self._folder = Folder(folder)
        self._timeout = timeout

    @contextmanager
    def _submit(self, prompt: Prompt, system: str) -> Iterator[_Pending]:
        """Publish a request, and remove it and its response however the block ends."""
        request_id = str(uuid.uuid4())
        data = _encode(request_id, prompt, system)
        self._folder.prepare()
        try:
            publish(self._folder.request(request_id), data)
            yield _Pending(request_id, deadline=time.monotonic() + self._timeout)
        finally:
            self._folder.request(request_id).unlink(missing_ok=True)
            self._folder.response(request_id).unlink(missing_ok=True)

    def _poll(self, pending: _Pending) -> Completion | None:
        try:
            return _decode(self._folder.response(pending.request_id).read_bytes())
        except FileNotFoundError:
            if time.monotonic() < pending.deadline:
                return None
        raise CompletionTimeout(
            f"No response in {self._timeout:g} s. "
            f"Is /brigade:bridge-monitor running on {self._folder.root}?"
        )


class Client(_Client):
    """Asks a monitoring session for completions. One client may be shared between threads."""

    def complete(self, prompt: Prompt, *, system: str = "") -> Completion:
        """`prompt` is one user message, or a list of `{"role": ..., "content": ...}`."""
        with self._submit(prompt, system) as pending:
            while True:
                completion = self._poll(pending)
                if completion is not None:
                    return completion
                time.sleep(_POLL_SECONDS)


class AsyncClient(_Client):
    """`Client` for async code. Cancelling a call withdraws its request."""

    async def complete(self, prompt: Prompt, *, system: str = "") -> Completion:
        """`prompt` is one user message, or a list of `{"role": ..., "content": ...}`."""
        import anyio

        with self._submit(prompt, system) as pending:
            while True:
                completion = self._poll(pending)
                if completion is not None:
                    return completion
                await anyio.sleep(_POLL_SECONDS)
