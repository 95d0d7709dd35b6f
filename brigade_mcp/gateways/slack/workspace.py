"""The workspace that the app is installed in, and the checks that are made of it at the start."""

from dataclasses import dataclass

from brigade_mcp import InvalidInput, Unauthorized
from brigade_mcp.gateways.slack.config import Config
from brigade_mcp.gateways.slack.manifest import scopes_for
from brigade_mcp.gateways.slack.web_api import SlackRefusal, WebApi

_REMEDIES = {
    "not_in_channel": "Add the app to it.",
    "channel_not_found": "Check the id, and add the app to it.",
    "missing_scope": "If it is private, set `private_channels`, and update the app's manifest.",
}


@dataclass(frozen=True, kw_only=True)
class Workspace:
    """Where the app is, and the two ids that its own messages have there."""

    team_id: str
    enterprise_id: str | None
    user_id: str
    bot_id: str

    @property
    def mention(self) -> str:
        return f"<@{self.user_id}>"


async def check_workspace(api: WebApi, config: Config) -> Workspace:
    """Refuse to start with a token, a scope or a channel that would fail later."""
    try:
        reply = await api.write("auth.test")
    except SlackRefusal as refusal:
        raise Unauthorized(f"Slack does not accept SLACK_BOT_TOKEN ({refusal.code}).") from None
    granted = reply.headers.get("x-oauth-scopes")
    if granted is not None:
        lacking = set(scopes_for(config)) - set(granted.replace(" ", "").split(","))
        if lacking:
            raise Unauthorized(
                f"SLACK_BOT_TOKEN lacks {', '.join(sorted(lacking))}. Give the app the manifest "
                "that --manifest prints with this --config, and install it again."
            )
    for channel in sorted(config.channels):
        try:
            await api.read("conversations.history", channel=channel, limit=1)
        except SlackRefusal as refusal:
            remedy = _REMEDIES.get(refusal.code, "")
            raise InvalidInput(
                f"The app cannot read the Slack channel {channel} ({refusal.code}). {remedy}"
            ) from None
    return Workspace(
        team_id=reply["team_id"],
        enterprise_id=reply.get("enterprise_id"),
        user_id=reply["user_id"],
        bot_id=reply["bot_id"],
    )
