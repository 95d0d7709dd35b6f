"""How the receipt for a sent message reads on a terminal."""

from brigade_mcp.cli.mail_view import fate, file_lines
from brigade_mcp.cli.output import counted, when
from brigade_mcp.wire.messages import Recipient, Sent
from brigade_mcp.wire.text import one_line


def receipt_text(sent: Sent, *, for_person: bool) -> str:
    lines = []
    count = len(sent.recipients) + sent.recipients_left_out
    if sent.pin:
        lines.append(
            f"{sent.message_id} is pinned in {sent.pin.scope} until {when(sent.pin.expires_at)}. "
            "Sessions that open later get it too."
        )
    elif sent.channel:
        readers = counted(count, "other subscriber")
        lines.append(f"{sent.message_id} is posted in #{sent.channel}, for {readers}.")
    for recipient in sent.recipients:
        lines.append(_recipient_line(sent.message_id, recipient, for_person=for_person))
    if sent.recipients_left_out:
        lines.append(f"({sent.recipients_left_out} more are not listed.)")
    if sent.not_reached:
        lines.append(
            f"Not reached, with no session online: {', '.join(sent.not_reached)}. "
            "Mail to @member waits for them, and so does a pin: send '#general' --pin 2d."
        )
    return "\n".join([*map(one_line, lines), *file_lines(sent.files)])


def _recipient_line(message_id: str, recipient: Recipient, *, for_person: bool) -> str:
    if recipient.status == "refused" and not recipient.session_id:
        # It waits for nothing, and went to no session.
        return f"{message_id} to {recipient.member}: {fate(recipient)}"
    if for_person:
        where = "in person"
    elif recipient.session_id:
        where = f"{recipient.session_id}, {recipient.state}"
    elif recipient.member.startswith("repo:"):
        where = "waits for the next session there"
    else:
        where = "waits for their next session"
    return f"{message_id} to {recipient.member} ({where}): {fate(recipient)}"
