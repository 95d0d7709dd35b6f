"""The words in which Brigade speaks to a session's user. No model reads them."""

import enum
import time
from collections.abc import Sequence

from brigade_mcp import __version__
from brigade_mcp.local.status_line import NOT_JOINED
from brigade_mcp.wire.files import FileInfo
from brigade_mcp.wire.messages import Mail, Recipient, Sent
from brigade_mcp.wire.overview import Overview
from brigade_mcp.wire.pins import PinMark
from brigade_mcp.wire.text import one_line, shorten

_PREVIEW_CHARS = 120
_NAME_CHARS = 24
_RECIPIENTS_NAMED = 3
_NAMES_LISTED = 5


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


def online_line(
    overview: Overview,
    *,
    withheld: int,
    takes_tasks: bool = False,
    held_tasks: int = 0,
    overlapping: int = 0,
) -> str:
    """The status line of a session that is connected."""
    parts = [shorten(one_line(overview.team), _NAME_CHARS), f"{overview.online} online"]
    if takes_tasks:
        parts.append("work mode")
    if held_tasks:
        parts.append(f"{_counted(held_tasks, 'task')} taken")
    if overlapping:
        parts.append(f"overlap in {_counted(overlapping, 'file')}")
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


def _listed(names: Sequence[str]) -> str:
    text = ", ".join(_preview(name) for name in names[:_NAMES_LISTED])
    more = len(names) - _NAMES_LISTED
    return f"{text} and {more} more" if more > 0 else text


def _pin_terms(pin: PinMark) -> str:
    until = time.strftime("%a %d %b %H:%M", time.localtime(pin.expires_at))
    return f"in {pin.scope} until {until}"


def _about_files(sender: str, files: Sequence[FileInfo]) -> str:
    names = _listed([f"{file.name} ({file.bytes:,} bytes)" for file in files])
    if len(files) == 1:
        return f"File from {sender}: {names}. `brigade file get {files[0].file_id}` saves it."
    return f"Files from {sender}: {names}. `brigade history` has their ids."


def _about_text(mail: Mail) -> str | None:
    sender = mail.from_member
    preview = _preview(mail.summary or mail.body)
    if mail.pin:
        return f"Pinned by {sender} {_pin_terms(mail.pin)}: {preview}"
    if mail.channel:
        skipped = f" ({mail.skipped} earlier skipped)" if mail.skipped else ""
        return f"Post from {sender} in #{mail.channel}{skipped}: {preview}"
    if mail.group and mail.wake:
        return f"{sender} wrote to the group of {_listed(mail.group)}."
    if mail.group:
        return f"Note from {sender} to the group of {_listed(mail.group)}: {preview}"
    return None if mail.wake else f"Note from {sender}: {preview}"


def about_arrival(mail: Mail) -> str | None:
    """The host itself shows the start of mail that wakes the model. This covers the rest."""
    if mail.kind == "notice":
        return one_line(mail.body)
    if mail.kind in ("ping", "pong"):
        return None
    about_text = _about_text(mail)
    if not mail.files:
        return one_line(about_text) if about_text else None
    about_files = _about_files(mail.from_member, mail.files)
    return one_line(f"{about_text} · {about_files}" if about_text else about_files)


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


def _fates(recipients: Sequence[Recipient]) -> str:
    if len(recipients) <= _RECIPIENTS_NAMED:
        return "; ".join(f"{_addressee(each)}: {_fate(each)}" for each in recipients)
    counts: dict[str, int] = {}
    for each in recipients:
        fate = _fate(each).partition(" (")[0]
        counts[fate] = counts.get(fate, 0) + 1
    summary = ", ".join(f"{count} {fate}" for fate, count in counts.items())
    return f"{len(recipients)} sessions: {summary}"


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def receipt(recipients: Sequence[Recipient], *, is_question: bool) -> str:
    """One line that says to whom a message went, and what became of it."""
    opening = "Question" if is_question else "Message"
    return one_line(f"{opening} to {_fates(recipients) or 'nobody'}")


def about_sent(sent: Sent, *, is_question: bool) -> str:
    """The receipt for any kind of send, with its files and with whom it missed."""
    if sent.pin:
        line = f"Pinned {_pin_terms(sent.pin)}, or until `brigade unpin {sent.message_id}`"
    elif sent.channel:
        count = len(sent.recipients) + sent.recipients_left_out
        fate = f"stored for {_counted(count, 'subscriber')}"
        if not count:
            fate = "stored, but it has no other subscriber"
        line = f"Post to #{sent.channel}: {fate}"
    else:
        line = receipt(sent.recipients, is_question=is_question)
    if sent.files:
        line += f". Attached: {_listed([file.name for file in sent.files])}"
    if sent.not_reached:
        line += f". Not reached: {_listed(sent.not_reached)}"
    return one_line(line)


def replied_receipt(recipients: Sequence[Recipient]) -> str:
    asked = _listed([_addressee(each) for each in recipients])
    return one_line(f"Question to {asked}: a reply has come")


def answered_receipt(answer: Mail) -> str:
    return one_line(f"Question to {answer.from_member}/{answer.from_name}: answered")
