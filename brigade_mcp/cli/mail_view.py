"""How sessions, messages, pins and search results read on a terminal."""

from collections.abc import Sequence

from brigade_mcp.cli.output import counted, table, when
from brigade_mcp.cli.progress import size_text
from brigade_mcp.wire.files import FileInfo
from brigade_mcp.wire.messages import Author, Mail, Recipient, Record
from brigade_mcp.wire.pins import Pin, PinMark
from brigade_mcp.wire.search import HIDDEN_CHANNEL, Match
from brigade_mcp.wire.sessions import Session
from brigade_mcp.wire.tasks import BOARD_ADDRESS, TaskMark
from brigade_mcp.wire.text import inert, one_line

_FOLDED_LINES = 8
_FOLDED_CHARACTERS = 800
_UNANSWERED = ("accepted", "posted", "held", "delivered")
_SCREENED = "  (hidden, as you hold, refuse or mute its author's mail)"
_TASK_EVENTS = {
    "added": "was added",
    "offered": "is offered",
    "assigned": "is assigned",
    "done": "is done",
    "failed": "has failed",
    "released": "was given back",
    "abandoned": "was abandoned",
    "late": "has a late result",
    "closed": "was closed",
}


def roster_table(sessions: Sequence[Session]) -> str:
    heads = ["session", "member", "name", "repo", "branch", "state", "status"]
    rows = [
        [each.session_id, each.member, each.name, each.repo, each.branch, each.state, each.status]
        for each in sessions
    ]
    if any(session.takes_tasks for session in sessions):
        heads.append("takes tasks")
        for row, session in zip(rows, sessions, strict=True):
            row.append("yes" if session.takes_tasks else None)
    if any(session.blocked for session in sessions):
        heads.append("blocked")
        for row, session in zip(rows, sessions, strict=True):
            row.append(session.blocked)
    text = table(heads, rows, empty="No session is online.")
    if any(session.hidden for session in sessions):
        text += "\nWhere you hold, refuse or mute a member's mail, their sessions' text is hidden."
    return text


def quoted(summary: str | None, body: str) -> list[str]:
    """Every line is marked, so that no text can pass for another message's heading."""
    lines = inert(body).splitlines()
    if summary:
        lines.insert(0, f"({one_line(summary)})")
    return [f"  | {line}" for line in lines]


def _heading(message_id: str, sent_at: float, rest: str) -> str:
    """Names are other people's text, so none may start a line of its own."""
    return f"{message_id}  {when(sent_at)}  {one_line(rest)}"


def file_lines(files: Sequence[FileInfo]) -> list[str]:
    return [
        f"  + {one_line(file.name)} ({size_text(file.bytes)}): brigade file get {file.file_id}"
        for file in files
    ]


def _pinned(pin: PinMark) -> str:
    return f"pinned in {pin.scope} until {when(pin.expires_at)}"


def _task_news(mark: TaskMark) -> str:
    """The title is left to the message's own text, which may be hidden."""
    return f"{mark.task_id} {_TASK_EVENTS.get(mark.event, mark.event)}"


def _by_way_of(author: Author, gateway: str) -> str:
    kind = "bot" if author.is_bot else "user"
    return f'{author.service} {kind} "{author.name}" by way of {gateway}'


def _origin(mail: Mail) -> str:
    if mail.kind == "notice":
        about = f", {_task_news(mail.task)}" if mail.task else ""
        return f"notice from the relay{about}"
    sender = f"{mail.from_member} ({mail.from_session_id})"
    if mail.author:
        sender = _by_way_of(mail.author, sender)
    if mail.pin:
        parts = [f"pin from {sender}", _pinned(mail.pin)]
    elif mail.channel:
        parts = [f"post from {sender} in #{mail.channel}"]
    else:
        parts = [f"{mail.kind} from {sender}"]
    if mail.task:
        parts.append(_task_news(mail.task))
    if mail.group:
        parts.append(f"in a group ({', '.join(mail.group)})")
    if mail.reply_to:
        parts.append(f"replying to {mail.reply_to}")
    if mail.for_person:
        parts.append("for you in person")
    return ", ".join(parts)


def _mail_text(mail: Mail) -> str:
    heading = _heading(mail.message_id, mail.sent_at, _origin(mail))
    return "\n".join([heading, *quoted(mail.summary, mail.body), *file_lines(mail.files)])


def inbox_text(mail: Sequence[Mail]) -> str:
    """The messages, and then for each channel the count of the posts that were left out."""
    skipped: dict[str, int] = {}
    for each in mail:
        if each.channel and each.skipped:
            # Each page of an inbox repeats the total so far.
            skipped[each.channel] = max(each.skipped, skipped.get(each.channel, 0))
    paragraphs = [_mail_text(each) for each in mail]
    for channel, count in skipped.items():
        name = one_line(channel)
        posts = counted(count, "earlier post")
        paragraphs.append(f"({posts} in #{name}: see `brigade history --channel {name}`)")
    return "\n\n".join(paragraphs)


def pin_text(pin: Pin) -> str:
    lines = [_heading(pin.message_id, pin.sent_at, f"from {pin.from_member}, {_pinned(pin)}")]
    lines.extend([_SCREENED] if pin.body is None else quoted(None, pin.body))
    if pin.seen_by is not None:
        lines.append(f"  Had by: {one_line(', '.join(pin.seen_by)) or 'nobody yet'}")
    return "\n".join(lines)


def match_text(match: Match) -> str:
    heading = _heading(match.message_id, match.sent_at, f"{match.from_member} -> {match.to}")
    return "\n".join([heading, *quoted(None, one_line(match.excerpt))])


def fate(recipient: Recipient) -> str:
    """What has become of a message for one recipient, and what stands in the way of an answer."""
    notes = [recipient.reason] if recipient.reason else []
    blocked = recipient.blocked if recipient.status in _UNANSWERED else None
    # The reason may already say that the session is blocked.
    if blocked and blocked not in (recipient.reason or ""):
        notes.append(f"the session is {blocked}")
    return f"{recipient.status} ({'; '.join(notes)})" if notes else recipient.status


def _audience(record: Record) -> str | None:
    """Where a message went, if the list of its recipients does not say it all."""
    if record.pin:
        return _pinned(record.pin)
    if record.channel:
        return f"#{record.channel}"
    if record.task and record.task.event == "added":
        return f"the {BOARD_ADDRESS}"
    if record.to == HIDDEN_CHANNEL:
        return record.to
    # The address is the sender's text, so it is shown only where the body is.
    if record.body is not None and "," in record.to:
        return f"the group {record.to}"
    return None


def record_heading(record: Record) -> str:
    fates = [f"{each.member}: {fate(each)}" for each in record.recipients]
    if record.recipients_left_out:
        fates.append(f"and {record.recipients_left_out} more")
    news = _task_news(record.task) if record.task else None
    where = "; ".join(filter(None, [_audience(record), ", ".join(fates), news]))
    arrow = "-> in person," if record.for_person else "->"
    sender = _by_way_of(record.author, record.from_member) if record.author else record.from_member
    return _heading(record.message_id, record.sent_at, f"{sender} {arrow} {where}")


def record_text(record: Record, *, folded: bool = False) -> str:
    """A message of the history. Folded, a long one ends in a line that says how to see the rest."""
    lines = [record_heading(record)]
    if record.body is None:
        is_post = record.channel or record.to == HIDDEN_CHANNEL
        lines.append(_SCREENED if is_post else "  (not handed over yet)")
        return "\n".join(lines)
    shown = _beginning(record.body) if folded else record.body
    lines.extend(quoted(record.summary, shown))
    left_out = len(record.body) - len(shown)
    if left_out:
        more = counted(left_out, "more character")
        lines.append(f"  ({more}: `brigade history {record.message_id}` shows them)")
    lines.extend(file_lines(record.files))
    return "\n".join(lines)


def _beginning(body: str) -> str:
    lines = body[:_FOLDED_CHARACTERS].splitlines(keepends=True)
    beginning = "".join(lines[:_FOLDED_LINES])
    return beginning if body[len(beginning) :].strip() else body
