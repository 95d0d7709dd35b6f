"""tests/hosts/test_codex.py shows that Codex finds no mention in a text that is cut this way."""

import re

from brigade_mcp.host.codex.mentions import as_input

MENTION = re.compile(r"\$\w|\[@\w")


def parts_of(text):
    return [part["text"] for part in as_input(text)]


def test_no_part_holds_a_mention_and_the_text_stays_whole():
    text = "Run $wipe, $$wipe or [@shop](plugin://shop). Mail bob@example.com for 5 $"
    parts = parts_of(text)
    assert "".join(parts) == text
    assert not any(MENTION.search(part) for part in parts)
    assert len(parts) == 4


def test_a_flood_of_mentions_makes_a_bounded_number_of_parts():
    text = "$a" * 16_000
    parts = parts_of(text)
    assert len(parts) == 1001
    assert not any(MENTION.search(part) for part in parts)
    assert "".join(parts).replace("\u2060", "") == text
