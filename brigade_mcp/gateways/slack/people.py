"""Who a Slack user is, and whether they may reach the team."""

from typing import Any

import anyio

from brigade_mcp import Author
from brigade_mcp.gateways.slack.config import Config
from brigade_mcp.gateways.slack.messages import SlackMessage
from brigade_mcp.gateways.slack.patience import patiently
from brigade_mcp.gateways.slack.web_api import SlackRefusal, WebApi
from brigade_mcp.gateways.slack.workspace import Workspace

# Someone who is made a guest is shut out within this time.
_CACHE_SECONDS = 60
# This leaves room for the id, in the 64 characters of an author's name.
_NAME_CHARS = 40
_NOT_A_FULL_MEMBER = ("is_restricted", "is_ultra_restricted", "is_stranger", "is_external")


class People:
    """Looks users up with `users.info`, and applies the admin's lists."""

    def __init__(self, api: WebApi, config: Config, workspace: Workspace) -> None:
        self._api = api
        self._config = config
        self._workspace = workspace
        self._users: dict[str, dict[str, Any]] = {}
        self._cached_since = anyio.current_time()

    async def allowed_author(self, message: SlackMessage) -> Author | None:
        """Who wrote a message, or None if they may not reach the team."""
        config = self._config
        if message.bot_id:
            is_allowed = message.bot_id in config.bots
            return _author(message.bot_name, message.bot_id, is_bot=True) if is_allowed else None
        user_id = message.user or ""
        if not (config.all_users or user_id in config.users or user_id in config.guests):
            return None
        user = await self._user(user_id)
        # Slack does not call its own Slackbot a bot.
        if not user or user.get("deleted") or user.get("is_bot") or user_id == "USLACKBOT":
            return None
        if user_id in config.guests or self._is_full_member(user):
            return _author(_name_of(user), user_id, is_bot=False)
        return None

    async def name(self, user_id: str) -> str:
        return _name_of(await self._user(user_id)) or user_id

    def _is_full_member(self, user: dict[str, Any]) -> bool:
        if any(user.get(flag) for flag in _NOT_A_FULL_MEMBER):
            return False
        if user.get("team_id") == self._workspace.team_id:
            return True
        # One organisation can have several workspaces, which share channels.
        organisation = (user.get("enterprise_user") or {}).get("enterprise_id")
        return bool(organisation) and organisation == self._workspace.enterprise_id

    async def _user(self, user_id: str) -> dict[str, Any]:
        """It is empty for a user whom Slack will not describe."""
        if anyio.current_time() > self._cached_since + _CACHE_SECONDS:
            self._users.clear()
            self._cached_since = anyio.current_time()
        if user_id not in self._users:
            try:
                reply = await patiently(lambda: self._api.read("users.info", user=user_id))
            except SlackRefusal:
                return {}
            self._users[user_id] = reply["user"]
        return self._users[user_id]


def _name_of(user: dict[str, Any]) -> str:
    profile = user.get("profile") or {}
    return str(profile.get("display_name") or profile.get("real_name") or user.get("name") or "")


def _author(name: str, slack_id: str, *, is_bot: bool) -> Author:
    """The id comes last and whole, so that no chosen name can hide it."""
    shown = "".join(filter(str.isprintable, " ".join(name.split())))[:_NAME_CHARS]
    return Author(service="Slack", name=f"{shown} ({slack_id})".lstrip(), is_bot=is_bot)
