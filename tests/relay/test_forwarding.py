"""Mail for a person or a repository is never left with a session that has gone."""

import asyncio

import pytest

from brigade_mcp.relay.chores import Chores
from brigade_mcp.relay.services import leases
from brigade_mcp.wire import api, reasons
from tests.support.checks import refused
from tests.support.processes import wait_for
from tests.support.rules import DirectTeam

AFTER_THE_LEASE = 100


def lapse(team):
    team.write(leases.lapse, team.limits, team.id, later=AFTER_THE_LEASE)


def survivor(team, caller, **fields):
    """A session that is less recently active than the others, and outlives their leases."""
    session_id = team.session(caller, later=-1, **fields)
    return team.session(caller, session_id, later=50, **fields)


@pytest.mark.slow
def test_a_killed_sessions_mail_moves_on_when_its_lease_ends(start):
    team = start(lease_seconds=3)
    team.a.send("@bob", "for the person")
    team.a.send(team.b, "for the session")
    wait_for(lambda: team.b.report() and len(team.b.inbox()) == 2)

    other = team.b.api.session("other")
    wait_for(lambda: other.report() and other.bodies() == ["for the person"])
    assert team.b.bodies() == ["for the session"]


def test_mail_for_a_person_goes_to_their_other_session_or_waits_for_the_next(direct):
    other = survivor(direct, direct.bob)
    chosen = direct.session(direct.bob)
    sent = direct.send(direct.alice, "@bob", body="first")
    direct.ack(direct.bob, chosen, sent, status="held")
    lapse(direct)
    moved = direct.recipient(direct.alice, sent)
    assert (moved.session_id, moved.status, moved.reason) == (other, "accepted", None)

    direct.write(leases.lapse, direct.limits, direct.id, later=1000)
    assert direct.recipient(direct.alice, sent).session_id is None
    assert direct.bodies(direct.bob, direct.session(direct.bob, later=1000)) == ["first"]


def test_a_new_message_does_not_overtake_those_that_are_about_to_move(direct):
    other = survivor(direct, direct.bob)
    direct.session(direct.bob)
    direct.send(direct.alice, "@bob", body="first")
    direct.send(direct.alice, "@bob", body="second", later=AFTER_THE_LEASE)
    assert direct.bodies(direct.bob, other) == ["first", "second"]


def test_a_session_that_closes_without_passing_on_keeps_its_mail_only_for_its_lease(direct):
    other = survivor(direct, direct.bob)
    chosen = direct.session(direct.bob)
    direct.send(direct.alice, "@bob", body="first")
    direct.call(api.DEPART, direct.bob, session_id=chosen, epoch=1)
    direct.write(leases.lapse, direct.limits, direct.id)
    assert direct.bodies(direct.bob, other) == []
    lapse(direct)
    assert direct.bodies(direct.bob, other) == ["first"]


def test_after_a_start_each_session_has_one_lease_in_which_to_come_back(direct):
    chosen = direct.session(direct.bob, later=-1000)
    sent = direct.send(direct.alice, "@bob", later=-1000)
    asyncio.run(Chores(direct.store, direct.limits, {}).check_leases())
    assert direct.recipient(direct.alice, sent).session_id == chosen


def test_a_late_receipt_takes_moved_mail_back_so_that_it_is_not_delivered_twice(direct):
    other = survivor(direct, direct.bob)
    chosen = direct.session(direct.bob)
    sent = direct.send(direct.alice, "@bob")
    lapse(direct)
    assert direct.ack(direct.bob, chosen, sent) == 1
    recipient = direct.recipient(direct.alice, sent)
    assert (recipient.session_id, recipient.status) == (chosen, "delivered")
    assert direct.bodies(direct.bob, other) == []


def test_revoking_a_token_moves_its_sessions_mail_at_once(direct):
    laptop = direct.add_device(direct.bob)
    other = survivor(direct, direct.bob)
    stolen = direct.session(laptop)
    sent = direct.send(direct.alice, "@bob", body="first")
    assert sent.recipients[0].session_id == stolen
    direct.call(api.REVOKE, direct.alice, token_id=laptop.token_id)
    assert direct.bodies(direct.bob, other) == ["first"]
    assert [each.session_id for each in direct.call(api.ROSTER, direct.bob).sessions] == [other]


def test_rotating_a_devices_token_leaves_its_sessions_their_mail(direct):
    survivor(direct, direct.bob)
    chosen = direct.session(direct.bob)
    direct.send(direct.alice, "@bob", body="first")
    rotated = direct.caller(direct.call(api.ROTATE, direct.bob, token_id=direct.bob.token_id).token)
    direct.call(api.REVOKE, rotated, token_id=direct.bob.token_id)
    assert direct.bodies(rotated, chosen) == ["first"]


def test_a_rotated_bot_has_the_same_member_session_and_mail(direct):
    old = direct.add_bot("ci")
    session = direct.session(old)
    direct.send(direct.alice, session, body="for the session")
    direct.send(direct.alice, "@ci", body="for the bot")
    new = direct.caller(direct.call(api.ROTATE, direct.alice, token_id=old.token_id).token)
    direct.call(api.REVOKE, direct.alice, token_id=old.token_id)
    assert new.member_id == old.member_id
    assert direct.bodies(new, direct.session(new, session)) == ["for the session", "for the bot"]


def test_a_repositorys_mail_moves_to_another_member_but_past_nobodys_controls(direct):
    holding = direct.add("carol")
    muting = direct.add("dave")
    direct.call(api.INBOUND, holding, policy="hold")
    direct.call(api.MUTE, muting, member="alice")
    survivor(direct, holding, repo="shop")
    survivor(direct, muting, repo="shop")
    survivor(direct, direct.bob, repo="elsewhere")
    chosen = direct.session(direct.bob, repo="Shop")
    sent = direct.send(direct.alice, "repo:shop", body="first")
    lapse(direct)
    stranded = direct.recipient(direct.alice, sent, later=AFTER_THE_LEASE)
    assert (stranded.session_id, stranded.reason) == (chosen, reasons.OFFLINE_IN_REPOSITORY)

    erin = direct.add("erin")
    assert direct.bodies(erin, direct.session(erin, repo="shop", later=100)) == ["first"]
    assert direct.recipient(direct.alice, sent).member == "erin"


def test_a_repositorys_stranded_mail_moves_once_a_member_there_accepts_mail_again(direct):
    carol = direct.add("carol")
    direct.call(api.INBOUND, carol, policy="refuse")
    other = survivor(direct, carol, repo="shop")
    direct.session(direct.bob, repo="shop")
    direct.send(direct.alice, "repo:shop", body="first")
    lapse(direct)
    direct.call(api.INBOUND, carol, policy="accept")
    assert direct.bodies(carol, other) == ["first"]


def test_a_repositorys_mail_outlives_the_member_who_had_it(direct):
    carol = direct.add("carol")
    other = survivor(direct, carol, repo="shop")
    direct.session(direct.bob, repo="shop")
    direct.send(direct.alice, "repo:shop", body="for the repository")
    personal = direct.send(direct.alice, "bob/shop")
    direct.call(api.REMOVE, direct.alice, member="bob")
    assert direct.bodies(carol, other) == ["for the repository"]
    assert direct.recipient(direct.alice, personal).status == "refused"


def test_a_repositorys_mail_stays_in_its_team(direct):
    chosen = direct.session(direct.bob, repo="shop")
    sent = direct.send(direct.alice, "repo:shop")
    lapse(direct)
    other_team = DirectTeam(direct.store, "other")
    other_team.session(other_team.alice, repo="shop")
    assert direct.recipient(direct.alice, sent).session_id == chosen


def test_a_one_shot_run_gets_only_mail_that_names_its_id(direct):
    direct.send(direct.alice, "@bob", body="waiting")
    script = direct.session(direct.bob, name="script", repo="shop", one_shot=True)
    assert direct.send(direct.alice, "@bob", body="later").recipients[0].session_id is None
    for address in ("repo:shop", "@all", "script", "bob/script", "bob/shop"):
        with refused("not_found"):
            direct.send(direct.alice, address)
    direct.send(direct.alice, script, body="its answer")
    assert direct.bodies(direct.bob, script) == ["its answer"]
    assert direct.bodies(direct.bob, direct.session(direct.bob)) == ["waiting", "later"]
