"""The manifest from which an admin makes the Slack app."""

from typing import Any

from brigade_mcp.gateways.slack.config import Config


def _subscriptions(config: Config) -> dict[str, str]:
    """Each event, with its scope. Mentions come as these too, and need no other scope."""
    subscriptions = {}
    if config.channels or not config.direct_messages:
        subscriptions["message.channels"] = "channels:history"
    if config.private_channels:
        subscriptions["message.groups"] = "groups:history"
    if config.direct_messages:
        subscriptions["message.im"] = "im:history"
    return subscriptions


def scopes_for(config: Config) -> list[str]:
    """`users:read` gives a writer's name, and says whether they are a guest."""
    return sorted(["chat:write", "users:read", *_subscriptions(config).values()])


def manifest_for(config: Config) -> dict[str, Any]:
    features: dict[str, Any] = {"bot_user": {"display_name": "Brigade", "always_online": False}}
    if config.direct_messages:
        features["app_home"] = {
            "messages_tab_enabled": True,
            "messages_tab_read_only_enabled": False,
        }
    return {
        "display_information": {
            "name": "Brigade",
            "description": "Ask your team's coding sessions",
        },
        "features": features,
        "oauth_config": {"scopes": {"bot": scopes_for(config)}},
        "settings": {
            "event_subscriptions": {"bot_events": list(_subscriptions(config))},
            "socket_mode_enabled": True,
            "org_deploy_enabled": False,
            "token_rotation_enabled": False,
        },
    }
