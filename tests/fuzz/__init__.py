"""Fuzzers for the parsers that this project wrote. `scripts/fuzz` runs them.

Each is a module with `check(data)`, which asserts properties of one input, `SEEDS` to start from,
`WORDS` to splice in, and `TRACED`, the modules whose coverage guides the search. None imports
atheris, so the tests can replay their seeds.
"""

NAMES = ("stdin_lines", "frames", "relay_addresses", "invites", "search_text", "recipients")

# UTF-8 never uses this byte.
_SEPARATOR = b"\xff"


def pack(*fields):
    """One input that holds several texts."""
    return _SEPARATOR.join(field.encode() for field in fields)


def unpack(data, count):
    """Exactly `count` texts from any input."""
    fields = [field.decode(errors="ignore") for field in data.split(_SEPARATOR, count - 1)]
    return fields + [""] * (count - len(fields))
