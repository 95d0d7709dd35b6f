"""Members, invites and tokens."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from brigade_mcp.wire.address import Invite
from brigade_mcp.wire.ids import new_token
from tests.support.checks import refused
from tests.support.processes import wait_for
from tests.support.team import Api, Refused


def token_id(api):
    return api("GET", "/v1/me")["token_id"]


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
    revoked, replaced, kept = (
        admin("POST", "/v1/invites", member=name) for name in ("dave", "erin", "Erin")
    )
    admin("DELETE", f"/v1/invites/{revoked['invite_id']}")
    wait_for(
        lambda: (
            [each["invite_id"] for each in admin("GET", "/v1/invites")["invites"]]
            == [kept["invite_id"]]
        )
    )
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
        new = Api(
            team.relay.url,
            team.alice.api("POST", f"/v1/tokens/{issued['token_id']}/rotate", grace_seconds=3)[
                "token"
            ],
        )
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
        api = team.b.api.join(Invite.parse(team.operator("team", "recover", name)["invite"]).secret)
        assert (api("GET", "/v1/me")["member"], api("GET", "/v1/me")["role"]) == (name, "admin")
    assert ("(operator)", "team.recover") in [
        (e["actor"], e["action"]) for e in api("GET", "/v1/audit")["entries"]
    ]


def test_no_secret_or_body_is_in_the_audit_or_the_log_and_no_secret_in_the_database(start):
    team = start(log_level="debug")
    invite = team.alice.api("POST", "/v1/invites", member="carol")
    bot = team.alice.api("POST", "/v1/tokens", name="ci")
    team.a.send(team.b, "a private remark")
    with refused("not_found"):
        team.a.send("a private remark")
    audit = team.alice.api("GET", "/v1/audit")["entries"]
    assert [(entry["actor"], entry["action"]) for entry in audit][-2:] == [
        ("alice", "invite.create"),
        ("alice", "token.create"),
    ]
    secrets = [invite["secret"], bot["token"], team.alice.api.token, team.b.api.token]
    log, stored = (
        team.relay.log.read_text(),
        b"".join(path.read_bytes() for path in team.folder.glob("relay.db*")),
    )
    assert '"event": "refused"' in log
    assert not [text for text in [*secrets, "a private remark"] if text in str(audit) + log]
    assert not [secret for secret in secrets if secret.encode() in stored]
