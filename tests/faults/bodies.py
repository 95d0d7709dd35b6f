"""Bodies that can be found again in all that a model is given, and checked for damage."""

import re
import zlib
from typing import NamedTuple

# There are no brackets here, as those mark a body's ends.
_WORDS = [
    "the",
    "build",
    "a && b",
    "List<T>",
    '"quoted"',
    "C:\\temp",
    "\n",
    "\t",
    "é",
    "部署",
    "🚀",
]
_LONG_BODIES = 0.01
_BODY = re.compile(r"\[\[(\d+) ([^\[\]]*)")
_FILE_ID = re.compile(r'"file_id":"(file_\w+)"')


class Found(NamedTuple):
    """A body in a text, and the file that Brigade says is attached to it."""

    number: int
    checksum: int
    file_id: str | None


def write_body(number, chance):
    """Most are a line or two. A few are too long for a hook's answer."""
    count = chance.randint(1, 3000 if chance.random() < _LONG_BODIES else 20)
    return f"[[{number} {' '.join(chance.choices(_WORDS, k=count))}]]"


def find_bodies(text):
    matches = list(_BODY.finditer(text))
    starts = [match.start() for match in matches]
    for match, next_start in zip(matches, [*starts[1:], len(text)], strict=False):
        file = _FILE_ID.search(text, match.end(), next_start)
        yield Found(
            number=int(match[1]),
            checksum=zlib.crc32(match[2].encode()),
            file_id=file[1] if file else None,
        )


def checksum_of(body):
    (found,) = find_bodies(body)
    return found.checksum


def bodies_in_result(result):
    """The bodies in a page of mail, whether a tool or the HTTP API gave it."""
    for mail in result["messages"]:
        for found in find_bodies(mail["body"]):
            files = mail.get("files")
            yield found._replace(file_id=files[0]["file_id"]) if files else found
