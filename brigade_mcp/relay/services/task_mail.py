"""The mail that a task causes: offers, assignments, and the news of what became of it.

Mail that a member causes is from that member, and obeys its recipient's controls. The rest is a
notice, which passes every control and so holds no text that they would keep out.
"""

from typing import NamedTuple

from brigade_mcp.relay.services import (
    board,
    deliveries,
    files,
    online,
    screening,
    task_board,
    task_marks,
    tokens,
    topics,
    traits,
)
from brigade_mcp.relay.services.board import Reader
from brigade_mcp.relay.services.deliveries import Copy
from brigade_mcp.relay.store.base import Tx
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.tables import MEMBERS, MESSAGES, SESSIONS, MemberRow, MessageRow
from brigade_mcp.relay.store.task_tables import TASK_MAIL, TaskMailRow, TaskRow
from brigade_mcp.wire import reasons
from brigade_mcp.wire.ids import new_id, terminal_id
from brigade_mcp.wire.tasks import HIDDEN_TITLE
from brigade_mcp.wire.text import one_line

_RELAY = "relay"

# The other events leave the task to go on, or ask nothing of their reader. They are notes.
_WAKES_AUTHOR = ("done", "failed", "closed", "late")


class Sender(NamedTuple):
    """The session that a piece of news is from."""

    member_id: str
    session_id: str
    name: str


class News(NamedTuple):
    """Something that happened to a task. With no sender, it is a notice from the relay.

    `sentence` has `{task}` where the task is named. `text` is a result or a reason.
    """

    event: str
    sentence: str
    sender: Sender | None = None
    text: str = ""


def can_be_told(tx: Tx, member: MemberRow) -> bool:
    if member.removed_at is not None:
        return False
    return member.role != "bot" or not tokens.can_only_send(tx, member.id)


def tell_author(tx: Batch, task: TaskRow, news: News) -> None:
    wake = news.event in _WAKES_AUTHOR
    _tell(tx, task, news, task.author_id, task.author_session_id, wake=wake)


def tell_holder(tx: Batch, task: TaskRow, news: News) -> None:
    """Tell whoever holds the task that they no longer do, unless they hear it as its author."""
    if task.holder_id and task.holder_session_id not in (None, task.author_session_id):
        assert task.holder_session_id
        _tell(tx, task, news, task.holder_id, task.holder_session_id, wake=False)


def _tell(
    tx: Batch, task: TaskRow, news: News, member_id: str, session_id: str, *, wake: bool
) -> None:
    """Send news to a session, or to its member if it has gone."""
    member = MEMBERS.only(tx, "WHERE id = ?", member_id)
    if not can_be_told(tx, member) or (news.sender and news.sender.session_id == session_id):
        return
    at_terminal = session_id == terminal_id(member_id)
    # Nothing reads a terminal's inbox by itself, so its person is notified.
    for_person = at_terminal and member.role != "bot"
    inbox = session_id
    # A session that is restarting still has its lease, and keeps its mail.
    is_leased = "SELECT 1 FROM sessions WHERE id = ? AND lapses_at IS NOT NULL"
    if not at_terminal and not tx.exists(is_leased, session_id):
        inbox = _inbox_of(tx, member_id, news.sender, traits.TASK_NEWS)
    message = _store(
        tx,
        task,
        news,
        member,
        traits.TASK_NEWS,
        wake=wake and not for_person,
        for_person=for_person,
    )
    status = _first_status(tx, member, news.sender)
    deliveries.enqueue(
        tx,
        message,
        inbox=inbox,
        member_id=member_id,
        status=status,
        reason={"held": reasons.HELD, "refused": reasons.REFUSED}.get(status),
        movable=not at_terminal,
    )


def offer(tx: Batch, task: TaskRow, member_id: str, session_id: str) -> None:
    """Offer a task to a session whose member accepts its author's mail."""
    author = MEMBERS.only(tx, "WHERE id = ?", task.author_id)
    news = News("offered", f"{author.name} offers {{task}}.", _on_behalf_of(tx, task, author.id))
    member = MEMBERS.only(tx, "WHERE id = ?", member_id)
    message = _store(tx, task, news, member, traits.TASK, wake=True)
    board.give(tx, message.seq, [Reader(inbox=session_id, member_id=member_id)])


def _on_behalf_of(tx: Tx, task: TaskRow, member_id: str) -> Sender:
    """The member's session that wrote the task, or else their terminal."""
    session = SESSIONS.one(tx, "WHERE id = ? AND member_id = ?", task.author_session_id, member_id)
    if session:
        return Sender(member_id, session.id, session.name)
    return Sender(member_id, terminal_id(member_id), "terminal")


def note_assignment(tx: Batch, task: TaskRow, sender: Sender | None = None) -> None:
    """Tell the assignee, in a note that follows them from session to session as a post does.

    It takes the place of an earlier note that is still unread.
    """
    if task.assignee_id in (None, task.addressed_by):
        return
    assigner = MEMBERS.only(tx, "WHERE id = ?", task.addressed_by)
    if assigner.removed_at is not None:
        return
    withdraw_assignment(tx, task)
    member = MEMBERS.only(tx, "WHERE id = ?", task.assignee_id)
    sender = sender or _on_behalf_of(tx, task, assigner.id)
    sentence = f"{assigner.name} has assigned {{task}} to you.{_when_it_can_start(tx, task)}"
    news = News("assigned", sentence, sender)
    attached = []
    # Only in the author's own mail do the body and the files meet the right controls.
    if sender.member_id == task.author_id:
        news = news._replace(text=body_of(tx, task))
        attached = files.of_messages(tx, [task.seq]).get(task.seq, [])
    its_traits = traits.TASK | (traits.FILES if attached else 0)
    message = _store(tx, task, news, member, its_traits, wake=False)
    files.attach(tx, message.seq, attached)
    reader = Reader(
        inbox=_inbox_of(tx, member.id, sender, its_traits),
        member_id=member.id,
        status=_first_status(tx, member, sender),
    )
    board.give(tx, message.seq, [reader], movable=True)


def _when_it_can_start(tx: Tx, task: TaskRow) -> str:
    needs = task_board.needs_of(tx, [task.id])[task.id]
    unmet = [need.after_id for need in needs if not need.is_met]
    if unmet:
        return f" It cannot start until these are done: {', '.join(unmet)}."
    return " All that it waited for is done, so it can start now." if needs else ""


def has_noted_assignment(tx: Tx, task: TaskRow) -> bool:
    copy = newest_copy(tx, task, "assigned")
    return copy is not None and copy.member_id == task.assignee_id and copy.status != "expired"


def body_of(tx: Tx, task: TaskRow) -> str:
    """A message cannot be empty, so a task with no body has its title there, and no summary."""
    root = MESSAGES.only(tx, "WHERE seq = ?", task.seq)
    return root.body.decode() if root.summary else ""


def newest_copy(tx: Tx, task: TaskRow, event: str) -> Copy | None:
    """The copy of the task's last offer or assignment, whatever has become of it."""
    return deliveries.COPIES.one(
        tx,
        "WHERE d.seq = (SELECT max(seq) FROM task_mail WHERE task_id = ? AND event = ?)",
        task.id,
        event,
    )


def withdraw_assignment(tx: Batch, task: TaskRow) -> None:
    copy = newest_copy(tx, task, "assigned") if task.assignee_id else None
    if copy and copy.stage:
        board.withdraw(tx, [copy], reason=reasons.TASK_MOVED_ON)


def _inbox_of(tx: Tx, member_id: str, sender: Sender | None, its_traits: int) -> str:
    """The member's most recently active session that can show it, or else their own inbox."""
    for party in online.of_member(tx, member_id):
        is_sender = sender is not None and party.id == sender.session_id
        if not is_sender and traits.can_show(party.shows, its_traits):
            return party.id
    return member_id


def _first_status(tx: Tx, member: MemberRow, sender: Sender | None) -> str:
    if sender is None:
        return "accepted"
    has_muted = member.id in screening.muted_by(tx, sender.member_id)
    return board.first_status(member.inbound, has_muted_author=has_muted)


def _may_show_title(tx: Tx, task: TaskRow, sender: Sender | None, recipient_id: str) -> bool:
    """A message's two parties can both read it, so it must not get round the controls of either."""
    if sender and sender.member_id == task.author_id:
        return True
    parties = {recipient_id, sender.member_id} if sender else {recipient_id}
    others = parties - {task.author_id}
    return not any(screening.screen_of(tx, other).hides(task.author_id) for other in others)


def _store(
    tx: Batch,
    task: TaskRow,
    news: News,
    recipient: MemberRow,
    its_traits: int,
    *,
    wake: bool,
    for_person: bool = False,
) -> MessageRow:
    """Write a message in the task's thread. Its body says it all, for a client without tasks."""
    title = HIDDEN_TITLE
    named = f"the task {task.id}"
    if _may_show_title(tx, task, news.sender, recipient.id):
        title = task.title
        named += f' ("{one_line(title)}")'
    body = news.sentence.replace("{task}", named)
    if news.text:
        body += f"\n\n{news.text}"
    kind = task_marks.OFFER if news.event == "offered" else "message"
    sender = news.sender or Sender(recipient.id, _RELAY, _RELAY)
    message = MessageRow(
        seq=tx.next_seq(),
        id=new_id("msg"),
        from_session_id=sender.session_id,
        from_member_id=sender.member_id,
        from_name=sender.name,
        address=f"@{recipient.name}",
        kind=kind if news.sender else "notice",
        wake=int(wake),
        for_person=int(for_person),
        reply_to=task.message_id,
        thread_id=task.message_id,
        created_at=tx.now,
        fingerprint=0,
        echo=0,
        summary=None,
        body=body.encode(),
        traits=its_traits,
    )
    tx.add_message(message)
    row = TaskMailRow(seq=message.seq, task_id=task.id, event=news.event, title=title)
    TASK_MAIL.insert(tx, row)
    tx.wake(topics.traffic(sender.member_id))
    return message
