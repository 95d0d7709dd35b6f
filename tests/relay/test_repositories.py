"""Mail for a repository, or for a member in one, waits for a session there."""

from contextlib import closing

from brigade_mcp.relay.services import forwarding, repositories, retention
from brigade_mcp.relay.store.batch import Batch
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.wire import api, reasons
from brigade_mcp.wire.ids import terminal_id
from brigade_mcp.wire.limits import DAY, HOUR
from brigade_mcp.wire.messages import why_no_answer_soon
from tests.support.checks import refused
from tests.support.rules import DirectTeam


def close(team, caller, session_id):
    team.call(api.DEPART, caller, session_id=session_id, epoch=1, pass_on=True)


def work_in(team, repo):
    close(team, team.bob, team.session(team.bob, repo=repo))


def end_long_waits(team, later):
    for team_id in team.write(forwarding.teams_with_long_waits, team.limits, later=later):
        team.write(forwarding.end_long_waits, team.limits, team_id, later=later)


def test_a_teammates_session_in_a_repository_comes_before_ones_own(direct):
    carol = direct.add("carol")
    carols = direct.session(carol, repo="payments")
    bobs = direct.session(direct.bob, repo="payments")
    own = direct.session(direct.alice, repo="payments")
    sent = direct.send(direct.alice, "repo:payments")
    assert sent.recipients[0].session_id == bobs
    close(direct, direct.bob, bobs)
    assert direct.recipient(direct.alice, sent).session_id == carols
    close(direct, carol, carols)
    assert direct.recipient(direct.alice, sent).session_id == own


def test_mail_waits_for_the_next_session_in_a_repository_where_the_team_has_worked(direct):
    work_in(direct, "Shop")
    direct.write(retention.forget_sessions, direct.limits, direct.id, later=40 * DAY)
    sent = direct.send(direct.alice, "repo:shop", body="first", kind="question")
    direct.send(direct.alice, None, body="second", reply_to=sent.message_id)
    (waiting,) = sent.recipients
    assert (waiting.member, waiting.session_id, waiting.status) == ("repo:shop", None, "accepted")
    assert waiting.reason == reasons.NO_SESSION_IN_REPOSITORY
    assert why_no_answer_soon([waiting]).startswith("Nobody is online in repo:shop.")
    assert direct.bodies(direct.alice, terminal_id(direct.alice.member_id)) == []

    other_team = DirectTeam(direct.store, "other")
    with refused("not_found", "has had none there before"):
        other_team.send(other_team.alice, "repo:shop")
    other_team.session(other_team.alice, repo="shop")
    bobs = direct.session(direct.bob, repo="cart")
    assert direct.bodies(direct.bob, bobs) == []
    direct.session(direct.bob, bobs, repo="shop")
    assert direct.bodies(direct.bob, bobs) == ["first", "second"]
    assert direct.bodies(direct.bob, direct.session(direct.bob, repo="shop")) == []
    direct.ack(direct.bob, bobs, sent)
    recipient = direct.recipient(direct.alice, sent)
    assert (recipient.member, recipient.status) == ("bob", "delivered")


def test_a_ping_or_mail_for_a_person_does_not_wait_for_a_repository(direct):
    work_in(direct, "shop")
    for fields in ({"kind": "ping"}, {"for_person": True}):
        with refused("not_found", "No online session"):
            direct.send(direct.alice, "repo:shop", **fields)


def test_waiting_mail_passes_over_who_refuses_it_and_is_held_for_who_holds(direct):
    work_in(direct, "shop")
    sent = direct.send(direct.alice, "repo:shop", body="first")
    refusing = direct.add("carol")
    muting = direct.add("dave")
    direct.call(api.INBOUND, refusing, policy="refuse")
    direct.call(api.MUTE, muting, member="alice")
    direct.call(api.INBOUND, direct.bob, policy="hold")
    for caller in (refusing, muting):
        assert direct.bodies(caller, direct.session(caller, repo="shop")) == []
        assert direct.call(api.HISTORY, caller).messages == []
    assert direct.recipient(direct.alice, sent).reason == reasons.NO_SESSION_IN_REPOSITORY

    bobs = direct.session(direct.bob, repo="shop")
    assert direct.bodies(direct.bob, bobs) == []
    assert direct.recipient(direct.alice, sent).reason == reasons.HELD
    direct.call(api.RELEASE, direct.bob)
    assert direct.bodies(direct.bob, bobs) == ["first"]


def test_a_sender_is_told_when_mail_that_no_session_took_expires(direct):
    work_in(direct, "shop")
    sent = direct.send(direct.alice, "repo:shop")
    direct.write(retention.expire, direct.limits, direct.id, later=31 * DAY)
    assert direct.recipient(direct.alice, sent).status == "expired"
    (notice,) = direct.bodies(direct.alice, terminal_id(direct.alice.member_id))
    assert notice.startswith("Your mail to a repository was not delivered.")


def test_mail_for_a_member_in_a_repository_waits_for_their_next_session_there(direct):
    elsewhere = direct.session(direct.bob, repo="cart")
    sent = direct.send(direct.alice, "@bob/Shop", body="The build broke.")
    assert sent.recipients[0].reason == reasons.MEMBER_NOT_IN_REPOSITORY
    assert "bob has no session in that repository" in why_no_answer_soon(sent.recipients)
    direct.session(direct.add("carol"), repo="shop")
    end_long_waits(direct, later=HOUR - 600)
    assert direct.bodies(direct.bob, elsewhere) == []
    assert direct.bodies(direct.bob, direct.session(direct.bob)) == []
    in_shop = direct.session(direct.bob, repo="shop")
    assert direct.bodies(direct.bob, in_shop) == ["The build broke."]


def test_after_an_hour_it_goes_to_any_of_their_sessions_or_to_their_next(direct):
    carol = direct.add("carol")
    in_shop = direct.session(direct.bob, repo="shop")
    direct.send(direct.alice, "@bob/shop", body="its session closed")
    close(direct, direct.bob, in_shop)
    direct.send(direct.alice, "@bob/shop", body="it never had one")
    for_carol = direct.send(direct.alice, "@carol/shop", body="she is away")
    elsewhere = direct.session(direct.bob, repo="cart", later=HOUR)

    end_long_waits(direct, later=HOUR + 1)
    assert direct.bodies(direct.bob, elsewhere) == ["its session closed", "it never had one"]
    assert direct.recipient(direct.alice, for_carol, later=HOUR).reason == reasons.NO_SESSION
    assert direct.bodies(carol, direct.session(carol)) == ["she is away"]


def test_the_name_of_a_session_that_has_closed_is_not_taken_for_a_repository(direct):
    close(direct, direct.bob, direct.session(direct.bob, name="refactor"))
    with refused("not_found"):
        direct.send(direct.alice, "@bob/refactor")
    with refused("invalid_input", "summary_chars"):
        direct.send(direct.alice, f"@bob/{'x' * 201}")


def test_a_team_remembers_its_newest_thousand_repositories(direct):
    def open_many(tx):
        for number in range(1001):
            tx.now += 1
            repositories.remember(tx, direct.id, f"repo{number}")

    direct.write(open_many)
    assert direct.write(repositories.teams_with_too_many, direct.limits) == [direct.id]
    direct.write(repositories.forget_oldest, direct.limits, direct.id)
    assert not direct.write(repositories.is_known, direct.id, "repo0")
    assert direct.write(repositories.is_known, direct.id, "repo1")


def test_finding_the_mail_that_waits_does_not_read_the_mail_that_is_settled(tmp_path):
    class Explained(Batch):
        def all(self, sql, *values):
            steps.extend(row[-1] for row in super().all(f"EXPLAIN QUERY PLAN {sql}", *values))
            return super().all(sql, *values)

    def look_for_mail(tx):
        explained = Explained(tx)
        forwarding.retry(explained, team.id)
        forwarding.teams_with_long_waits(explained, team.limits)
        forwarding.end_long_waits(explained, team.limits, team.id)

    steps = []
    with closing(open_store(str(tmp_path / "relay.db"))) as store:
        team = DirectTeam(store)
        team.write(look_for_mail)
    on_deliveries = [step for step in steps if step.split()[1] == "d"]
    assert on_deliveries
    assert [step for step in on_deliveries if "INDEX" not in step] == []
