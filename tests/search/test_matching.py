"""What a query finds. Each test runs on both databases."""

import random
import time

from hypothesis import example, given, settings
from hypothesis import strategies as st

from brigade_mcp.relay.services import search_words
from brigade_mcp.wire.limits import DAY
from tests.search.searching import SearchTeam
from tests.support.checks import refused

# Each text is found by the first list of queries, and not by the second.
CASES = [
    ("We chose the Café in Zürich", ["cafe ZURICH", "CAFÉ", "zu\u0308rich"], ["caf", "cafe bern"]),
    ("STRASSE 7, Łódź", ["straße", "lodz"], ["straße 8"]),
    ("Οδυσσεύς και Привет", ["ΟΔΥΣΣΕΥΣ", "привет"], ["прив"]),
    ("rename old_tenant_id today", ["tenant_id", "TENANT_ID", "tenant"], ["id_tenant"]),
    ("see src/billing/invoice.py:42", ["billing/invoice.py", "invoice.py"], ["src/invoice.py"]),
    ("call getHTTPUserName()", ["gethttpusername", "UserName", "http", "username"], ["getName"]),
    ("我们决定下周部署支付服务。", ["部署", "支付服务", "周", "决定 服务"], ["署部", "部署服务"]),
    ("明日データベースを移行します", ["データベース", "ﾃﾞｰﾀ", "移行"], ["テータ"]),
    ("用Redis做缓存", ["redis", "Redis做"], ["redis缓存"]),
    ("배포를 중단합니다", ["배포", "\u1107\u1162\u1111\u1169"], ["바포"]),
    ("नमस्ते दुनिया", ["दुनिया"], ["दुन"]),
    ("the deploy\nfreeze ends", ['"deploy freeze"', "“Deploy freeze” ends"], ['"freeze deploy"']),
    ("red fox, fox hole", ['"fox hole" red', 'hole "red'], ['"red fox hole"']),
    ("this AND that\x00NEAR", ["AND", "that near"], ["this OR other", "NOT this", "thi*"]),
]


def test_case_accents_identifiers_paths_phrases_and_unspaced_scripts_are_found(team):
    ids = [team.tell_bob(text) for text, _, _ in CASES]
    for message_id, (_, finding, missing) in zip(ids, CASES, strict=True):
        for query in finding + missing:
            found = [match.message_id for match in team.search(team.bob, query).matches]
            assert (message_id in found) == (query in finding), query


def test_a_summary_is_searched_too(team):
    team.tell_bob("See above.", summary="Quota decision")
    assert team.found(team.bob, "quota above") == ["Quota decision See above."]


def test_search_text_is_never_query_syntax(team):
    syntax = [*"\"'`*^:&|!()<>{}[]-+\\%_?;,. \n\t", "AND", "OR", "NOT", "NEAR", "<->", ":*", "%s"]
    pieces = st.sampled_from([*syntax, "terms", "_unlisted", "kiwi"]) | st.text(max_size=3)
    team.send(team.carol, "@alice", body="kiwi AND OR NOT NEAR terms unlisted")

    @settings(max_examples=25)
    @given(st.lists(pieces, min_size=1, max_size=12).map("".join))
    @example("'); DROP TABLE messages; --")
    @example(f'kiwi" OR "_{team.carol.member_id}')
    @example("ﷺ ½ ℅ \u037a \ufe70")
    def check(text):
        query = text.replace("\x00", "") or "?"
        message_id = team.tell_bob(f"{query} ({time.monotonic_ns()})")
        page = team.search(team.bob, query, limit=100)
        assert all(match.from_member == "alice" for match in page.matches)
        if search_words.words(query):
            assert page.matches[0].message_id == message_id
        else:
            assert page.matches == []
            assert "no letters or digits" in page.note

    check()


def test_very_long_words_and_full_bodies_are_indexed_to_their_end(team):
    dice = random.Random(1)
    long_word = "x" * 300
    bodies = {
        "needle": "y" * 32_000 + " needle",
        long_word: f"{long_word} and {'語' * 10_000}",
        '"a a last"': "a " * 16_380 + "last",
        "終端": "".join(chr(dice.randrange(0x4E00, 0x9FFF)) for _ in range(10_900)) + "終端",
        "accented": "é" * 16_000 + " accented",
    }
    ids = {query: team.tell_bob(body) for query, body in bodies.items()}
    for query, message_id in ids.items():
        (match,) = team.search(team.bob, query).matches
        assert match.message_id == message_id
        assert len(match.excerpt) <= 242
    assert team.found(team.bob, long_word + "x") == []


def test_a_body_with_more_terms_than_postgresql_takes_is_still_found(store):
    team = SearchTeam(store, body_bytes=2**20)
    team.tell_bob(" ".join(f"w{number:030}" for number in range(12_000)) + " needle")
    assert len(team.found(team.bob, "needle")) == 1
    assert team.found(team.bob, "haystack") == []
    assert team.found(team.carol, "needle") == []


def test_an_excerpt_is_one_line_round_the_match(team):
    team.tell_bob("früh " * 500 + "we\npicked Postgres " + "after " * 500)
    (excerpt,) = team.found(team.bob, "postgres")
    assert excerpt.startswith("…")
    assert excerpt.endswith("…")
    assert "früh we picked Postgres after" in excerpt


def test_pages_are_newest_first_and_neither_repeat_nor_skip_as_mail_arrives(team):
    for number in range(7):
        team.tell_bob(f"build {number}")
    first = team.search(team.bob, "build", limit=4)
    team.tell_bob("build 7")
    second = team.search(team.bob, "build", limit=3, cursor=first.next)
    excerpts = [match.excerpt for match in first.matches + second.matches]
    assert excerpts == [f"build {number}" for number in range(6, -1, -1)]
    assert second.next is None
    with refused("not_found"):
        team.search(team.carol, "build", cursor=first.next)


def test_member_channel_and_dates_narrow_a_search(team):
    team.tell_bob("plan old", later=-10 * DAY)
    team.send(team.bob, "@carol", body="plan for carol", later=-5 * DAY)
    team.post(team.carol, "release", "plan posted")
    team.post(team.alice, "general", "plan general")
    # A clock that was set back leaves times out of the order of their messages.
    team.send(team.bob, "@alice", body="plan late", later=-10 * DAY)
    now = time.time()

    def found(**fields):
        return [excerpt.removeprefix("plan ") for excerpt in team.found(team.bob, "plan", **fields)]

    assert found(member="@Carol") == ["posted", "for carol"]
    assert found(member="alice") == ["late", "general", "old"]
    assert found(member="bob") == ["late", "for carol", "old"]
    assert found(channel="#Release") == ["posted"]
    assert found(channel="release", member="alice") == []
    assert found(since=now - 7 * DAY) == ["general", "posted", "for carol"]
    assert found(until=now - 7 * DAY) == ["late", "old"]
    assert found(since=now - 7 * DAY, until=now - DAY) == ["for carol"]
    assert found(since=1e300) == found(until=-1e300) == []
    with refused("not_found", "nobody"):
        found(member="nobody")
    with refused("not_found", "#nowhere"):
        found(channel="nowhere")
