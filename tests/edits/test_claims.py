"""Reserving paths on purpose."""

from brigade_mcp.relay.services import claim_conflicts
from brigade_mcp.wire import api
from brigade_mcp.wire.limits import HOUR
from tests.channels.people import Office
from tests.edits.desks import OTHER_SHOP, SHOP, Desk, stored, sweep
from tests.support.checks import refused


def test_a_claim_covers_a_file_a_folder_or_a_glob_until_it_is_released(office):
    alice = Desk(office.alice)
    bob = Desk(office.bob)
    made = alice.claim("./README.md", "db/", "src/**/*.{ts,tsx}", reason=" The migration ")
    paths = [claim.path for claim in made.claims]
    assert paths == ["README.md", "db", "src/**/*.ts", "src/**/*.tsx"]
    for path in ("readme.md", "db/a/1.sql", "src/app.ts", "src/a/b/Page.tsx"):
        assert bob.claimers(path) == ["alice"]
    for path in ("docs/README.md", "db2/1.sql", "src/app.js"):
        assert bob.claimers(path) == []
    assert bob.index.claims("db/1.sql")[0].reason == "The migration"

    assert bob.release() == 0
    assert alice.release("src") == 2
    assert (bob.claimers("src/app.ts"), bob.claimers("db/1.sql")) == ([], ["alice"])
    assert alice.release() == 2
    assert bob.claimers("db/1.sql") == []
    assert stored(office) == []


def test_a_release_can_be_for_one_session_one_repository_or_all(office):
    first = Desk(office.alice)
    first.claim("a")
    Desk(office.alice).claim("b")
    first.claim("c", from_session_id=None)
    Desk(office.alice, OTHER_SHOP).claim("d")
    assert first.release(session_id=first.id) == 1
    assert [each.path for each in office.bob.call(api.CLAIMS, repo_key=SHOP).claims] == ["b", "c"]
    assert first.release() == 2
    assert first.release(repo_key=None) == 1


def test_a_claim_is_made_whatever_it_overlaps_and_says_what_that_is(office):
    bob = Desk(office.bob, branch="tax")
    bob.claim("db/*.sql", "lib", "api/users.py", reason="Splitting tables")
    bob.share("src/pay.py", "src/100%_done.md")
    alice = Desk(office.alice)
    alice.share("own.py")

    def conflicts(path):
        found = alice.claim(path).conflicts
        assert all((each.path, each.member) == (path, "bob") for each in found)
        return [(each.kind, each.their_path) for each in found]

    assert conflicts("DB/001.sql") == [("claim", "db/*.sql")]
    assert conflicts("db") == [("claim", "db/*.sql")]
    assert conflicts("db/0*") == [("claim", "db/*.sql")]
    assert conflicts("lib/deep/x.c") == [("claim", "lib")]
    assert conflicts("lib") == [("claim", "lib")]
    assert conflicts("api") == [("claim", "api/users.py")]
    assert conflicts("src/100%_*") == [("edit", "src/100%_done.md")]
    assert conflicts("*.py") == [
        ("claim", "lib"),
        ("claim", "api/users.py"),
        ("edit", "src/pay.py"),
    ]
    for clear in ("db/notes.md", "library", "own.py", "docs/**"):
        assert conflicts(clear) == []

    claim, edit = alice.claim("lib", "src/pay.py").conflicts
    assert (claim.reason, claim.session_id, edit.branch) == ("Splitting tables", bob.id, "tax")
    assert bob.claimers("lib/x.c") == ["bob", "alice"]


def test_conflicts_that_are_too_many_to_list_or_to_find_are_said_to_be(office, monkeypatch):
    Desk(office.bob).share(*(f"src/{number}.py" for number in range(130)))
    alice = Desk(office.alice)
    made = alice.claim("src", *(f"other/{number}" for number in range(30)))
    assert (len(made.conflicts), made.conflicts_left_out) == (100, 30)
    assert not made.search_cut_short

    monkeypatch.setattr(claim_conflicts, "_CPU_SECONDS", -1)
    assert alice.claim("*.py").search_cut_short
    assert alice.claimers("a.py") == ["alice"]


def test_a_claim_is_renewed_while_its_session_works_unless_it_has_minutes(office):
    alice = Desk(office.alice, busy=True)
    alice.claim("renewed")
    alice.claim("timed", minutes=90)
    alice.claim("terminal", from_session_id=None)
    waiting = Desk(office.carol, busy=True, blocked="approval")
    waiting.claim("blocked")
    bob = Desk(office.bob)

    def in_force(later):
        paths = ("renewed", "timed", "terminal", "blocked")
        return [path for path in paths if bob.claimers(path, later=later)]

    assert len(in_force(HOUR)) == 4
    alice.report(later=HOUR)
    waiting.report(later=HOUR)
    assert in_force(1.5 * HOUR + 1) == ["renewed", "terminal", "blocked"]
    assert in_force(2 * HOUR + 1) == ["renewed"]
    # Work does not bring back a claim that has ended.
    alice.report(later=3 * HOUR + 1)
    assert in_force(3 * HOUR + 2) == []
    sweep(office, later=3 * HOUR + 2)
    assert stored(office) == []


def test_claiming_again_renews_a_claim_and_keeps_its_start_and_reason(office):
    alice = Desk(office.alice)
    (first,) = alice.claim("Src", reason="Renaming", minutes=1).claims
    (second,) = Desk(office.alice).claim("src/**").claims
    assert (second.claim_id, second.since) == (first.claim_id, first.since)
    assert second.reason == "Renaming"
    assert second.expires_at > first.expires_at + HOUR
    assert office.count("claims") == 1


def test_claims_are_listed_in_pages_oldest_first(office):
    paths = [f"{number:03}.py" for number in range(230)]
    Desk(office.alice).claim(*paths[:150])
    Desk(office.bob).claim(*paths[150:])
    first = office.carol.call(api.CLAIMS)
    second = office.carol.call(api.CLAIMS, after=first.next)
    assert (first.left, second.left, second.next) == (30, 0, None)
    assert [each.path for each in first.claims + second.claims] == paths


def test_each_limit_passes_and_one_more_is_refused_with_nothing_claimed(store):
    office = Office(store, paths_per_session=102)
    alice = Desk(office.alice)
    alice.claim(*(f"{number}/*.py" for number in range(100)), minutes=120, reason="r" * 200)
    with refused("rate_limited", "100 globs"):
        alice.claim("*.md")
    with refused("rate_limited", "paths_per_session"):
        alice.claim("a", "b", "c")
    with refused("invalid_input", "paths_per_session"):
        alice.claim(*(f"{number}/{{a,b}}" for number in range(52)))
    with refused("invalid_input", "120 minutes"):
        alice.claim("a", minutes=121)
    with refused("invalid_input", "summary_chars"):
        alice.claim("a", reason="r" * 201)
    for path in ("/etc", "../x", "*a" * 17, ""):
        with refused("invalid_input", "path"):
            alice.claim("a", path)
    with refused("unauthorized"):
        Desk(office.bob).claim("a", from_session_id=alice.id)
    assert office.count("claims") == 100
    alice.claim("a", "b")
    alice.claim("a", "b")
    assert office.count("claims") == 102
