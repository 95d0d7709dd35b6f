"""How sessions, messages and receipts read on a terminal."""

from collections.abc import Sequence

from brigade_mcp.cli.output import counted, table, when
from brigade_mcp.wire.messages import Mail, Recipient, Record
from brigade_mcp.wire.sessions import Session
from brigade_mcp.wire.text import inert, one_line

_FOLDED_LINES = 8
_FOLDED_CHARACTERS = 800
_UNANSWERED = ("accepted", "posted", "held", "delivered")


def roster_table(sessions: Sequence[Session]) -> str:
    heads = ["session", "member", "name", "repo", "branch", "state", "status"]
    rows = [
        [each.session_id, each.member, each.name, each.repo, each.branch, each.state, each.status]
        for each in sessions
    ]
    if any(session.blocked for session in sessions):
        heads.append("blocked")
        for row, session in zip(rows, sessions, strict=True):
            row.append(session.blocked)
    text = table(heads, rows, empty="No session is online.")
    if any(session.hidden for session in sessions):
        text += "\nWhere you hold, refuse or mute a member's mail, their sessions' text is hidden."
    return text


def _quoted(summary: str | None, body: str) -> list[str]:
    """Every line is marked, so that no text can pass for another message's heading."""
    lines = inert(body).splitlines()
    if summary:
        lines.insert(0, f"({one_line(summary)})")
    return [f"  | {line}" for line in lines]


def mail_text(mail: Mail) -> str:
    heading = f"{mail.message_id}  {when(mail.sent_at)}  {mail.kind} from "
    if mail.kind == "notice":
        heading += "the relay"
    else:
        heading += f"{mail.from_member} ({mail.from_session_id})"
        if mail.reply_to:
            heading += f", replying to {mail.reply_to}"
    if mail.for_person:
        heading += ", for you in person"
    return "\n".join([heading, *_quoted(mail.summary, mail.body)])


def fate(recipient: Recipient) -> str:
    """What has become of a message for one recipient, and what stands in the way of an answer."""
    notes = [recipient.reason] if recipient.reason else []
    blocked = recipient.blocked if recipient.status in _UNANSWERED else None
    # The reason may already say that the session is blocked.
    if blocked and blocked not in (recipient.reason or ""):
        notes.append(f"the session is {blocked}")
    return f"{recipient.status} ({'; '.join(notes)})" if notes else recipient.status


def receipt_line(message_id: str, recipient: Recipient, *, for_person: bool) -> str:
    if for_person:
        where = "in person"
    elif recipient.session_id:
        where = f"{recipient.session_id}, {recipient.state}"
    else:
        where = "waits for their next session"
    return f"{message_id} to {recipient.member} ({where}): {fate(recipient)}"


def record_heading(record: Record) -> str:
    fates = ", ".join(f"{each.member}: {fate(each)}" for each in record.recipients)
    arrow = "-> in person," if record.for_person else "->"
    return f"{record.message_id}  {when(record.sent_at)}  {record.from_member} {arrow} {fates}"


def record_text(record: Record, *, folded: bool = False) -> str:
    """A message of the history. Folded, a long one ends in a line that says how to see the rest."""
    lines = [record_heading(record)]
    if record.body is None:
        lines.append("  (not handed over yet)")
        return "\n".join(lines)
    shown = _beginning(record.body) if folded else record.body
    lines.extend(_quoted(record.summary, shown))
    left_out = len(record.body) - len(shown)
    if left_out:
        more = counted(left_out, "more character")
        lines.append(f"  ({more}: `brigade history {record.message_id}` shows them)")
    return "\n".join(lines)


def _beginning(body: str) -> str:
    lines = body[:_FOLDED_CHARACTERS].splitlines(keepends=True)
    beginning = "".join(lines[:_FOLDED_LINES])
    return beginning if body[len(beginning) :].strip() else body
