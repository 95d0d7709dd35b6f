"""What the relay tells a notify gateway."""

import pytest

from brigade_mcp.relay.services import away
from brigade_mcp.wire import api
from brigade_mcp.wire.away import WaitingQuery
from brigade_mcp.wire.ids import new_key
from tests.support.checks import refused


@pytest.fixture
def notify(direct):
    return direct.add_bot("notify", gateway="notify")


@pytest.fixture
def waiting(direct, notify):
    def waiting(member="bob", later=0):
        query = WaitingQuery(member=member, away_seconds=30)
        return direct.write(away.waiting, notify, query, later=later)

    return waiting


def test_it_lists_questions_tasks_and_mail_for_the_person_and_none_of_their_text(direct, waiting):
    alice = direct.alice
    direct.session(alice, repo="shop")
    direct.send(alice, "@bob/shop", kind="question", body="SECRET", summary="SECRET")
    direct.send(alice, "@bob/SECRET", body="SECRET")
    direct.send(alice, "@bob", for_person=True)
    direct.call(api.ADD_TASK, alice, idempotency_key=new_key(), title="SECRET", to="@bob")
    direct.send(alice, "@bob", wake=False)
    direct.send(alice, "#general")
    direct.send(alice, "#general", pin_seconds=600)

    found = waiting(later=40)
    assert [(mail.kind, mail.from_member, mail.repo) for mail in found.mail] == [
        ("question", "alice", "shop"),
        ("message", "alice", None),
        ("message", "alice", None),
        ("task", "alice", None),
    ]
    assert all(mail.waited_seconds >= 40 for mail in found.mail)
    assert "secret" not in found.model_dump_json().lower()


def test_nothing_is_listed_while_the_person_is_there_nor_once_it_is_read(direct, waiting):
    session = direct.session(direct.bob, repo="shop")
    question = direct.send(direct.alice, session, kind="question")
    direct.send(direct.alice, session, body="For that session alone.")
    assert waiting(later=-1000).mail == []
    assert [mail.message_id for mail in waiting(later=31).mail] == [question.message_id]
    direct.ack(direct.bob, session, question)
    assert waiting(later=31).mail == []


def test_a_members_switch_mute_and_refusal_all_keep_mail_off_the_list(direct, waiting):
    bob = direct.bob
    direct.send(direct.alice, "@bob")
    direct.call(api.AWAY_NOTICES, bob, enabled=False)
    assert not direct.call(api.ME, bob).away_notices
    assert direct.call(api.ME, direct.alice).away_notices
    assert waiting().mail == []
    direct.call(api.AWAY_NOTICES, bob, enabled=True)
    direct.call(api.INBOUND, bob, policy="hold")
    assert len(waiting().mail) == 1
    direct.call(api.MUTE, bob, member="alice")
    direct.send(direct.alice, "@bob")
    assert waiting().mail == []


def test_mail_that_waits_for_a_repository_is_not_its_senders(direct, waiting):
    session = direct.session(direct.alice, repo="shop")
    direct.call(api.DEPART, direct.alice, session_id=session, epoch=1)
    direct.send(direct.bob, "repo:shop", kind="question")
    assert waiting().mail == []


def test_the_list_is_bounded_and_counts_the_rest(direct, waiting, monkeypatch):
    monkeypatch.setattr(away, "_MAIL_SHOWN", 2)
    sent = [direct.send(direct.alice, "@bob").message_id for _ in range(3)]
    assert [mail.message_id for mail in waiting().mail] == sent[1:]
    assert waiting().left_out == 1


def test_the_token_reads_no_mail_and_keeps_its_rights_through_a_rotation(direct, notify, waiting):
    for endpoint in (api.HISTORY, api.HELD, api.ROSTER):
        with refused("unauthorized"):
            direct.call(endpoint, notify)
    with refused("unauthorized", "--gateway notify"):
        direct.call(api.WAITING, direct.add_bot("ci"), member="bob")
    with refused("not_found", "bot"):
        waiting("ci")
    successor = direct.call(api.ROTATE, direct.alice, token_id=notify.token_id)
    assert successor.send_only
    assert direct.call(api.WAITING, direct.caller(successor.token), member="BOB").member == "bob"
    audit = direct.call(api.AUDIT, direct.alice).entries
    assert any("for the notify gateway" in entry.subject for entry in audit)
