"""Search text is never query syntax, and the index proposes every message that matches."""

import re
import sqlite3

from brigade_mcp.relay.services import search_terms, search_words
from brigade_mcp.relay.store import sqlite_index
from brigade_mcp.relay.store.text_index import expression
from tests.fuzz import pack, unpack

TRACED = [search_words, search_terms]
SEEDS = [
    pack("We chose the Caf\u00e9 in Z\u00fcrich", 'cafe "in zu\u0308rich"'),
    pack("call getHTTPUserName() in src/a_b.py", "username a_b.py"),
    pack("\u7528Redis\u505a\u7f13\u5b58 \ubc30\ud3ec", "\u7f13\u5b58 \u1107\u1162"),
    pack("this AND that NEAR " + "w" * 60, 'AND "that* OR _unlisted'),
    pack("\u0928\u092e\u0938\u094d\u0924\u0947 \uff83\uff9e \ufdfa \u00bd", "\u30c7"),
]
WORDS = [
    *("AND", "OR", "NOT", "NEAR", "<->", ":*", "aB", "ABc"),
    *"\"'\\_ \u201c\u201d\u00ad\u0301\u0345\u037a\u0130\u00df\u0e33\u1100\u1161\u3099\uff9e\u2100",
]

INDEX = sqlite3.connect(":memory:")
INDEX.execute(f"CREATE VIRTUAL TABLE messages USING fts5{sqlite_index._DEFINITION}")


def check_terms(terms):
    for term in terms:
        assert re.fullmatch(r"[a-z0-9_\x80-\U0010ffff]+", term), "a term is safe inside quotes"
        assert not term.startswith("_"), "text cannot pass for a term that says who may read"
        assert len(term.encode()) < 2000, "PostgreSQL takes it"


def is_found(text, query):
    """Whether the text matches. If it does, the index must have proposed it."""
    phrases = search_words.phrases(query)
    terms = search_terms.of_phrases(phrases)
    check_terms(terms)
    if not phrases:
        return False
    match = expression([[terms]], quote='"', both=" AND ", either=" OR ")
    proposed = INDEX.execute("SELECT 1 FROM messages WHERE messages MATCH ?", [match]).fetchall()
    offset = search_words.locate(text, phrases)
    if offset is None:
        return False
    assert proposed, "the index misses no match"
    assert search_words.words(text[offset : offset + 2]), "an excerpt is taken round a word"
    return True


def check(data):
    text, query = unpack(data, 2)
    terms = search_terms.of_text(text)
    check_terms(terms.split())
    INDEX.execute("INSERT INTO messages VALUES (?)", [terms])
    try:
        is_found(text, query)
        unquoted = re.sub('["\u201c\u201d]', " ", text)
        for copied in (text, f'"{unquoted}"', *text.split()[:3]):
            if search_words.words(copied):
                assert is_found(text, copied), "what is copied from a message finds it"
    finally:
        INDEX.rollback()
