"""Members, invites and tokens."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import invites, teams
from brigade_mcp.relay.store.sqlite import SqliteStore
from brigade_mcp.wire import api, features
from brigade_mcp.wire.address import Invite
from brigade_mcp.wire.admin import Join
from brigade_mcp.wire.ids import new_id, new_token
from tests.support.checks import refused
from tests.support.processes import run_brigade, wait_for
from tests.support.team import Api, Refused


def token_id(caller):
    return caller("GET", "/v1/me")["token_id"]


def actions(admin):
    return [(entry["actor"], entry["action"]) for entry in admin("GET", "/v1/audit")["entries"]]


def test_an_invite_works_once_and_a_retry_gets_the_same_answer(team):
    admin = team.alice.api
    secret = admin("POST", "/v1/invites", member="carol")["secret"]

    def join(token):
        with suppress(Refused):
            return admin.join(secret, token)

    with ThreadPoolExecutor(6) as pool:
        (winner,) = filter(None, pool.map(join, [new_token() for _ in range(6)]))
    assert token_id(admin.join(secret, winner.token)) == token_id(winner)
    with refused("unauthenticated", "already used"):
        admin.join(secret)


def test_an_invite_can_expire_be_revoked_or_be_replaced(team):
    admin = team.alice.api
    short = admin("POST", "/v1/invites", member="carol", expires_seconds=1)
    revoked = admin("POST", "/v1/invites", member="dave")
    replaced = admin("POST", "/v1/invites", member="erin")
    kept = admin("POST", "/v1/invites", member="Erin")
    admin("DELETE", f"/v1/invites/{revoked['invite_id']}")

    def open_ids():
        return [each["invite_id"] for each in admin("GET", "/v1/invites")["invites"]]

    wait_for(lambda: open_ids() == [kept["invite_id"]])
    for invite, why in ((short, "expired"), (revoked, "revoked"), (replaced, "revoked")):
        with refused("unauthenticated", why):
            admin.join(invite["secret"])


def test_names_are_unique_whatever_their_case_and_hold_no_markup(team):
    for name in ("BOB", "\uff42ob"):
        with refused("conflict"):
            team.alice.api.add(name)
    for name in ("all", "a<b", 'a"b', "a\nb", "a/b", "a\u202eb", "ses_1", " "):
        with refused("invalid_input"):
            team.alice.api.add(name)
    for name in ("Zoë O'Neil", "ann@example.com", "李", "अनिल"):
        assert team.alice.api.add(name)("GET", "/v1/me")["member"] == name


def test_a_second_device_is_the_same_member_with_a_token_of_its_own(team):
    laptop = team.b.api.join(team.b.api("POST", "/v1/invites")["secret"])
    assert laptop("GET", "/v1/me")["member"] == "bob"
    assert [each["member"] for each in laptop("GET", "/v1/tokens")["tokens"]] == ["bob", "bob"]
    way_back = team.b.api("POST", "/v1/invites")["secret"]
    laptop("DELETE", f"/v1/tokens/{token_id(team.b.api)}")
    with refused("unauthenticated", "revoked"):
        team.b.inbox()
    with refused("unauthenticated", "revoked"):
        laptop.join(way_back)


def test_nobody_gets_a_token_or_an_invite_that_speaks_as_another_person(team):
    admin = team.alice.api
    with refused("conflict"):
        admin("POST", "/v1/tokens", name="bob")
    with refused("unauthorized"):
        admin("POST", f"/v1/tokens/{token_id(team.b.api)}/rotate")
    with refused("unauthorized"):
        team.b.api("POST", "/v1/invites", member="carol")
    with refused("not_found"):
        team.b.api("DELETE", f"/v1/tokens/{token_id(admin)}")


def test_a_bots_old_token_works_beside_the_new_one_until_its_grace_ends(team):
    issued = team.alice.api("POST", "/v1/tokens", name="ci")
    old = Api(team.relay.url, issued["token"])
    with refused("unauthorized"):
        old("POST", f"/v1/tokens/{issued['token_id']}/rotate")
    with old.session().stream() as events:
        rotated = team.alice.api("POST", f"/v1/tokens/{issued['token_id']}/rotate", grace_seconds=3)
        new = Api(team.relay.url, rotated["token"])
        assert old("GET", "/v1/me")["member"] == new("GET", "/v1/me")["member"] == "ci"
        assert "expired" in list(events)[-1]["error"]["message"]
    assert all(each["last_used_at"] for each in team.alice.api("GET", "/v1/tokens")["tokens"])


def test_removal_ends_streams_refuses_unread_mail_and_frees_the_name(team):
    message = team.a.send(team.b)["message_id"]
    with team.b.stream() as events:
        next(events)
        team.alice.api("DELETE", "/v1/members/bob")
        assert list(events)[-1]["error"]["code"] == "unauthenticated"
    assert team.a.api.status(message) == "refused"
    with refused("not_found"):
        team.a.send(team.b)
    assert team.alice.api.add("bob")("GET", "/v1/messages")["messages"] == []


def test_the_last_admin_stays(team):
    admin = team.alice.api
    for method, path, fields in [
        ("DELETE", "/v1/me", {}),
        ("DELETE", "/v1/members/alice", {}),
        ("PUT", "/v1/members/alice/role", {"role": "member"}),
        ("DELETE", f"/v1/tokens/{token_id(admin)}", {}),
    ]:
        with refused("conflict", "last admin"):
            admin(method, path, **fields)
    leftover = admin("POST", "/v1/invites", member="friend", role="admin")["secret"]
    admin("PUT", "/v1/members/bob/role", role="admin")
    admin("DELETE", "/v1/me")
    with refused("unauthenticated", "revoked"):
        team.b.api.join(leftover)


def test_whoever_has_the_database_can_recover_admin_access(team):
    for name in ("bob", "newcomer"):
        invite = Invite.parse(team.operator("team", "recover", name)["invite"])
        me = team.b.api.join(invite.secret)("GET", "/v1/me")
        assert (me["member"], me["role"]) == (name, "admin")
    assert ("(operator)", "team.recover") in actions(team.alice.api)


def test_the_operator_can_recover_a_member_as_they_were(team):
    team.a.send(team.b, "kept")
    team.alice.api("DELETE", f"/v1/tokens/{token_id(team.b.api)}")
    invite = Invite.parse(team.operator("team", "recover", "bob", "--keep-role")["invite"])
    team.b.api = team.b.api.join(invite.secret)
    assert team.b.api("GET", "/v1/me")["role"] == "member"
    assert team.b.bodies() == ["kept"]
    assert ("(operator)", "member.recover") in actions(team.alice.api)


def test_recovering_a_mistyped_name_as_it_was_makes_no_new_member(direct):
    with refused("not_found", "@bob"):
        direct.write(partial(teams.recover, keep_role=True), direct.limits, direct.id, "bbo")


def test_a_restore_says_that_revocations_are_undone(env, tmp_path):
    SqliteStore(tmp_path / "backup.db").close()
    done = run_brigade(env, "restore", tmp_path / "backup.db")
    assert "revocations made since the backup are undone" in done.stdout


def test_a_second_token_for_a_bot_is_audited_as_able_to_read_its_mail(direct):
    def subject():
        return direct.call(api.AUDIT, direct.alice).entries[-1].subject

    first = direct.add_bot("ci")
    assert subject() == f"{first.token_id} of ci"
    direct.send(direct.bob, "@ci", body="for the bot")
    second = direct.add_bot("ci")
    assert "read its mail" in subject()
    assert direct.bodies(second, direct.session(second)) == ["for the bot"]


def test_an_invite_for_someone_else_does_not_replace_a_membership_and_stays_usable(direct):
    def join(invite, held_by):
        request = Join(
            secret=invite.secret,
            token=new_token(),
            device="test",
            held_token_ids=[held_by.token_id],
        )
        return direct.write(invites.join, direct.limits, request).member

    for_carol = direct.call(api.INVITE, direct.alice, member="carol")
    with refused("conflict", "for carol", "as alice"):
        join(for_carol, held_by=direct.alice)
    assert join(direct.call(api.INVITE, direct.alice), held_by=direct.alice) == "alice"
    direct.call(api.REVOKE, direct.alice, token_id=direct.bob.token_id)
    assert join(for_carol, held_by=direct.bob) == "carol"


def test_a_devices_version_is_recorded_and_an_older_process_does_not_keep_undoing_it(direct):
    node = Node(direct.store, direct.limits)
    token = direct.call(api.NEW_TOKEN, direct.alice, name="ci").token

    def shown_after(version):
        asyncio.run(node.identify(token, version))
        return direct.call(api.MEMBERS, direct.alice).members[-1].versions

    assert shown_after("free text") == {}
    assert shown_after("0.9.0") == {"ci": "0.9.0"}
    for version in ("0.10.0", "0.9.0", None):
        assert shown_after(version) == {"ci": "0.10.0"}


def test_the_relay_tells_a_client_its_features_admins_and_body_limit(direct):
    me = direct.call(api.ME, direct.bob)
    assert (me.admins, me.body_bytes) == (["alice"], 32_768)
    fields = {"name": "work", "version": "0.2.0", "host": "codex"}
    lease = direct.call(api.PRESENCE, direct.bob, session_id=new_id("ses"), **fields)
    assert features.FOR_PERSON in me.features
    assert lease.features == me.features
    (session,) = direct.call(api.ROSTER, direct.alice).sessions
    assert (session.version, session.host) == ("0.2.0", "codex")


def test_no_secret_or_body_is_in_the_audit_or_the_log_and_no_secret_in_the_database(start):
    team = start(log_level="debug")
    invite = team.alice.api("POST", "/v1/invites", member="carol")
    bot = team.alice.api("POST", "/v1/tokens", name="ci")
    team.a.send(team.b, "a private remark")
    with refused("not_found"):
        team.a.send("a private remark")
    audit = team.alice.api("GET", "/v1/audit")["entries"]
    assert actions(team.alice.api)[-2:] == [("alice", "invite.create"), ("alice", "token.create")]
    secrets = [invite["secret"], bot["token"], team.alice.api.token, team.b.api.token]
    log = team.relay.log.read_text()
    stored = b"".join(path.read_bytes() for path in team.folder.glob("relay.db*"))
    assert '"event": "refused"' in log
    assert not [text for text in [*secrets, "a private remark"] if text in str(audit) + log]
    assert not [secret for secret in secrets if secret.encode() in stored]
