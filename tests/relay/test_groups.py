"""Several members in one thread."""

import pytest

from brigade_mcp.wire import api
from tests.support.checks import refused
from tests.support.rules import DirectTeam


@pytest.fixture
def trio(direct):
    """Alice, bob and carol, with the sessions `a`, `b` and `c`."""
    direct.carol = direct.add("carol")
    direct.a = direct.session(direct.alice)
    direct.b = direct.session(direct.bob)
    direct.c = direct.session(direct.carol)
    return direct


def reached(sent):
    return {recipient.member: recipient.session_id for recipient in sent.recipients}


def start_thread(trio, **fields):
    return trio.send(trio.alice, "@bob,@carol", from_session_id=trio.a, **fields)


def reply_all(team, caller, session_id, parent, to=None, **fields):
    fields |= {"from_session_id": session_id, "reply_to": parent.message_id, "reply_all": True}
    return team.send(caller, to, **fields)


def inbox(team, caller, session_id):
    return team.call(api.INBOX, caller, session_id=session_id, epoch=1).messages


def test_three_people_hold_one_discussion_and_a_plain_reply_stays_between_two(trio):
    first = start_thread(trio, body="Which queue?")
    second = reply_all(trio, trio.bob, trio.b, first, body="Redis.")
    assert reached(second) == {"alice": trio.a, "carol": trio.c}
    aside = trio.send(
        trio.carol, None, from_session_id=trio.c, reply_to=second.message_id, body="Really?"
    )
    assert reached(aside) == {"bob": trio.b}
    assert [mail.group for mail in inbox(trio, trio.bob, trio.b)] == [[]]
    back = reply_all(trio, trio.bob, trio.b, aside, body="Yes, Redis.")
    assert reached(back) == {"alice": trio.a, "carol": trio.c}

    everyone = ["alice", "bob", "carol"]
    assert [mail.group for mail in inbox(trio, trio.alice, trio.a)] == [everyone, everyone]

    def thread(caller):
        history = trio.call(api.HISTORY, caller, message_id=first.message_id, unread_bodies=True)
        return [record.body for record in history.messages]

    assert thread(trio.alice) == ["Which queue?", "Redis.", "Yes, Redis."]
    assert thread(trio.carol) == ["Which queue?", "Redis.", "Really?", "Yes, Redis."]
    with refused("not_found"):
        reply_all(trio, trio.add("dave"), None, first)


def test_spaces_repeats_aliases_and_oneself_in_a_group_make_no_difference(trio):
    trio.call(api.ALIAS, trio.carol, member="carol", alias="carol@example.com")
    for address in (
        " @Bob , @CAROL ,",
        "bob,carol",
        "@bob,@carol,@bob,carol@example.com",
        "@alice,@bob,Carol@Example.com",
        "@bob/work,@carol",
    ):
        sent = trio.send(trio.alice, address, from_session_id=trio.a)
        assert [each.session_id for each in sent.recipients] == [trio.b, trio.c], address
    history = trio.call(api.HISTORY, trio.alice).messages
    assert {record.to for record in history} == {"@bob,@carol"}

    trio.send(trio.alice, "@alice,@bob,@bob", from_session_id=trio.a)
    assert inbox(trio, trio.bob, trio.b)[-1].group == []


def test_a_group_with_a_name_that_is_no_members_reaches_nobody(trio):
    trio.call(api.INVITE, trio.alice, member="erin")
    for address, words in {
        "@bob,@dave": "No member is called '@dave'",
        "@bob,@erin": "erin is invited",
        "@bob,@all": "A group is made of members",
        "@bob,repo:shop": "A group is made of members",
    }.items():
        with refused("not_found", words):
            trio.send(trio.alice, address)
    with refused("invalid_input", "names nobody"):
        trio.send(trio.alice, " , ")
    assert inbox(trio, trio.bob, trio.b) == []


def test_a_session_with_a_comma_in_its_name_is_reached_but_catches_no_groups_mail(trio):
    odd = trio.session(trio.bob, name="fix, then test")
    for address in ("fix, then test", "@bob/fix, then test"):
        assert reached(trio.send(trio.alice, address)) == {"bob": odd}
    trio.session(trio.add("dave"), name="bob,carol")
    assert set(reached(trio.send(trio.alice, "bob,carol"))) == {"bob", "carol"}


def test_a_group_may_be_as_large_as_the_limit_and_no_larger(store):
    team = DirectTeam(store, group_members=2)
    for name in ("bob", "carol", "dave"):
        team.add(name)
    first = team.send(team.alice, "@alice,@bob,@carol")
    with refused("invalid_input", "group_members"):
        team.send(team.alice, "@bob,@carol,@dave")
    with refused("invalid_input", "group_members"):
        reply_all(team, team.alice, None, first, to="@dave")


def test_reply_all_reaches_the_sessions_that_took_part_while_they_are_there(trio):
    first = start_thread(trio)
    newer_of_alices = trio.session(trio.alice)
    trio.session(trio.carol)
    second = reply_all(trio, trio.bob, trio.b, first)
    assert reached(second) == {"alice": trio.a, "carol": trio.c}

    trio.call(api.DEPART, trio.alice, session_id=trio.a, epoch=1)
    third = reply_all(trio, trio.carol, trio.c, second)
    assert reached(third) == {"alice": newer_of_alices, "bob": trio.b}

    trio.call(api.DEPART, trio.bob, session_id=trio.b, epoch=1)
    waiting = reply_all(trio, trio.carol, trio.c, third).recipients[1]
    assert (waiting.member, waiting.session_id, waiting.status) == ("bob", None, "accepted")


def test_someone_who_starts_a_group_at_a_terminal_gets_the_answers_there(trio):
    first = trio.send(trio.alice, "@bob,@carol")
    assert reached(reply_all(trio, trio.bob, trio.b, first))["alice"].startswith("cli_")


def test_a_follow_up_goes_to_the_group_which_gains_who_is_named_and_loses_who_is_removed(trio):
    trio.add("dave")
    first = start_thread(trio)
    follow_up = trio.send(trio.alice, None, from_session_id=trio.a, reply_to=first.message_id)
    assert reached(follow_up) == {"bob": trio.b, "carol": trio.c}
    wider = reply_all(trio, trio.bob, trio.b, first, to="@dave")
    assert set(reached(wider)) == {"alice", "carol", "dave"}
    trio.call(api.REMOVE, trio.alice, member="bob")
    assert set(reached(reply_all(trio, trio.carol, trio.c, wider))) == {"alice", "dave"}


def test_reply_all_outside_a_group_answers_whoever_had_the_message(trio):
    to_one = trio.send(trio.alice, "@bob", from_session_id=trio.a)
    assert reached(reply_all(trio, trio.bob, trio.b, to_one)) == {"alice": trio.a}
    to_all = trio.send(trio.alice, "@all", from_session_id=trio.a)
    assert set(reached(reply_all(trio, trio.bob, trio.b, to_all))) == {"alice", "carol"}
    with refused("invalid_input", "reply_to"):
        trio.send(trio.alice, "@bob", reply_all=True)


def test_each_members_controls_apply_to_their_own_copy(trio):
    trio.call(api.INBOUND, trio.bob, policy="hold")
    trio.call(api.MUTE, trio.carol, member="alice")
    dave = trio.add("dave")
    sent = trio.send(trio.alice, "@bob,@carol,@dave", body="hello")
    assert [each.status for each in sent.recipients] == ["held", "refused", "accepted"]
    assert inbox(trio, trio.bob, trio.b) == inbox(trio, trio.carol, trio.c) == []
    for caller in (trio.bob, trio.carol):
        assert [record.body for record in trio.call(api.HISTORY, caller).messages] == [None]
    assert trio.bodies(dave, trio.session(dave)) == ["hello"]


def test_a_retry_sends_nothing_new_and_must_repeat_reply_all(trio):
    first = start_thread(trio)
    same = {"idempotency_key": "once", "body": "Agreed."}
    answer = reply_all(trio, trio.bob, trio.b, first, **same)
    assert reply_all(trio, trio.bob, trio.b, first, **same) == answer
    with refused("conflict"):
        trio.send(trio.bob, None, from_session_id=trio.b, reply_to=first.message_id, **same)
    assert trio.bodies(trio.alice, trio.a) == ["Agreed."]


def test_all_names_the_people_whom_it_did_not_reach_and_so_does_its_retry(trio):
    trio.add("dave")
    trio.add_bot("ci")
    trio.call(api.DEPART, trio.carol, session_id=trio.c, epoch=1)
    same = {"from_session_id": trio.a, "idempotency_key": "once", "body": "Freeze."}
    assert trio.send(trio.alice, "@ALL", **same).not_reached == ["carol", "dave"]
    trio.add("erin")
    assert trio.send(trio.alice, "@ALL", **same).not_reached == ["carol", "dave"]

    trio.call(api.DEPART, trio.bob, session_id=trio.b, epoch=1)
    with refused("not_found", "Offline: @bob, @carol, @dave, @erin.", "#general"):
        trio.send(trio.alice, "@all", from_session_id=trio.a)


def test_a_body_that_is_too_long_points_to_files(store):
    team = DirectTeam(store, body_bytes=4)
    with refused("invalid_input", "body_bytes", "send --attach", "TeamShareFile"):
        team.send(team.alice, "@alice", body="12345")
