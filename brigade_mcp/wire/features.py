"""The names of what a relay can do beyond the first release.

A relay lists them in `GET /v1/me` and in each lease. An older relay ignores a field that it does
not know, so a client checks here before it sends one whose loss would mislead its user.
"""

from collections.abc import Collection

from brigade_mcp.wire.errors import InvalidInput

ACTIVITY = "activity"
ALIASES = "aliases"
BLOCKED = "blocked"
CHANNELS = "channels"
DISCARD = "discard"
EDITS = "edits"
FILES = "files"
FOR_PERSON = "for_person"
GATEWAYS = "gateways"
GROUPS = "groups"
INSTALLER = "installer"
KEEP_UNREAD = "keep_unread"
LONG_POLL = "long_poll"
ONE_SHOT = "one_shot"
PINS = "pins"
REVOKE_BOTS = "revoke_bots"
ROSTER_CHANGES = "roster_changes"
SEARCH = "search"
TASKS = "tasks"
WAITING = "waiting"

ALL = (
    ACTIVITY,
    ALIASES,
    BLOCKED,
    CHANNELS,
    DISCARD,
    EDITS,
    FILES,
    FOR_PERSON,
    GATEWAYS,
    GROUPS,
    INSTALLER,
    KEEP_UNREAD,
    LONG_POLL,
    ONE_SHOT,
    PINS,
    REVOKE_BOTS,
    ROSTER_CHANGES,
    SEARCH,
    TASKS,
    WAITING,
)

# The kinds of mail that this version's clients can show. They say so in `AsSession.shows`.
SHOWN = ",".join((CHANNELS, FILES, GROUPS, PINS, TASKS))


def require(feature: str, offered: Collection[str]) -> None:
    """Refuse to go on with a relay that lacks the feature."""
    if feature not in offered:
        raise InvalidInput(
            f"This relay is too old for `{feature}`, so nothing was done. "
            "Ask your admin to upgrade the relay."
        )
