"""A post's way to its subscribers."""

from brigade_mcp.wire import api, features
from brigade_mcp.wire.ids import terminal_id
from brigade_mcp.wire.limits import DAY
from tests.channels.people import Office
from tests.support.checks import refused


def post_numbers(member, numbers, channel="#general"):
    for number in numbers:
        member.send(channel, str(number))


def test_a_post_is_stored_once_and_reaches_each_subscriber_once_as_a_note(office):
    alices = office.alice.open()
    older = office.bob.open()
    newer = office.bob.open()
    carols = office.carol.open()
    office.alice.join("release")
    office.bob.join("release")
    sent = office.alice.send("#release", "1.2 is out", wake=True)
    assert sent.channel == "release"
    assert [recipient.session_id for recipient in sent.recipients] == [newer.id]
    (mail,) = newer.read()
    assert (mail.body, mail.channel, mail.wake, mail.skipped) == ("1.2 is out", "release", False, 0)
    assert office.count("messages") == 1
    older.report(prompted=True)
    assert alices.inbox() == older.inbox() == carols.inbox() == office.bob.open().inbox() == []


def test_unread_posts_follow_the_person_to_the_session_that_they_use(office):
    used = office.bob.open()
    idle = office.bob.open()
    office.alice.send("#general", "news")
    used.report()
    office.bob.open(one_shot=True, prompted=True)
    office.bob.open(delivery="inbox")
    assert idle.bodies() == ["news"]
    used.report(prompted=True)
    assert (used.bodies(), idle.bodies()) == (["news"], [])
    opened = office.bob.open()
    assert (opened.bodies(), used.bodies()) == (["news"], [])
    opened.close()
    assert office.bob.open().bodies() == ["news"]


def test_a_listening_script_gets_a_persons_posts_only_if_they_have_no_other_session(office):
    agent = office.bob.open()
    office.bob.open(delivery="inbox")
    script = office.carol.open(delivery="inbox")
    office.alice.send("#general", "news")
    assert agent.bodies() == script.bodies() == ["news"]


def test_a_post_passes_over_a_client_that_cannot_show_it(office):
    old = office.bob.open(shows=None)
    sent = office.alice.send("#general", "news")
    old.report(prompted=True)
    assert old.inbox() == []
    assert old.ack(sent).count == 0
    assert office.bob.open().bodies() == ["news"]


def test_a_post_that_waits_can_be_read_at_the_terminal(office):
    office.alice.send("#general", "news")
    terminal = terminal_id(office.bob.caller.member_id)
    (mail,) = office.bob.call(api.INBOX, session_id=terminal, shows=features.SHOWN).messages
    assert mail.channel == "general"


def test_someone_who_was_away_gets_a_count_and_the_latest_few_of_each_channel(office):
    office.bob.join("release")
    post_numbers(office.alice, range(12))
    post_numbers(office.alice, range(5), "#release")
    bobs = office.bob.open()
    mail = bobs.read()
    assert [each.body for each in mail] == ["7", "8", "9", "10", "11", "0", "1", "2", "3", "4"]
    assert [each.skipped for each in mail] == [7] + [0] * 9
    post_numbers(office.alice, [12])
    assert [each.skipped for each in bobs.inbox()] == [0]
    post_numbers(office.alice, range(13, 19))
    assert [each.skipped for each in bobs.inbox()] == [2, 0, 0, 0, 0]


def test_the_count_is_told_once_to_a_client_that_takes_one_post_at_a_time(office):
    post_numbers(office.alice, range(7))
    bobs = office.bob.open()
    bobs.ack(bobs.inbox()[0])
    assert [each.skipped for each in bobs.inbox()] == [0] * 4


def test_posts_that_a_host_took_without_confirming_do_not_count_as_missed(store):
    office = Office(store, unread_posts=1)
    bobs = office.bob.open()
    bobs.ack(office.alice.send("#general"), status="posted")
    post_numbers(office.alice, range(3))
    assert [(each.body, each.skipped) for each in bobs.inbox()] == [("2", 2)]


def test_posts_neither_fill_a_backlog_nor_are_stopped_by_one(store):
    office = Office(store, backlog_per_sender=1, backlog_per_recipient=1)
    bobs = office.bob.open()
    post_numbers(office.alice, range(3))
    office.alice.send(bobs.id, "direct")
    post_numbers(office.alice, [3])
    assert bobs.bodies() == ["0", "1", "2", "direct", "3"]
    bobs.ack(*[mail for mail in bobs.inbox() if mail.channel])
    with refused("rate_limited", "backlog_per_sender"):
        office.alice.send(bobs.id)


def test_posts_that_are_skipped_refused_or_expired_send_their_author_no_notice(office):
    office.carol.keep_out("refuse")
    post_numbers(office.alice, range(7))
    assert office.alice.call(api.ACTIVITY).stuck == []
    office.sweep(later=31 * DAY)
    assert office.bob.open().inbox() == []
    assert office.count("messages") == 7


def test_leaving_a_channel_takes_its_unread_posts_away(office):
    bobs = office.bob.open()
    office.bob.join("release")
    office.alice.send("#release")
    office.alice.send("#general", "stays")
    office.bob.leave("release")
    assert office.alice.send("#release").recipients == []
    assert bobs.bodies() == ["stays"]


def test_a_channel_takes_no_question_ping_or_mail_for_a_person(office):
    for fields in ({"kind": "question"}, {"kind": "ping"}):
        with refused("invalid_input", "wakes no model"):
            office.alice.send("#general", **fields)
    with refused("invalid_input", "for_person"):
        office.alice.send("#general", for_person=True)


def test_a_send_only_bot_can_post_and_pin(office):
    bobs = office.bob.open()
    bot = office.add_bot("ci", send_only=True)
    bot.send("#general", "green")
    bot.pin("#general", "frozen")
    assert bobs.bodies() == ["green", "frozen"]


def test_a_reply_goes_to_the_author_and_a_reply_to_all_goes_to_the_channel(office):
    alices = office.alice.open()
    bobs = office.bob.open()
    office.bob.join("release")
    office.alice.join("release")
    post = alices.send("#release", "ship?")
    assert bobs.send(None, "privately", reply_to=post.message_id).channel is None
    assert bobs.send(None, "yes", reply_to=post.message_id, reply_all=True).channel == "release"
    assert alices.send(None, "shipped", reply_to=post.message_id).channel == "release"
    # Carol has never joined, and may still read the channel and answer in it.
    office.carol.send(None, "thanks", reply_to=post.message_id, reply_all=True)
    assert alices.bodies() == ["privately", "yes", "thanks"]
    assert bobs.bodies() == ["shipped", "thanks"]
    thread = office.carol.call(api.HISTORY, message_id=post.message_id).messages
    assert [record.body for record in thread] == ["ship?", "yes", "shipped", "thanks"]


def test_a_receipt_names_twenty_subscribers_and_a_retry_gets_the_same_one(office):
    for number in range(21):
        office.add(f"member{number}")
    sent = office.alice.send("#general", "news", idempotency_key="key")
    assert (len(sent.recipients), sent.recipients_left_out) == (20, 3)
    assert office.alice.send("#general", "news", idempotency_key="key") == sent
    assert office.count("deliveries") == 23
    (record,) = office.alice.call(api.HISTORY).messages
    assert (len(record.recipients), record.recipients_left_out) == (20, 3)


def test_the_guards_of_a_sender_cover_posts(store):
    office = Office(store, session_sends_per_minute=4)
    for _ in range(3):
        office.alice.send("#general", "again")
    with refused("loop_detected", "identical_per_minute"):
        office.alice.send("#GENERAL", "again")
    office.alice.send("#general")
    with refused("rate_limited", "session_sends_per_minute"):
        office.alice.send("#general")


def test_a_post_is_kept_for_a_year_and_its_receipts_for_a_month(office):
    bobs = office.bob.open()
    office.bob.join("release")
    for number in range(10):
        office.alice.send("#release", str(number))
        bobs.read()
    office.bob.leave("release")
    office.sweep(later=29 * DAY)
    assert office.count("deliveries") == 10
    office.sweep(later=364 * DAY)
    assert office.count("deliveries") == 0
    history = office.carol.call(api.HISTORY, channel="release").messages
    assert [record.body for record in history] == list("0123456789")
    office.sweep(later=366 * DAY)
    assert [office.count(table) for table in ("messages", "posts", "channels")] == [0, 0, 0]
