"""The terms under which the index lists a message.

The index keeps no positions, as PostgreSQL's stop at 16,383. It lists each word and each pair of
neighbouring words instead, so a rare phrase of common words is as quick to find as a rare word.
It also lists who may be able to read the message, so that a search skips other people's mail.

The index only proposes messages. A search then checks each one's readers and its text.
"""

from itertools import pairwise

from brigade_mcp.relay.services.search_words import Phrase, name_parts, words
from brigade_mcp.wire.ids import digest

# A longer word is listed by its start. PostgreSQL refuses a term of more than about 2 KB.
_WORD_CHARS = 48

# PostgreSQL refuses more than 1 MB of terms for a message. It takes a raised `body_bytes` to get
# there, and such a message is proposed to every search by one of its readers.
_BYTES_A_MESSAGE = 800_000
_BYTES_A_TERM = 4
UNLISTED = "_unlisted"


def _cut(some: list[str] | Phrase) -> list[str]:
    return [word[:_WORD_CHARS] for word in some]


def _pairs(some: list[str]) -> list[str]:
    return list(map("_".join, pairwise(some)))


def of_text(text: str) -> str:
    """The terms of a message's text, with a space between each two."""
    in_order = _cut(words(text))
    terms = {*in_order, *_pairs(in_order), *_cut(list(name_parts(text)))}
    joined = " ".join(terms)
    if len(joined.encode()) + _BYTES_A_TERM * len(terms) > _BYTES_A_MESSAGE:
        return UNLISTED
    return joined


def of_phrases(phrases: list[Phrase]) -> list[str]:
    """The terms that every message with these phrases has."""
    terms: set[str] = set()
    for phrase in phrases:
        terms.update(_pairs(_cut(phrase)) or _cut(phrase))
    return sorted(terms)


# No word starts with an underscore, so no text can pass for one of the terms below.


def party(member_id: str) -> str:
    """A message that this member sent, or that was addressed to them."""
    return f"_{member_id}"


def posts(team_id: str) -> str:
    """A post in any of the team's channels, or one of its tasks."""
    return f"_posts_{team_id}"


def channel(team_id: str, name: str) -> str:
    return f"_channel_{digest(team_id, name)[:16]}"


def unassigned(team_id: str) -> str:
    """Mail for a repository, which may reach another member after it has been indexed."""
    return f"_unassigned_{team_id}"
