"""How text is split into words and compared. Neither database's own parser is used.

A change to what counts as a word needs a migration that empties `search_progress`, so that the
index is built again.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import islice

# These scripts put no spaces between words, so each character counts as a word.
_UNSPACED = (
    "\u0e01-\u0e30\u0e32\u0e33\u0e40-\u0e46\u0e81-\u0eb0\u0eb2\u0eb3\u0ebd-\u0ec6"  # Thai, Lao
    "\u1000-\u102a\u1780-\u17b3"  # Burmese, Khmer
    "\u3005-\u3007\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9d"  # Kana
    "\u2f00-\u2fd5\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"  # Han
    "\uac00-\ud7a3"  # Hangul, in which particles are written onto their words
)
_DECOMPOSED_HANGUL = "[\u1100-\u115f][\u1160-\u11ff]+"

# Accents, optional vowel points and invisible joiners belong to a word, but are not compared.
_IGNORED = (
    "\u00ad\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u064b-\u065f\u0670"
    "\u1ab0-\u1aff\u1dc0-\u1dff\u200c\u200d\u2060\u20d0-\u20ff\ufe00-\ufe0f\ufe20-\ufe2f"
    "\U000e0100-\U000e01ef"
)

# Vowel signs and voicing marks make a different word, though Python does not count them as letters.
_INDIC = "\u0900-\u0963\u0966-\u0dff"
_SIGNS = (
    "\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb4-\u0ebc\u0ec8-\u0ecd"
    "\u102b-\u103e\u17b4-\u17d3\u3099\u309a\uff9e\uff9f"
)

_LETTER = f"[^\\W_{_UNSPACED}\u1100-\u115f]|[{_INDIC}]"
_WORD = re.compile(
    f"(?:[{_UNSPACED}]|{_DECOMPOSED_HANGUL})[{_SIGNS}{_IGNORED}]*"
    f"|(?:{_LETTER})(?:{_LETTER}|[{_IGNORED}])*"
)
_ASCII_WORD = re.compile("[A-Za-z0-9]+")
_ACCENT = re.compile(f"[{_IGNORED}]")
_NOT_COMPARED = re.compile(f"[^\\w{_INDIC}{_SIGNS}]|_")

# Unicode does not decompose these into a letter and an accent.
_PLAIN_LETTERS = str.maketrans("\u00f8\u0142\u0111\u0127\u0131", "oldhi")

_CAMEL_BOUNDARY = re.compile("(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_LONGEST_NAME = 80
_PARTS_JOINED = 4

Phrase = tuple[str, ...]


def _pattern(text: str) -> re.Pattern[str]:
    return _ASCII_WORD if text.isascii() else _WORD


def _without_accents(word: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFKD", word))


def _fold(word: str) -> str:
    """The form in which a word is compared. It holds no space, quote or other ASCII symbol."""
    if word.isascii():
        return word.lower()
    return _fold_short(word) if len(word) <= _LONGEST_NAME else _fold_unicode(word)


def _fold_unicode(word: str) -> str:
    plain = _without_accents(_without_accents(word).casefold()).translate(_PLAIN_LETTERS)
    return _NOT_COMPARED.sub("", unicodedata.normalize("NFC", plain)) or word


_fold_short = lru_cache(maxsize=8192)(_fold_unicode)


def words(text: str) -> list[str]:
    """The words of a text, in order, without case or accents."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return [_fold(word) for word in _WORD.findall(text)]


def _parts_of(word: str) -> list[str]:
    """What a camelCase name is also found by: `getUserId` by `user`, `userid` and so on."""
    if word.islower() or len(word) > _LONGEST_NAME:
        return []
    parts = _CAMEL_BOUNDARY.split(word if word.isascii() else _without_accents(word))
    if len(parts) == 1:
        return []
    return [
        _fold("".join(parts[start:end]))
        for start in range(len(parts))
        for end in range(start + 1, min(start + _PARTS_JOINED, len(parts)) + 1)
    ]


def name_parts(text: str) -> set[str]:
    """The parts of all the camelCase names in a text."""
    if text.islower():
        return set()
    return {part for word in set(_pattern(text).findall(text)) for part in _parts_of(word)}


def phrases(query: str) -> list[Phrase]:
    """What a message must hold to match: each phrase's words, side by side and in order.

    Text in double quotes is one phrase, and so is text with no space in it, such as a path.
    """
    pieces = re.split('["\u201c\u201d]', query)
    unquoted = pieces[0::2]
    quoted = pieces[1::2]
    if len(pieces) % 2 == 0:
        # A quote that is never closed is only punctuation.
        unquoted.append(quoted.pop())
    found = [tuple(words(piece)) for piece in [*quoted, *" ".join(unquoted).split()]]
    return [phrase for phrase in dict.fromkeys(found) if phrase]


def locate(text: str, wanted: list[Phrase]) -> int | None:
    """The offset in the text at which the first phrase starts, if it holds all of the phrases."""
    spaced = f" {' '.join(words(text))} "
    numbers = []
    for phrase in wanted:
        number = _word_number(text, spaced, phrase)
        if number is None:
            return None
        numbers.append(number)
    return next(islice(_pattern(text).finditer(text), numbers[0], None)).start()


def _word_number(text: str, spaced: str, phrase: Phrase) -> int | None:
    offset = spaced.find(f" {' '.join(phrase)} ")
    if offset >= 0:
        return spaced.count(" ", 0, offset)
    if len(phrase) == 1:
        for number, word in enumerate(_pattern(text).findall(text)):
            if phrase[0] in _parts_of(word):
                return number
    return None
