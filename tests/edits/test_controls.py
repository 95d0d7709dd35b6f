"""Paths, branches and reasons are a teammate's text, and end with that teammate's access."""

import asyncio
from contextlib import closing
from functools import partial

import pytest

from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import rules
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.wire import api
from brigade_mcp.wire.admin import Removal
from brigade_mcp.wire.errors import Unauthenticated
from tests.channels.people import Member
from tests.edits.desks import SHOP, Desk, stored
from tests.support.rules import contents

WRITING = (api.SHARE_EDITS, api.TOUCH, api.CLAIM, api.UNCLAIM)


def all_that_is_shown(desk):
    call = desk.member.call
    replies = [
        call(api.EDITS, repo_key=SHOP),
        call(api.OVERLAPS),
        call(api.CLAIMS),
        call(api.HISTORY),
        call(api.SEARCH, query="editing"),
        desk.claim("**"),
        desk.member.team.overview(desk.member.caller),
        *desk.inbox(),
    ]
    return "\n".join(reply.model_dump_json() for reply in replies)


@pytest.mark.parametrize("control", ["hold", "refuse", "mute"])
def test_a_control_keeps_out_every_word_of_the_other(office, control):
    alice = Desk(office.alice, name="WORDS-name", branch="WORDS-branch")
    alice.share("WORDS-path.py", "both.py", repo="WORDS-repo")
    alice.claim("WORDS-claim", reason="WORDS-reason", repo="WORDS-repo")
    bob = Desk(office.bob)
    bob.share("both.py")
    Desk(office.carol).share("carols.py")
    assert bob.editors("both.py") == ["alice", "bob"]
    stamp = bob.stamp()

    office.bob.keep_out(control)
    alice.touch("both.py")
    assert "WORDS" not in all_that_is_shown(bob)
    assert bob.stamp() != stamp
    assert bob.editors("both.py") == bob.claimers("WORDS-claim") == ["bob"]
    assert bob.editors("carols.py") == (["carol"] if control == "mute" else [])
    assert office.bob.call(api.CLAIMS).hidden == 1
    with_alice = [each for each in bob.claim("**").conflicts if each.member == "alice"]
    assert [(each.hidden, each.their_path) for each in with_alice] == [(True, "**")] * 3
    assert len(office.bob.held()) == (control == "hold")
    # A control is about what comes in. The others are still warned of Bob's work.
    assert alice.editors("both.py") == ["alice", "bob"]

    office.bob.let_in()
    office.bob.call(api.RELEASE)
    alice.touch("both.py")
    assert len(bob.inbox()) == 1
    shown = all_that_is_shown(bob)
    for kind in ("name", "branch", "path", "repo", "claim", "reason"):
        assert f"WORDS-{kind}" in shown


def test_revoking_a_token_ends_what_it_made_and_rotating_one_does_not(office):
    laptop = Member(office.team, office.team.add_device(office.bob.caller))
    for member, path in ((office.bob, "desktop.py"), (laptop, "laptop.py")):
        desk = Desk(member)
        desk.share(path)
        desk.claim(path)
    alice = Desk(office.alice)

    rotated = office.bob.call(api.ROTATE, token_id=office.bob.caller.token_id)
    renewed = Member(office.team, office.team.caller(rotated.token))
    renewed.call(api.REVOKE, token_id=office.bob.caller.token_id)
    renewed.call(api.REVOKE, token_id=laptop.caller.token_id)
    assert alice.editors("desktop.py") == alice.claimers("desktop.py") == ["bob"]
    assert alice.editors("laptop.py") == alice.claimers("laptop.py") == []

    office.alice.call(api.REVOKE, token_id=rotated.token_id)
    assert stored(office) == []


def prepare(office, node, endpoint, name):
    """A new member with work in hand, and a request of theirs that would change something."""
    desk = Desk(office.add(name))
    desk.share("own.py")
    desk.claim("a.py")
    fields = {"repo_key": SHOP, "repo": "shop", "paths": ["a.py"], "from_session_id": desk.id}
    request = endpoint.request(**desk.address, **fields)
    return partial(node.call, endpoint, desk.member.caller, request)


def test_each_write_loses_a_race_with_its_callers_removal_on_another_node(office, store, database):
    node = Node(store, office.team.limits)
    Desk(office.bob).share("a.py")

    def everything():
        return asyncio.run(store.read(contents))

    with closing(open_store(database)) as elsewhere:
        for number, endpoint in enumerate(WRITING):
            attempt = prepare(office, node, endpoint, f"stays{number}")
            before = everything()
            asyncio.run(attempt())
            assert everything() != before

            attempt = prepare(office, node, endpoint, f"goes{number}")
            removal = Removal(member=f"goes{number}")
            asyncio.run(rules.run(elsewhere, api.REMOVE, office.alice.caller, removal))
            before = everything()
            with pytest.raises(Unauthenticated):
                asyncio.run(attempt())
            assert everything() == before


def test_a_write_that_shares_a_commit_with_its_callers_removal_leaves_nothing(office, store):
    node = Node(store, office.team.limits)

    async def race(starts):
        await asyncio.gather(*(start() for start in starts), return_exceptions=True)

    for endpoint in WRITING:
        for order in (1, -1):
            attempt = prepare(office, node, endpoint, "dave")
            remove = partial(node.call, api.REMOVE, office.alice.caller, Removal(member="dave"))
            asyncio.run(race([attempt, remove][::order]))
            assert stored(office) == []
