"""From a teammate's text to Slack messages in which it stays text.

The text goes in a rich text block, whose words Slack does not parse. So code keeps its asterisks
and colons, and nothing in it is a mention.
"""

import html
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

# Slack advises at most 4,000 characters in a message's text. The rest is for the heading.
_PART_CHARS = 3000
_HEADING_CHARS = 150
_FENCE_CHARS = len("```\n\n```\n")
_FENCED_CODE = re.compile(r"^(`{3,})[^`\n]*\n(.+?)\n\1[ \t]*$\n?", re.MULTILINE | re.DOTALL)

# This heads the gateway's own words. A teammate's are always headed "From …".
GATEWAY = "Brigade gateway"


class Passage(NamedTuple):
    """A run of prose, or the inside of a code fence."""

    text: str
    is_code: bool = False


class Part(NamedTuple):
    """One Slack message."""

    heading: str
    passages: list[Passage]


def escape(text: str) -> str:
    return html.escape(text, quote=False)


def _passages(text: str) -> Iterator[Passage]:
    position = 0
    for fence in _FENCED_CODE.finditer(text):
        yield Passage(text[position : fence.start()])
        yield Passage(fence[2], is_code=True)
        position = fence.end()
    yield Passage(text[position:])


def _fitting_length(text: str, room: int) -> int:
    """How much of the text fits once it is escaped, up to a line's end if there is one."""
    for length, character in enumerate(text):
        room -= len(escape(character))
        if room < 0:
            return text.rfind("\n", 0, length) + 1 or length
    return len(text)


def split(heading: str, text: str) -> list[Part]:
    """The messages that together hold all of the text. If there are several, each is numbered."""
    groups: list[list[Passage]] = []
    room = 0
    for rest, is_code in _passages(text):
        while rest:
            piece = rest[: _fitting_length(rest, _PART_CHARS - _FENCE_CHARS)]
            size = len(escape(piece)) + _FENCE_CHARS
            if size > room:
                groups.append([])
                room = _PART_CHARS
            groups[-1].append(Passage(piece, is_code))
            room -= size
            rest = rest[len(piece) :]
    heading = "".join(filter(str.isprintable, heading))[:_HEADING_CHARS]
    if len(groups) == 1:
        return [Part(heading, groups[0])]
    return [
        Part(f"{heading} (part {number} of {len(groups)})", group)
        for number, group in enumerate(groups, start=1)
    ]


def as_arguments(part: Part, block_id: str | None = None) -> dict[str, Any]:
    """The arguments of `chat.postMessage` or `chat.update`. `block_id` marks the message."""
    heading: dict[str, Any] = {
        "type": "context",
        "elements": [{"type": "plain_text", "text": _without_markup(part.heading), "emoji": False}],
    }
    if block_id:
        heading["block_id"] = block_id
    elements = [
        {
            "type": "rich_text_preformatted" if is_code else "rich_text_section",
            "elements": [{"type": "text", "text": text}],
        }
        for text, is_code in part.passages
    ]
    plain = "".join(f"```\n{text}\n```\n" if is_code else text for text, is_code in part.passages)
    return {
        "blocks": [heading, {"type": "rich_text", "elements": elements}],
        # Notifications and screen readers use this.
        "text": escape(f"{part.heading}:\n{plain}"),
        "parse": "none",
        "link_names": False,
    }


def _without_markup(heading: str) -> str:
    """A session's name is its owner's choice, and is not in the rich text block."""
    return re.sub("[<>&]", "_", heading)
