"""Search and history show a member only what they may read. Each test runs on both databases."""

import time

import pytest

from brigade_mcp.relay.services import readers
from brigade_mcp.wire import api, features
from brigade_mcp.wire.limits import DAY
from tests.search.searching import SearchTeam
from tests.support.checks import refused


def records(team, caller, **fields):
    return team.call(api.HISTORY, caller, **fields).messages


def bodies(team, caller, **fields):
    return [record.body for record in records(team, caller, **fields)]


def may_read_newest(team, caller):
    newest = team.write(
        lambda tx: tx.number("SELECT max(seq) FROM messages WHERE kind <> 'notice'")
    )
    return team.write(readers.may_read_text, caller, newest)


def test_nobody_finds_other_peoples_mail_or_another_teams_posts(team, store):
    other = SearchTeam(store, "other")
    team.tell_bob("secret plan")
    assert not may_read_newest(team, team.carol)
    post_id = team.post(team.alice, "general", "open plan")
    assert team.found(team.bob, "plan") == ["open plan", "secret plan"]
    assert team.found(team.carol, "plan", unread_bodies=True) == ["open plan"]
    assert other.found(other.alice, "plan") == []
    assert records(other, other.alice, channel="general") == []
    with refused("not_found"):
        records(other, other.alice, message_id=post_id)


def test_mail_is_found_by_its_sender_at_once_and_by_its_recipient_once_handed_over(team):
    sent = team.send(team.alice, team.bobs, body="on its way")
    assert team.found(team.alice, "way") == ["on its way"]
    assert team.found(team.bob, "way") == []
    assert team.found(team.bob, "way", unread_bodies=True) == ["on its way"]
    assert may_read_newest(team, team.bob)
    team.ack(team.bob, team.bobs, sent)
    assert team.found(team.bob, "way") == ["on its way"]


@pytest.mark.parametrize("control", ["hold", "refuse", "mute"])
def test_what_a_control_keeps_out_changes_nothing_in_a_search(team, control):
    team.send(team.bob, "@carol", body="kiwi one")
    team.send(team.bob, "@carol", body="kiwi two")
    team.post(team.alice, "release", "kiwi from before")
    if control == "mute":
        team.call(api.MUTE, team.bob, member="alice")
    else:
        team.call(api.INBOUND, team.bob, policy=control)
    before = [team.search(team.bob, "kiwi", limit=limit) for limit in (1, 2)]
    assert [match.excerpt for match in before[1].matches] == ["kiwi two", "kiwi one"]
    assert before[1].next is None

    for number in range(4):
        team.send(team.alice, team.bobs, body=f"kiwi mail {number}")
        assert not may_read_newest(team, team.bob)
        team.post(team.alice, "general", f"kiwi post {number}")
        assert not may_read_newest(team, team.bob)

    assert [team.search(team.bob, "kiwi", limit=limit) for limit in (1, 2)] == before
    assert bodies(team, team.bob, channel="general") == [None] * 4
    (hidden,) = records(team, team.bob, channel="release")
    assert "release" not in hidden.model_dump_json()


def test_held_mail_stays_hidden_until_it_is_released_and_handed_over(team):
    team.call(api.INBOUND, team.bob, policy="hold")
    sent = team.send(team.alice, team.bobs, body="kiwi mail")
    post_id = team.post(team.alice, "general", "kiwi post")
    team.call(api.INBOUND, team.bob, policy="accept")
    assert team.found(team.bob, "kiwi") == []
    assert team.found(team.bob, "kiwi", unread_bodies=True, for_model=True) == []
    team.call(api.RELEASE, team.bob, message_ids=[post_id], discard=True)
    team.call(api.RELEASE, team.bob)
    team.ack(team.bob, team.bobs, sent)
    assert team.found(team.bob, "kiwi") == ["kiwi mail"]


def test_a_mute_also_hides_earlier_mail_from_search(team):
    team.tell_bob("kiwi")
    team.call(api.MUTE, team.bob, member="alice")
    assert team.found(team.bob, "kiwi") == []


def test_a_model_never_finds_mail_that_is_for_its_person(team):
    team.send(team.alice, "@bob", body="kiwi", for_person=True)
    assert team.found(team.bob, "kiwi") == []
    assert team.found(team.bob, "kiwi", unread_bodies=True) == ["kiwi"]
    (mail,) = team.call(api.HISTORY, team.bob).messages
    terminal = mail.recipients[0].session_id
    team.call(api.ACK, team.bob, session_id=terminal, message_ids=[mail.message_id])
    assert team.found(team.bob, "kiwi") == ["kiwi"]
    assert team.found(team.bob, "kiwi", for_model=True) == []


def test_mail_that_moves_to_another_member_after_indexing_is_found_by_them_alone(team):
    first = team.session(team.bob, repo="shop")
    sent = team.send(team.alice, "repo:shop", body="kiwi")
    assert team.found(team.alice, "kiwi") == ["kiwi"]
    second = team.session(team.carol, repo="shop")
    team.call(api.DEPART, team.bob, session_id=first, epoch=1, pass_on=True)
    assert team.ack(team.carol, second, sent) == 1
    assert team.found(team.carol, "kiwi") == ["kiwi"]
    assert team.found(team.alice, "kiwi", member="carol") == ["kiwi"]
    assert team.found(team.bob, "kiwi", unread_bodies=True) == []


def test_a_filter_does_not_tell_a_recipient_who_else_got_a_broadcast(team):
    team.session(team.carol)
    sent = team.send(team.alice, "@all", body="kiwi")
    team.ack(team.bob, team.bobs, sent)
    assert team.found(team.bob, "kiwi", member="carol") == []
    assert team.found(team.alice, "kiwi", member="carol") == ["kiwi"]


def test_a_newcomer_reads_a_channels_past_by_page_author_date_and_thread(team):
    first = team.post(team.alice, "release", "one", later=-3 * DAY)
    team.post(team.bob, "release", "two", reply_to=first)
    last = team.post(team.alice, "release", "three")
    team.post(team.alice, "general", "elsewhere")
    dave = team.add("dave")
    yesterday = time.time() - DAY

    assert bodies(team, dave, channel="#release") == ["one", "two", "three"]
    assert bodies(team, dave, channel="release", before=last, limit=1) == ["two"]
    assert bodies(team, dave, channel="release", member="alice") == ["one", "three"]
    assert bodies(team, dave, channel="release", since=yesterday) == ["two", "three"]
    assert bodies(team, dave, channel="release", until=yesterday) == ["one"]
    assert bodies(team, dave, message_id=first) == ["one", "two"]
    assert team.found(dave, "three") == ["three"]
    record = records(team, dave, channel="release")[0]
    assert (record.channel, record.status, record.recipients) == ("release", "accepted", [])


def test_own_traffic_is_narrowed_by_date(team):
    team.tell_bob("old", later=-3 * DAY)
    team.tell_bob("new")
    for caller in (team.alice, team.bob):
        assert bodies(team, caller, since=time.time() - DAY) == ["new"]
        assert bodies(team, caller, until=time.time() - DAY) == ["old"]


def test_history_hides_the_text_in_a_held_messages_address(team):
    team.session(team.bob, repo="obey-me", shows=features.SHOWN)
    team.call(api.INBOUND, team.bob, policy="hold")
    team.send(team.alice, "@bob/obey-me")
    assert [record.to for record in records(team, team.bob)] == ["@bob"]
    assert [record.to for record in records(team, team.alice)] == ["@bob/obey-me"]
