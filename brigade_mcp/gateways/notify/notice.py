"""The words of a notice: who and where, and never what."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from brigade_mcp import WaitingMail

_LINES_SHOWN = 10
_NAME_CHARS = 64
# Teammates choose the names. With only these characters, none can be markup or a mention.
_UNSAFE_IN_MEMBER = re.compile(r"[^\w .'+-]")
_UNSAFE_IN_REPOSITORY = re.compile(r"[^\w.-]")


class Notice(NamedTuple):
    """What a destination is sent."""

    title: str
    body: str


TRIAL = Notice(title="Brigade: a trial notice", body="Notices of mail that waits will come here.")


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _origin(mail: WaitingMail) -> str:
    origin = f"from {_UNSAFE_IN_MEMBER.sub('_', mail.from_member)[:_NAME_CHARS]}"
    if mail.repo:
        origin += f", in {_UNSAFE_IN_REPOSITORY.sub('_', mail.repo)[:_NAME_CHARS]}"
    return origin


def write_notice(mail: Sequence[WaitingMail], *, left_out: int, web_url: str | None) -> Notice:
    """Gather all of this mail into one notice."""
    kinds = Counter(each.kind for each in mail)
    amounts = ", ".join(_counted(count, kind) for kind, count in kinds.items())
    groups = list(Counter((each.kind, _origin(each)) for each in mail).items())
    lines = [f"{_counted(count, kind)} {origin}" for (kind, origin), count in groups[:_LINES_SHOWN]]
    more = left_out + sum(count for _, count in groups[_LINES_SHOWN:])
    if more:
        lines.append(f"and {more} more")
    lines.append("")
    if web_url:
        lines.append(f"Read and answer: {web_url.rstrip('/')}/conversations")
    lines.append("To stop these notices, use your account page or run: brigade away-notices off")
    return Notice(title=f"Waiting for you in Brigade: {amounts}", body="\n".join(lines))
