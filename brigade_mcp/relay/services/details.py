"""Filling in what a message has beyond its row: its group, channel, pin, task and files.

Each function is called only for messages with traits, so plain mail pays for none of this.
"""

from brigade_mcp.relay.services import files, groups, pin_delivery, posts, task_marks, traits
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.wire.messages import Mail


def expect(tx: Tx, member_id: str, seq: int, its_traits: int) -> None:
    """Say what will be read for a member's copy of a group's message or of a post."""
    if its_traits & traits.GROUP:
        groups.MEMBERS_IN.expect(tx, seq)
    if its_traits & traits.POST:
        posts.CHANNEL_OF.expect(tx, seq)
        posts.UNTOLD_SKIPS.expect(tx, member_id)


def add_to_mail(tx: Tx, mail: Mail, seq: int, its_traits: int) -> None:
    if its_traits & traits.GROUP:
        mail.group = groups.names_in(tx, seq)
    if its_traits & traits.FILES:
        mail.files = files.of_messages(tx, [seq]).get(seq, [])
    if its_traits & traits.OF_A_TASK:
        mail.task = task_marks.mark_of(tx, seq)
    if its_traits & traits.POST:
        mail.channel = posts.CHANNEL_OF.get(tx, seq)
    if its_traits & traits.PIN and mail.kind == "notice":
        mail.unpins = mail.reply_to
    elif its_traits & traits.PIN:
        mail.pin = pin_delivery.mark_of(tx, seq)
