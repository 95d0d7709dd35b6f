"""From Slack's markup back to what its writer typed."""

import re
from collections.abc import Awaitable, Callable

_MARKUP = re.compile(r"<([^<>]*)>")
_USER_MENTION = re.compile(r"<@([UW][A-Z0-9]+)>")
_MOST_LOOKUPS = 20


async def decode(text: str, name_of: Callable[[str], Awaitable[str]]) -> str:
    """`name_of` gives a user's name for their id."""
    mentioned = list(dict.fromkeys(_USER_MENTION.findall(text)))[:_MOST_LOOKUPS]
    names = {user_id: await name_of(user_id) for user_id in mentioned}
    # The pieces are plain text and markup in turn.
    pieces = _MARKUP.split(text)
    return "".join(
        _from_markup(piece, names) if position % 2 else _unescape(piece)
        for position, piece in enumerate(pieces)
    )


def _unescape(text: str) -> str:
    """Slack escapes only these three. The ampersand comes last, so that a typed `&lt;` stays."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _from_markup(markup: str, names: dict[str, str]) -> str:
    target, _, label = _unescape(markup).partition("|")
    name = target[1:]
    if target.startswith("@"):
        return f"@{label or names.get(name, name)}"
    if target.startswith("#"):
        return f"#{label or name}"
    if target.startswith("!"):
        return label or f"@{name}"
    if not label:
        return target
    # Slack makes links of its own out of words such as main.py, even in code.
    if target in (label, f"http://{label}", f"https://{label}", f"mailto:{label}", f"tel:{label}"):
        return label
    return f"{label} ({target})"
