"""Nothing that a member does or was shown outlasts their removal."""

import asyncio
from contextlib import closing
from functools import partial

import pytest

from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import members, rules
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.wire import api
from brigade_mcp.wire.admin import Join, Removal
from brigade_mcp.wire.errors import Unauthenticated
from brigade_mcp.wire.ids import new_key, new_token
from tests.support.checks import refused
from tests.support.rules import contents

# Opening a stream is a GET that writes.
WRITING = [each for each in rules.ENDPOINTS if each.method != "GET" or each in rules.STREAMS]


async def prepare(node, alice, endpoint):
    """Make an admin, and a request of theirs to the endpoint that would succeed."""
    name = f"admin{new_key()}"

    async def call(endpoint, caller, **fields):
        return await node.call(endpoint, caller, endpoint.request(**fields))

    async def join(invite):
        token = new_token()
        await node.join(Join(secret=invite.secret, token=token, device="test"))
        return await node.identify(token)

    admin = await join(await call(api.INVITE, alice, member=name, role="admin"))
    other = await join(await call(api.INVITE, alice, member=f"other{new_key()}"))
    invite = await call(api.INVITE, admin)
    fields = {
        "session_id": f"ses_{new_key()[:16]}",
        "name": new_key(),
        "message_ids": [],
        "policy": "hold",
        "alias": f"{new_key()}@example.com",
        "role": "admin",
        "member": None if endpoint is api.INVITE else other.member,
        "idempotency_key": new_key(),
        "to": "@bob",
        "body": new_key(),
        "channel": f"c{new_key()}",
        "invite": invite.invite_id,
        "token_id": admin.token_id,
        "secret": invite.secret,
        "token": new_token(),
        "device": "test",
        "title": new_key(),
        "text": new_key(),
        "repo_key": "0" * 32,
        "repo": "shop",
        "paths": ["app.py"],
    }
    await call(api.PRESENCE, admin, **fields)
    if endpoint is api.UNPIN:
        pin = await call(api.SEND, other, **fields | {"to": "#general", "pin_seconds": 600})
        fields["message_id"] = pin.message_id
    if "{task_id}" in endpoint.path:
        task = await call(api.ADD_TASK, other, idempotency_key=new_key(), title="Work")
        fields["task_id"] = task.task_id
    if endpoint in (api.RELEASE_TASK, api.FINISH_TASK, api.FAIL_TASK):
        await call(api.TAKE_TASK, admin, idempotency_key=new_key(), task_id=task.task_id)
    if endpoint is api.SEARCH:
        fields = {"query": "hello"}
    request = endpoint.request(**fields)
    if endpoint is api.JOIN:
        return admin, partial(node.join, request)
    if endpoint in rules.STREAMS:
        return admin, partial(node.open_stream, admin, request if endpoint is api.STREAM else None)
    return admin, partial(node.call, endpoint, admin, request)


def test_every_writing_route_loses_a_race_with_its_callers_removal(direct, database):
    """The node has identified the caller. The removal commits elsewhere, and it does not hear."""
    node = Node(direct.store, direct.limits)

    async def race(elsewhere, endpoint):
        _, attempt = await prepare(node, direct.alice, endpoint)
        await attempt()

        admin, attempt = await prepare(node, direct.alice, endpoint)
        await rules.run(elsewhere, api.REMOVE, direct.alice, Removal(member=admin.member))
        before = await direct.store.read(contents)
        with pytest.raises(Unauthenticated):
            await attempt()
        assert await direct.store.read(contents) == before, endpoint

    with closing(open_store(str(database))) as elsewhere:
        for endpoint in WRITING:
            asyncio.run(race(elsewhere, endpoint))


def test_a_write_that_shares_a_commit_with_its_callers_removal_leaves_no_way_back(direct):
    node = Node(direct.store, direct.limits)
    ways_back = [
        "SELECT id FROM tokens WHERE ? IN (member_id, shown_to) AND revoked_at IS NULL",
        "SELECT id FROM invites WHERE created_by = ? AND revoked_at IS NULL AND token_id IS NULL",
        "SELECT id FROM sessions WHERE member_id = ? AND lease_until > 0",
        "SELECT id FROM tasks WHERE holder_id = ? AND status = 'taken'",
    ]

    async def race(endpoint, order):
        admin, attempt = await prepare(node, direct.alice, endpoint)
        remove = partial(node.call, api.REMOVE, direct.alice, Removal(member=admin.member))
        racers = [start() for start in [attempt, remove][::order]]
        await asyncio.gather(*racers, return_exceptions=True)
        left = await direct.store.read(
            lambda tx: [tx.texts(sql, admin.member_id) for sql in ways_back]
        )
        assert not any(left), endpoint

    for endpoint in WRITING:
        for order in (1, -1):
            asyncio.run(race(endpoint, order))


def test_an_admin_who_was_demoted_a_moment_ago_has_an_admins_powers_no_more(direct):
    carol = direct.add("carol", "admin")
    direct.call(api.ROLE, direct.alice, member="carol", role="member")
    with refused("unauthorized"):
        direct.call(api.INVITE, carol, member="friend")
    with refused("unauthorized"):
        direct.call(api.AUDIT, carol)
    with refused("not_found"):
        direct.call(api.REVOKE, carol, token_id=direct.bob.token_id)


def test_removal_revokes_and_lists_the_bot_tokens_that_the_member_was_shown(direct):
    carol = direct.add("carol", "admin")
    made = direct.add_bot("made", by=carol)
    unseen = direct.add_bot("rotated")
    seen = direct.caller(direct.call(api.ROTATE, carol, token_id=unseen.token_id).token)

    removed = direct.call(api.REMOVE, direct.alice, member="carol")
    assert [each.token_id for each in removed.revoked_tokens] == [made.token_id, seen.token_id]
    for bot in (made, seen):
        with refused("unauthenticated", "revoked"):
            direct.call(api.ME, bot)
    assert direct.call(api.ME, unseen).member == "rotated"
    entry = direct.call(api.AUDIT, direct.alice).entries[-1]
    assert entry.subject == f"carol, with {made.token_id} of made, with {seen.token_id} of rotated"


def test_keep_bots_leaves_them_working_and_leaving_does_not(direct):
    carol = direct.add("carol", "admin")
    dave = direct.add("dave", "admin")
    kept = direct.add_bot("kept", by=carol)
    direct.add_bot("ended", by=dave)
    removal = Removal(member="carol", keep_bots=True)
    assert direct.write(members.remove, direct.alice, removal).revoked_tokens == []
    assert direct.call(api.ME, kept).member == "kept"
    assert [each.member for each in direct.call(api.LEAVE, dave).revoked_tokens] == ["ended"]


def test_someone_who_is_only_invited_or_was_removed_is_called_so_and_has_a_history(direct):
    direct.call(api.INVITE, direct.alice, member="carol")
    direct.send(direct.alice, "@bob", body="before")
    direct.call(api.REMOVE, direct.alice, member="bob")
    for address in ("@carol", "Carol", "carol/shop"):
        with refused("not_found", "carol is invited, but has not joined yet"):
            direct.send(direct.alice, address)
    with refused("not_found", "bob is no longer in the team"):
        direct.send(direct.alice, "@bob")

    def history():
        return [each.body for each in direct.call(api.HISTORY, direct.alice, member="bob").messages]

    assert history() == ["before"]
    direct.add("bob")
    direct.send(direct.alice, "@bob", body="after")
    assert history() == ["before", "after"]
