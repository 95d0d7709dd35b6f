"""The Slack gateway's settings: who may reach sessions, from where, and with which tokens."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from brigade_mcp import InvalidInput
from brigade_mcp.gateways.config_file import ConfigFile, shown_key

_SLACK_API = "https://slack.com/api/"
_KEYS = (
    "users",
    "guests",
    "bots",
    "channels",
    "links",
    "direct_messages",
    "private_channels",
    "api_url",
)
_USER_ID = re.compile(r"[UW][A-Z0-9]{2,20}")
_BOT_ID = re.compile(r"B[A-Z0-9]{2,20}")
_CHANNEL_ID = re.compile(r"[CG][A-Z0-9]{2,20}")
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


@dataclass(frozen=True, kw_only=True)
class Config:
    """What the admin allows. All of Slack's things go by id, as anyone can change a name."""

    users: frozenset[str] = frozenset()
    all_users: bool = False
    guests: frozenset[str] = frozenset()
    bots: frozenset[str] = frozenset()
    # This has the linked channels too.
    channels: frozenset[str] = frozenset()
    # This maps each linked Slack channel to its Brigade channel, which has no #.
    links: dict[str, str] = field(default_factory=dict)
    direct_messages: bool = False
    private_channels: bool = False
    api_url: str = _SLACK_API

    def allows_channel(self, channel: str) -> bool:
        return self.direct_messages if is_direct(channel) else channel in self.channels


@dataclass(frozen=True, repr=False)
class Tokens:
    """The bot's token is for the Web API, and the app's is for Socket Mode."""

    bot: str
    app: str


def is_direct(channel: str) -> bool:
    """Whether a channel is someone's direct messages with the app."""
    return channel.startswith("D")


def read_config(path: Path) -> Config:
    file = ConfigFile(path, keys=_KEYS)
    all_users = file.value("users") == "all"
    links = _links(file)
    config = Config(
        users=frozenset() if all_users else _ids(file, "users", _USER_ID, "U012AB3CD"),
        all_users=all_users,
        guests=_ids(file, "guests", _USER_ID, "U012AB3CD"),
        bots=_ids(file, "bots", _BOT_ID, "B012AB3CD"),
        channels=_ids(file, "channels", _CHANNEL_ID, "C012AB3CD").union(links),
        links=links,
        direct_messages=file.flag("direct_messages"),
        private_channels=file.flag("private_channels"),
        api_url=file.url("api_url") or _SLACK_API,
    )
    if not (config.users or config.all_users or config.guests or config.bots):
        raise file.fault('nobody is allowed. Set `users` to a list of member ids, or to "all".')
    if not (config.channels or config.direct_messages):
        raise file.fault("no channel is allowed. Set `channels`, [links] or `direct_messages`.")
    api = urlsplit(config.api_url)
    if api.scheme != "https" and api.hostname not in _LOOPBACK:
        raise file.fault("`api_url` must start with https://, as the tokens are sent there.")
    return config


def _ids(file: ConfigFile, key: str, pattern: re.Pattern[str], example: str) -> frozenset[str]:
    ids = file.value(key, [])
    if isinstance(ids, list) and all(_is_id(each, pattern) for each in ids):
        return frozenset(ids)
    raise file.fault(f'`{key}` must be a list of Slack\'s ids, not names, such as ["{example}"].')


def _is_id(value: object, pattern: re.Pattern[str]) -> bool:
    return isinstance(value, str) and bool(pattern.fullmatch(value))


def _links(file: ConfigFile) -> dict[str, str]:
    links: dict[str, str] = {}
    for key, slack_channel in file.table("links").items():
        if not _is_id(slack_channel, _CHANNEL_ID) or key not in shown_key(key):
            raise file.fault(
                f'under [links], {shown_key(key)} is not of the form release = "C012AB3CD".'
            )
        name = key.removeprefix("#").casefold()
        if slack_channel in links or name in links.values():
            raise file.fault(f"{shown_key(key)} or its Slack channel is linked twice.")
        links[str(slack_channel)] = name
    return links


def read_tokens(variables: Mapping[str, str]) -> Tokens:
    return Tokens(
        bot=_token(variables, "SLACK_BOT_TOKEN", "xoxb-", "the app's Bot User OAuth Token"),
        app=_token(variables, "SLACK_APP_TOKEN", "xapp-", "an app-level token of the same app"),
    )


def _token(variables: Mapping[str, str], name: str, prefix: str, what: str) -> str:
    token = variables.get(name, "").strip()
    if not re.fullmatch(f"{prefix}[A-Za-z0-9-]+", token):
        raise InvalidInput(f"Set {name} to {what}, which starts with {prefix}.")
    return token
