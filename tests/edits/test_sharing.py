"""A session's changed paths, from its report to the copies that the others keep."""

import time

from brigade_mcp.relay.services import edits, topics
from brigade_mcp.wire import api
from brigade_mcp.wire.edits import SharedEdits
from brigade_mcp.wire.limits import HOUR
from tests.channels.people import Office
from tests.edits.desks import OTHER_SHOP, SHOP, Desk, stored, sweep
from tests.support.checks import refused


def test_a_change_is_known_with_who_where_and_since_when_until_it_is_taken_back(office):
    alice = Desk(office.alice, name="rename", branch="cents")
    bob = Desk(office.bob)
    assert bob.stamp() is None
    started = time.time()
    alice.share("src/pay.py", "README.md")
    first_stamp = bob.stamp()

    assert bob.editors("src/pay.py") == ["alice"]
    assert bob.editors("src/other.py") == bob.editors("src") == []
    (change,) = bob.index.changes("src/pay.py")
    assert (change.edits.session_id, change.edits.name) == (alice.id, "rename")
    assert change.edits.branch == "cents"
    assert started <= change.since <= time.time()

    alice.share("README.md", "src/pay.py")
    assert bob.stamp() == first_stamp
    assert bob.refresh()[0].sets == []

    alice.share("src/pay.py", "src/new.py")
    assert bob.stamp() != first_stamp
    assert bob.editors("README.md") == []
    assert bob.index.changes("src/pay.py")[0].since == change.since
    assert bob.index.changes("src/new.py")[0].since > change.since

    alice.share()
    assert bob.editors("src/pay.py") == []
    assert bob.stamp() is None
    assert office.count("edit_paths") == 0


def test_two_repositories_of_one_name_and_two_teams_are_kept_apart(office, store):
    alice = Desk(office.alice)
    alice.share("a.py")
    alice.claim("a.py")
    elsewhere = Desk(office.bob, OTHER_SHOP)
    outsider = Desk(Office(store, "other").bob)
    for desk in (elsewhere, outsider):
        desk.share("a.py")
        desk.touch("a.py")
        assert desk.claim("a.py").conflicts == []
        assert desk.editors("a.py") == desk.claimers("a.py") == ["bob"]
        assert desk.member.call(api.OVERLAPS).overlaps == []
    assert alice.inbox() == []


def test_overlaps_are_the_paths_that_two_worktrees_have_changed(office):
    Desk(office.alice, branch="cents").share("Src/Pay.py", "alone.py")
    Desk(office.bob, branch="tax").share("src/pay.py")
    for member in (office.alice, office.carol):
        Desk(member, OTHER_SHOP).share("other.py")

    everywhere = office.carol.call(api.OVERLAPS).overlaps
    assert [each.path for each in everywhere] == ["other.py", "Src/Pay.py"]
    (overlap,) = office.carol.call(api.OVERLAPS, repo_key=SHOP).overlaps
    editors = [(each.member, each.branch) for each in overlap.editors]
    assert editors == [("alice", "cents"), ("bob", "tax")]


def test_a_worktree_has_one_set_which_outlives_its_session(office):
    first = Desk(office.alice)
    bob = Desk(office.bob)
    first.share("a.py")
    first.close()
    assert bob.editors("a.py") == ["alice"]
    since = bob.index.changes("a.py")[0].since

    second = Desk(office.alice, worktree=first.worktree)
    second.share("a.py")
    bob.refresh()
    (change,) = bob.index.changes("a.py")
    assert (change.edits.session_id, change.since) == (second.id, since)

    # Naming another member's worktree takes nothing over.
    Desk(office.carol, worktree=first.worktree).share()
    assert bob.editors("a.py") == ["alice"]
    second.share("b.py", repo_key=OTHER_SHOP)
    assert bob.editors("a.py") == []


def test_a_set_is_renewed_by_work_and_not_by_an_idle_heartbeat(office):
    idle = Desk(office.alice)
    busy = Desk(office.bob, busy=True)
    prompted = Desk(office.carol)
    for desk in (idle, busy, prompted):
        desk.share("a.py")
    reader = Desk(office.add("dave"))
    assert reader.editors("a.py", later=2 * HOUR - 600) == ["alice", "bob", "carol"]

    idle.report(later=HOUR)
    busy.report(later=HOUR)
    prompted.report(later=HOUR, prompted=True)
    assert reader.editors("a.py", later=2 * HOUR + 1) == ["bob", "carol"]
    sweep(office, later=2 * HOUR + 1)
    assert office.count("edit_paths") == 2

    assert reader.editors("a.py", later=3 * HOUR + 1) == []
    sweep(office, later=3 * HOUR + 1)
    assert stored(office) == []


def test_a_copy_runs_out_by_itself_with_the_relay_gone(office, monkeypatch):
    alice = Desk(office.alice)
    alice.share("a.py")
    alice.claim("a.py")
    bob = Desk(office.bob)
    # Bob's clock is a day ahead of the relay's.
    reply = office.bob.call(api.EDITS, repo_key=SHOP)
    now = time.time() + 24 * HOUR
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: now)
        bob.index.apply(reply)
        assert bob.index.changes("a.py") and bob.index.claims("a.py")
        now += 2 * HOUR
        assert bob.index.changes("a.py") == bob.index.claims("a.py") == []


def test_what_was_shared_while_the_clock_was_ahead_gets_no_longer_life(office):
    alice = Desk(office.alice)
    request = SharedEdits(repo_key=SHOP, repo="shop", paths=["a.py"], **alice.address)
    office.team.write(edits.share, office.alice.caller, request, later=24 * HOUR)
    sweep(office, later=0)
    assert alice.editors("a.py") == ["alice"]
    assert alice.editors("a.py", later=2 * HOUR + 1) == []


def test_a_change_wakes_only_the_other_sessions_in_that_repository(office):
    alice = Desk(office.alice)
    bob = Desk(office.bob)
    blog = Desk(office.carol, OTHER_SHOP, repo="blog")

    def share(tx):
        request = SharedEdits(repo_key=SHOP, repo="shop", paths=["a.py"], **alice.address)
        edits.share(tx, office.alice.caller, request)
        return set(tx.topics)

    woken = office.team.write(share)
    assert [desk for desk in (alice, bob, blog) if topics.session_status(desk.id) in woken] == [bob]
    assert office.team.write(share) == set()


def test_a_copy_is_filled_page_by_page(store):
    office = Office(store, page_bytes=1000)
    desks = [Desk(office.alice) for _ in range(3)]
    for number, desk in enumerate(desks):
        desk.share("common.py", *(f"src/{number}/{each}.py" for each in range(30)))
        desk.claim(*(f"db/{number}/{each}.sql" for each in range(5)))
    bob = Desk(office.bob)
    assert len(bob.refresh()) == 6
    assert bob.editors("common.py") == ["alice"] * 3

    # Whichever session's page comes first, a claim that has passed between them stays.
    for desk in (desks[1], desks[0], desks[2], desks[0]):
        desk.claim("db/0/0.sql")
        assert bob.claimers("db/0/0.sql") == ["alice"]


def test_each_limit_passes_and_one_more_is_refused_with_nothing_lost(store):
    office = Office(store, paths_per_session=3, sessions_per_member=2)
    alice = Desk(office.alice)
    alice.share("a", "b", "c", branch="b" * 200, left_out=7)
    with refused("invalid_input", "paths_per_session"):
        alice.share("a", "b", "c", "d")
    with refused("invalid_input", "summary_chars"):
        alice.share("d", branch="b" * 201)
    for path in ("/etc/passwd", "../up.py", "line\nbreak", "x" * 1025):
        with refused("invalid_input", "The path"):
            alice.share("d", path)
    assert alice.editors("a") == ["alice"]
    assert alice.index.changes("a")[0].edits.left_out == 7
    assert alice.index.paths_per_session == 3

    second = Desk(office.alice)
    second.share("a")
    second.close()
    third = Desk(office.alice)
    with refused("rate_limited", "sessions_per_member"):
        third.share("a")
    alice.share()
    third.share("a")
    assert third.editors("a") == ["alice", "alice"]


def test_the_default_number_of_paths_can_be_shared_and_replaced(office):
    alice = Desk(office.alice)
    alice.share(*(f"old/{number}.py" for number in range(2000)))
    alice.share(*(f"new/{number}.py" for number in range(2000)))
    assert office.count("edit_paths") == 2000
    assert alice.editors("new/1999.py") == ["alice"]
