"""The words in which Brigade speaks to a session's user. No model reads them."""

import enum
from collections.abc import Sequence

from brigade_mcp import __version__
from brigade_mcp.local.status_line import NOT_JOINED
from brigade_mcp.wire.messages import Mail, Recipient
from brigade_mcp.wire.overview import Overview
from brigade_mcp.wire.text import one_line, shorten

_PREVIEW_CHARS = 120
_NAME_CHARS = 24
_RECIPIENTS_NAMED = 3


class Link(enum.Enum):
    """How a session stands with its team. Each value is its status line."""

    CONNECTING = "brigade · connecting"
    ONLINE = "brigade · online"
    NOT_JOINED = NOT_JOINED
    KEPT_OUT = "brigade · off in this folder"
    CUT_OFF = "brigade · relay unreachable, retrying · run `brigade doctor`"
    REVOKED = "brigade · token revoked or expired · ask an admin for a new invite"
    REPLACED = "brigade · this session is open elsewhere · reconnect with /mcp"
    BROKEN = "brigade · not working · run `brigade doctor`"


_TROUBLE = {
    Link.NOT_JOINED: "You have not joined a team. Run the line in your invite, or `brigade serve`.",
    Link.CUT_OFF: "The relay cannot be reached. Your mail waits there, and Brigade keeps trying.",
    Link.REVOKED: "Your token was revoked or has expired. Ask an admin for a new invite.",
    Link.REPLACED: "This session is open elsewhere. To get mail here, reconnect with /mcp.",
}


def about_link(link: Link, detail: str) -> str | None:
    """What the user is told when the link goes wrong, if anything."""
    if link is Link.BROKEN:
        return f"{detail} Run `brigade doctor`."
    return _TROUBLE.get(link)


def _version_numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")[:3] if part.isdecimal()]


def online_line(overview: Overview, *, withheld: int) -> str:
    """The status line of a session that is connected."""
    parts = [shorten(one_line(overview.team), _NAME_CHARS), f"{overview.online} online"]
    if overview.held:
        parts.append(f"{overview.held} held")
    if withheld:
        parts.append(f"{withheld} waiting")
    if overview.for_person:
        parts.append(f"{overview.for_person} for you: `brigade inbox`")
    if _version_numbers(overview.relay_version) > _version_numbers(__version__):
        parts.append("run `brigade upgrade`")
    return " · ".join(parts)


def about_held(count: int) -> str:
    waiting = "1 message is" if count == 1 else f"{count} messages are"
    return f"{waiting} held for your review. In a terminal, run `brigade inbox --held`."


def _preview(text: str) -> str:
    return shorten(one_line(text[: 4 * _PREVIEW_CHARS]), _PREVIEW_CHARS)


def about_arrival(mail: Mail) -> str | None:
    """The host itself shows mail that wakes the model. This covers the rest."""
    if mail.kind == "notice":
        return one_line(mail.body)
    if mail.wake or mail.kind in ("ping", "pong"):
        return None
    return f"Note from {one_line(mail.from_member)}: {_preview(mail.summary or mail.body)}"


def about_personal_mail(from_member: str, preview: str) -> str:
    return f"For you, from {one_line(from_member)}: {_preview(preview)}"


def about_waiting_asker(member: str) -> str:
    return f"{one_line(member)} is waiting for an answer, and your session needs your approval."


def is_on_its_way(recipient: Recipient) -> bool:
    """Whether nothing is known to stand in the way, so that it should be delivered in a moment."""
    is_unsettled = recipient.status in ("accepted", "posted")
    is_hindered = recipient.state == "offline" or recipient.blocked or recipient.reason
    return is_unsettled and not is_hindered


def _fate(recipient: Recipient) -> str:
    if is_on_its_way(recipient):
        return "on its way"
    status = "waiting" if recipient.status == "accepted" else recipient.status
    why = recipient.reason or recipient.blocked
    if not why and status == "waiting":
        why = "they are offline"
    return f"{status} ({why})" if why else status


def _addressee(recipient: Recipient) -> str:
    return f"{recipient.member}/{recipient.name}" if recipient.name else recipient.member


def receipt(recipients: Sequence[Recipient], *, is_question: bool) -> str:
    """One line that says to whom a message went, and what became of it."""
    opening = "Question" if is_question else "Message"
    if len(recipients) <= _RECIPIENTS_NAMED:
        fates = [f"{_addressee(each)}: {_fate(each)}" for each in recipients]
        return one_line(f"{opening} to {'; '.join(fates)}")
    counts: dict[str, int] = {}
    for each in recipients:
        fate = _fate(each).partition(" (")[0]
        counts[fate] = counts.get(fate, 0) + 1
    summary = ", ".join(f"{count} {fate}" for fate, count in counts.items())
    return one_line(f"{opening} to {len(recipients)} sessions: {summary}")


def answered_receipt(answer: Mail) -> str:
    return one_line(f"Question to {answer.from_member}/{answer.from_name}: answered")
