"""What every rule is given, and the topics by which rules wake streams."""

import re
import unicodedata
from typing import NamedTuple

from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.limits import Limits


class Caller(NamedTuple):
    team_id: str
    member_id: str
    member: str
    role: str
    token_id: str
    send_only: bool
    last_used_at: float | None
    expires_at: float | None
    limits: Limits


def roster_topic(team_id: str) -> str:
    return f"roster:{team_id}"


def traffic_topic(member_id: str) -> str:
    return f"traffic:{member_id}"


ACCESS = "access:"


def access_topic(member_id: str) -> str:
    return ACCESS + member_id


def check_length(what: str, text: str | None, limit: int, setting: str) -> None:
    if text and len(text) > limit:
        raise InvalidInput(
            f"The {what} has {len(text)} characters; the limit is {limit} ({setting}). Shorten it."
        )


def checked_name(name: str, limits: Limits) -> str:
    """A team's or member's name. It is shown as verified, so it can hold nothing that looks like markup."""
    name = name.strip().removeprefix("@")
    check_length("name", name, limits.name_chars, "name_chars")
    letters = "".join(part for part in name if not unicodedata.category(part).startswith("M"))
    if not re.fullmatch(r"[^\W_][\w.@'+-]*( [\w.@'+-]+)*", letters) or re.match(
        "(?i)all$|(ses|cli|msg|inv)_", name
    ):
        raise InvalidInput(
            "A name starts with a letter or digit, goes on with those, spaces and . _ - + @ ', "
            "and is neither `all` nor an id."
        )
    return name
