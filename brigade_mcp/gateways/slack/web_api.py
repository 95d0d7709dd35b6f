"""Slack's Web API: its rate limits, its pages, and its errors in words that hold no token."""

import logging
import re
from collections.abc import AsyncIterator, Mapping
from typing import Any

import aiohttp
import anyio
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from brigade_mcp import Unauthenticated, Unavailable
from brigade_mcp.gateways.slack.patience import patiently

log = logging.getLogger(__name__)

# The SDK's own lines quote messages and the socket's address, which holds a ticket.
SILENT = logging.Logger("slack_sdk", level=logging.CRITICAL + 1)

_PAGE_SIZE = 200
_MOST_PAGES = 50
_USUAL_RETRY_SECONDS = 30
_BAD_TOKEN = (
    "account_inactive",
    "invalid_auth",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
)
# After the first two, Slack says, the call may have taken effect.
_PASSING = ("fatal_error", "internal_error", "request_timeout", "service_unavailable")


class SlackRefusal(Exception):
    """Slack turned a call down, and would do so again. `code` is its word for why."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


class WebApi:
    """Calls with one token. `variable` is where that came from, for errors to name."""

    def __init__(self, url: str, token: str, *, variable: str) -> None:
        # By default the SDK repeats a call whose connection broke, which could post twice.
        self.client = AsyncWebClient(token=token, base_url=url, logger=SILENT, retry_handlers=[])
        self._variable = variable
        self._limited_until: dict[str, float] = {}

    async def write(self, method: str, **arguments: object) -> AsyncSlackResponse:
        """Call a method that takes JSON. After `Unavailable`, it may or may not have worked."""
        return await self._call(method, json=_given(arguments))

    async def read(self, method: str, **arguments: object) -> AsyncSlackResponse:
        return await self._call(method, http_verb="GET", params=_given(arguments))

    async def messages(self, method: str, **arguments: object) -> AsyncIterator[dict[str, Any]]:
        """The messages of a history or of a thread, from all its pages."""
        arguments["limit"] = _PAGE_SIZE
        for _ in range(_MOST_PAGES):
            page = await patiently(lambda: self.read(method, **arguments))
            for message in page.get("messages") or []:
                yield message
            arguments["cursor"] = (page.get("response_metadata") or {}).get("next_cursor")
            if not arguments["cursor"]:
                return
        log.warning("Read only the first %d pages of %s.", _MOST_PAGES, method)

    async def _call(self, method: str, **request: Any) -> AsyncSlackResponse:
        while True:
            await anyio.sleep_until(self._limited_until.get(method, 0))
            try:
                return await self.client.api_call(method, **request)
            except SlackApiError as error:
                response = error.response
            except (aiohttp.ClientError, OSError) as error:
                raise Unavailable(f"Slack cannot be reached ({type(error).__name__}).") from None
            if not isinstance(response, AsyncSlackResponse):
                raise Unavailable(f"Slack's answer to {method} is not JSON.")
            code = _error_code(response)
            if response.status_code != 429 and code != "ratelimited":
                raise self._failure(method, response.status_code, code)
            seconds = _retry_after(response.headers)
            log.info("Slack limits the rate of %s. Waiting %d s.", method, seconds)
            self._limited_until[method] = anyio.current_time() + seconds

    def _failure(self, method: str, status: int, code: str | None) -> Exception:
        if code in _BAD_TOKEN:
            return Unauthenticated(f"Slack does not accept {self._variable} ({code}).")
        if code is None or code in _PASSING or status >= 500:
            return Unavailable(f"Slack failed at {method} ({code or f'HTTP {status}'}).")
        return SlackRefusal(code)


def _given(arguments: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in arguments.items() if value is not None}


def _error_code(response: AsyncSlackResponse) -> str | None:
    code = response.data.get("error") if isinstance(response.data, dict) else None
    return code if isinstance(code, str) and re.fullmatch(r"\w{1,64}", code) else None


def _retry_after(headers: Mapping[str, str]) -> int:
    value = headers.get("Retry-After", "")
    return max(int(value), 1) if value.isdecimal() else _USUAL_RETRY_SECONDS
