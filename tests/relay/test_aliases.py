"""Other names for a member, such as the email address on their commits."""

from brigade_mcp.wire import api
from tests.support.checks import refused
from tests.support.rules import DirectTeam

EMAIL = "Bob@Example.com"


def give(team, caller, alias=EMAIL, member="bob", **fields):
    team.call(api.ALIAS, caller, member=member, alias=alias, **fields)


def listed(team):
    return {each.member: each.aliases for each in team.call(api.MEMBERS, team.alice).members}


def test_an_alias_works_wherever_a_members_name_does_in_an_address(direct):
    give(direct, direct.bob)
    in_shop = direct.session(direct.bob, name="fixing", repo="shop")
    latest = direct.session(direct.bob)
    bot = direct.add_bot("ci", send_only=True)
    for address, session_id in {
        "bob@example.com": latest,
        " @BOB@EXAMPLE.COM": latest,
        "bob@example.com/Shop": in_shop,
        "bob@example.com/fixing": in_shop,
    }.items():
        assert direct.send(bot, address).recipients[0].session_id == session_id, address
    with refused("not_found", "nobody@example.com"):
        direct.send(bot, "nobody@example.com/shop")


def test_only_the_member_or_an_admin_changes_an_alias_and_each_change_is_audited(direct):
    carol = direct.add("carol")
    with refused("unauthorized"):
        give(direct, carol)
    give(direct, direct.bob)
    give(direct, direct.bob, EMAIL.lower())
    give(direct, direct.alice, "1+bob[bot]@users.example.com")
    assert listed(direct)["bob"] == ["1+bob[bot]@users.example.com", EMAIL]
    with refused("unauthorized"):
        give(direct, carol, remove=True)
    with refused("not_found", "carol has no alias"):
        give(direct, carol, member="carol", remove=True)
    give(direct, direct.alice, remove=True)
    with refused("not_found"):
        direct.send(direct.alice, EMAIL)

    entries = direct.call(api.AUDIT, direct.alice).entries
    assert [(each.actor, each.action, each.subject) for each in entries[-3:]] == [
        ("bob", "alias.add", f"{EMAIL} to bob"),
        ("alice", "alias.add", "1+bob[bot]@users.example.com to bob"),
        ("alice", "alias.remove", f"{EMAIL} from bob"),
    ]


def test_an_alias_is_unique_among_a_teams_aliases_and_names_until_its_member_goes(direct):
    give(direct, direct.bob)
    direct.call(api.INVITE, direct.alice, member="carol")
    for taken in (EMAIL.upper(), "Bob", "alice", "carol"):
        with refused("conflict"):
            give(direct, direct.alice, taken, member="alice")
    with refused("conflict", "alias of bob"):
        direct.add(EMAIL)
    with refused("conflict", "alias of bob"):
        direct.add_bot(EMAIL)
    other_team = DirectTeam(direct.store, "other")
    give(other_team, other_team.alice, member="alice")

    direct.call(api.REMOVE, direct.alice, member="bob")
    give(direct, direct.alice, member="alice")
    assert listed(direct) == {"alice": [EMAIL]}


def test_an_alias_is_one_word_that_no_other_address_could_be(store):
    team = DirectTeam(store, aliases_per_member=2)
    for bad in (
        "a b",
        "a,b",
        "a/b",
        "repo:a",
        "#a",
        "all",
        "ses_1",
        "<a>",
        "a\U0001f101",
        "a" * 255,
    ):
        with refused("invalid_input", "An alias is one word"):
            give(team, team.alice, bad, member="alice")
    give(team, team.alice, "a" * 254, member="alice")
    give(team, team.alice, "अनिल@example.com", member="alice")
    with refused("invalid_input", "aliases_per_member"):
        give(team, team.alice, "third", member="alice")


def test_neither_a_sessions_name_nor_an_alias_catches_another_members_mail(direct):
    carol = direct.add("carol")
    give(direct, direct.bob)
    bobs = direct.session(direct.bob, repo="shop")
    for address in (EMAIL, f"{EMAIL}/shop"):
        direct.session(carol, name=address)
        assert direct.send(direct.alice, address).recipients[0].session_id == bobs

    give(direct, carol, "bob-work", member="carol")
    with refused("invalid_input", "ambiguous", bobs):
        direct.send(direct.alice, "@bob-work")
