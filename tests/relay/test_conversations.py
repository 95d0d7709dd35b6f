"""A person's threads, what they have not read, and what reading does to their mail."""

import asyncio

import pytest

from brigade_mcp.relay.services import browsers, conversations, conversations_unread, invites
from brigade_mcp.wire import api, reasons
from brigade_mcp.wire.admin import NewInvite
from brigade_mcp.wire.conversations import (
    MOST_POSTS_COUNTED,
    ConversationQuery,
    Reading,
    ThreadsQuery,
)
from brigade_mcp.wire.features import SHOWN
from brigade_mcp.wire.ids import new_key, new_token
from brigade_mcp.wire.model import Empty
from tests.support.checks import refused
from tests.support.rules import DirectTeam, contents
from tests.support.team import UNLIMITED


class Readers(DirectTeam):
    """alice and bob have devices, and pat has only a browser."""

    def __init__(self, store):
        super().__init__(store, **UNLIMITED)
        self.bob = self.add("bob")
        invite = self.write(invites.create, self.alice, NewInvite(member="pat"))
        arrival = browsers.Arrival(secret=invite.secret, token=new_token(), name="Firefox")
        self.write(browsers.join, self.limits, arrival, None)
        self.pat = self.caller(arrival.token)

    def threads(self, caller, **query):
        return self.write(conversations.list_threads, caller, ThreadsQuery(**query))

    def previews(self, caller, **query):
        return [thread.preview for thread in self.threads(caller, **query).threads]

    def shown(self, caller, sent=None, **query):
        request = ConversationQuery(message_id=sent and sent.message_id, **query)
        return self.write(conversations.conversation, caller, request).messages

    def unread(self, caller):
        return self.write(conversations_unread.unread, caller, Empty())

    def read(self, caller, *sent, everything=False):
        reading = Reading(shown=[each.message_id for each in sent], everything=everything)
        self.write(conversations_unread.mark_read, caller, reading)

    def status(self, sent):
        return self.recipient(self.alice, sent).status


@pytest.fixture
def team(store):
    return Readers(store)


def test_threads_are_listed_by_their_latest_message_and_can_be_narrowed(team):
    bobs = team.session(team.bob)
    question = team.send(team.bob, "@alice", body="Is it\nlive?", kind="question")
    team.send(team.alice, bobs, body="for the session")
    team.send(team.alice, "@bob,@pat", body="for the group", for_person=True)
    team.send(team.alice, None, body="It is.", reply_to=question.message_id)
    team.send(team.alice, "@pat", body="not for bob")
    team.send(team.alice, "#general", body="a post")
    team.call(api.ADD_TASK, team.bob, idempotency_key=new_key(), title="a task")

    answered, group, to_session = team.threads(team.bob).threads
    assert (answered.subject, answered.preview) == ("Is it live?", "It is.")
    assert answered.thread_id == question.message_id
    assert (group.members, to_session.members) == (["alice", "pat"], ["alice"])
    assert team.previews(team.bob, only="personal") == ["It is.", "for the group"]
    team.read(team.bob, *team.shown(team.bob, question))
    assert team.previews(team.bob, only="unread") == ["for the group"]


def test_pages_of_threads_leave_none_out_however_long_one_thread_is(team, monkeypatch):
    monkeypatch.setattr(conversations, "_MESSAGES_A_STEP", 3)
    monkeypatch.setattr(conversations, "_STEPS", 2)
    first = [team.send(team.alice, "@bob").message_id for _ in range(5)]
    for _ in range(8):
        team.send(team.bob, None, reply_to=first[-1])
    found = []
    page = team.threads(team.bob, limit=2)
    found += page.threads
    while page.next:
        page = team.threads(team.bob, limit=2, before=page.next)
        assert len(page.threads) <= 2
        found += page.threads
    assert list(dict.fromkeys(thread.thread_id for thread in found)) == first[::-1]


def test_looking_changes_nothing_and_reading_takes_nothing_from_a_session(team):
    for_next_session = team.send(team.alice, "@bob", body="for the next")
    post = team.send(team.alice, "#general", body="a post")
    before = asyncio.run(team.store.read(contents))
    assert team.unread(team.bob).total == 2
    assert team.previews(team.bob) == ["for the next"]
    (message,) = team.shown(team.bob, for_next_session)
    assert (message.body, message.unread, message.awaits_reading) == ("for the next", True, False)
    assert asyncio.run(team.store.read(contents)) == before

    team.read(team.bob, for_next_session, post)
    assert team.unread(team.bob).total == 0
    bobs = team.session(team.bob, shows=SHOWN)
    in_session = team.send(team.alice, bobs, body="for this one")
    team.read(team.bob, for_next_session, post, in_session, everything=True)
    inbox = team.call(api.INBOX, team.bob, session_id=bobs, epoch=1, shows=SHOWN).messages
    assert [mail.body for mail in inbox] == ["for the next", "a post", "for this one"]


def test_mail_that_no_session_will_get_is_delivered_once_it_was_shown(team):
    for_person = team.send(team.alice, "@bob", for_person=True, summary="Lunch?")
    team.send(team.alice, "@bob")
    for_pat = team.send(team.alice, "@pat")
    assert [each.preview for each in team.unread(team.bob).newest] == ["Lunch?"]
    assert [each.message_id for each in team.unread(team.pat).newest] == [for_pat.message_id]

    team.read(team.pat, for_person, everything=True)
    assert team.unread(team.pat).total == 0
    assert (team.status(for_person), team.status(for_pat)) == ("accepted", "accepted")
    assert team.shown(team.pat, for_pat)[0].awaits_reading

    team.read(team.bob, for_person)
    team.read(team.pat, for_pat)
    assert (team.status(for_person), team.status(for_pat)) == ("delivered", "delivered")
    assert team.write(lambda tx: tx.number("SELECT count(*) FROM mail_marks")) == 0


def test_a_channel_counts_the_posts_after_the_last_that_was_read(team):
    team.call(api.SUBSCRIBE, team.alice, channel="release")
    team.send(team.alice, "#release", body="before bob joined")
    team.call(api.SUBSCRIBE, team.bob, channel="release")
    posts = [team.send(team.alice, "#release") for _ in range(7)]
    team.send(team.bob, "#release", body="his own")
    team.send(team.alice, "#general", pin_seconds=60)
    assert team.unread(team.bob).channels == {"general": 1, "release": 7}
    assert team.unread(team.pat).channels == {"general": 1}

    team.read(team.bob, posts[4])
    team.read(team.bob, posts[0])
    assert team.unread(team.bob).channels["release"] == 2
    flags = [message.unread for message in team.shown(team.bob, channel="release")]
    assert flags == [False] * 6 + [True, True, False]
    team.read(team.bob, everything=True)
    assert team.unread(team.bob).total == 0


def test_a_pin_that_is_still_held_is_not_counted(team):
    team.session(team.bob, shows=SHOWN)
    team.call(api.INBOUND, team.bob, policy="hold")
    team.send(team.alice, "#general", pin_seconds=60)
    team.call(api.INBOUND, team.bob, policy="accept")
    assert team.unread(team.bob).total == 0
    team.call(api.RELEASE, team.bob)
    assert team.unread(team.bob).total == 1


def test_a_channels_count_is_bounded(team):
    for _ in range(MOST_POSTS_COUNTED + 1):
        team.send(team.alice, "#general")
    assert team.unread(team.pat).total == MOST_POSTS_COUNTED


def test_held_and_muted_text_is_neither_listed_counted_nor_shown(team):
    question = team.send(team.pat, "@alice", body="mine")
    team.call(api.INBOUND, team.pat, policy="hold")
    held = team.send(team.alice, None, reply_to=question.message_id, body="kept", summary="kept")
    team.send(team.alice, "#general", body="kept")
    team.read(team.pat, held)

    def visible():
        replies = [team.threads(team.pat), team.unread(team.pat), *team.shown(team.pat, held)]
        replies += team.shown(team.pat, channel="general")
        return "".join(reply.model_dump_json() for reply in replies)

    assert "kept" not in visible()
    assert (team.unread(team.pat).total, team.status(held)) == (0, "held")
    team.call(api.RELEASE, team.pat)
    assert (team.unread(team.pat).total, team.previews(team.pat)) == (2, ["kept"])
    team.call(api.MUTE, team.pat, member="alice")
    assert "kept" not in visible()
    assert team.unread(team.pat).total == 0


def test_nobody_elses_thread_can_be_opened_and_bad_requests_say_why(team):
    private = team.send(team.alice, "@bob")
    with refused("not_found"):
        team.shown(team.pat, private)
    with refused("not_found"):
        team.shown(team.pat, channel="general", before=private.message_id)
    with refused("not_found", "#general"):
        team.shown(team.pat, channel="nowhere")
    with refused("invalid_input", "either"):
        team.shown(team.pat)


def test_the_sender_is_told_at_once_why_mail_waits_and_why_no_answer_comes(team):
    (waiting,) = team.shown(team.alice, team.send(team.alice, "@bob"))
    assert waiting.recipients[0].reason == reasons.NO_SESSION

    bobs = team.session(team.bob)
    question = team.send(team.alice, bobs, kind="question")
    team.ack(team.bob, bobs, question)
    assert team.shown(team.alice, question)[0].why_no_answer is None
    team.session(team.bob, bobs, blocked="quota")
    assert "out of quota" in team.shown(team.alice, question)[0].why_no_answer


def test_a_notice_is_listed_for_the_person_whose_mail_was_refused_and_for_nobody_else(team):
    team.call(api.MUTE, team.bob, member="pat")
    team.send(team.pat, "@bob")
    notice, own = team.threads(team.pat).threads
    assert (notice.kind, own.status) == ("notice", "refused")
    assert team.threads(team.bob).threads == []
