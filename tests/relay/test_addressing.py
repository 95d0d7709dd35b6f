"""What each form of an address reaches."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.checks import refused


def reached(sent):
    return [recipient["session_id"] for recipient in sent["recipients"]]


def test_every_form_of_an_address_works_in_any_letter_case(team):
    team.b.report(repo="Shop")
    from_bob = team.b.send(team.a)["message_id"]
    for to in (
        team.b.id,
        f"did:brigade:{team.b.id}",
        "@bob",
        "bob",
        "bobs",
        "bob/bobs",
        "@bob/bobs",
        "@bob-bobs",
        "bob/shop",
        "@bob/shop",
        "repo:shop",
        "@all",
        from_bob,
    ):
        assert reached(team.a.send(f" {to.upper()} ")) == [team.b.id], to


def test_a_member_or_a_repository_means_the_most_recently_active_session(team):
    team.b.report(repo="shop")
    newer = team.b.api.session(repo="shop")
    team.b.report(repo="shop")  # a heartbeat is no activity
    assert reached(team.a.send("@bob")) == reached(team.a.send("repo:shop")) == [newer.id]
    team.b.report(repo="shop", prompted=True)
    assert reached(team.a.send("@bob")) == reached(team.a.send("repo:shop")) == [team.b.id]


def test_mail_for_an_absent_member_goes_to_exactly_one_of_the_sessions_that_start_together(team):
    team.b.leave()
    sent = [team.a.send("@bob", f"waiting {number}") for number in range(3)]
    assert reached(sent[0]) == [None]
    with ThreadPoolExecutor(6) as pool:
        sessions = list(pool.map(lambda _: team.b.api.session(), range(6)))
    *empty, chosen = sorted(session.bodies() for session in sessions)
    assert empty == [[]] * 5
    assert chosen == ["waiting 0", "waiting 1", "waiting 2"]


def test_a_session_that_ends_passes_on_what_was_meant_for_the_person_and_keeps_its_own(team):
    team.a.send("@bob", "for the person")
    team.a.send(team.b, "for the session")
    team.b.leave(pass_on=True)
    assert team.b.api.session().bodies() == ["for the person"]
    team.b.fields["epoch"] = 2
    assert team.b.bodies() == ["for the session"]


def test_all_reaches_every_other_online_session_with_a_status_for_each(team):
    own = team.a.api.session()
    gone = team.b.api.session()
    gone.leave()
    carol = team.alice.api.add("carol").session()
    carol.api("PUT", "/v1/inbound", policy="refuse")
    sent = team.a.send("@all")
    statuses = {recipient["session_id"]: recipient["status"] for recipient in sent["recipients"]}
    assert statuses == {own.id: "accepted", team.b.id: "accepted", carol.id: "refused"}
    shown_to_bob = team.b.api.record(sent["message_id"])["recipients"]
    assert [each["member"] for each in shown_to_bob] == ["bob"]


def test_an_unknown_or_ambiguous_name_lists_the_candidates(team):
    team.b.report(repo="shop")
    twin = team.alice.api.add("carol").session("bobs")
    with refused("invalid_input", team.b.id, twin.id):
        team.a.send("bobs")
    twin.report(name="@dave")
    with refused("not_found", "@bob", "@carol"):
        team.a.send("@dave")
    with refused("not_found", "repo:shop"):
        team.a.send("repo:cart")
    with refused("not_found", team.b.id):
        team.a.send("ses_0000000000000000")
    for nobody in (None, team.a):
        with refused("invalid_input"):
            team.a.send(nobody)
    assert team.a.api("GET", "/v1/messages")["messages"] == []


def test_a_member_with_a_repository_means_their_session_there_unless_one_has_that_name(direct):
    in_shop = direct.session(direct.bob, name="shop-d6", repo="shop")
    direct.session(direct.bob, repo="cart")
    direct.session(direct.add("carol"), repo="shop")
    assert direct.send(direct.alice, "bob/shop").recipients[0].session_id == in_shop
    named = direct.session(direct.bob, name="shop", later=-10)
    assert direct.send(direct.alice, "bob/shop").recipients[0].session_id == named
    with refused("not_found", "bob/shop-d6"):
        direct.send(direct.alice, "bob/nowhere")
