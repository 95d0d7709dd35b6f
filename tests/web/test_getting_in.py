"""Sign-in links, invites, and a browser's life as a device."""

import pytest

from brigade_mcp.wire import reasons
from brigade_mcp.wire.address import Invite
from brigade_mcp.wire.ids import new_key, new_token
from tests.support.processes import wait_for
from tests.support.team import Api, Refused
from tests.support.visitor import Visitor, new_invite, new_link


def browser_tokens(api):
    return [token for token in api("GET", "/v1/tokens")["tokens"] if token["kind"] == "browser"]


def test_serve_prints_the_address_of_a_page_that_says_how_to_join_and_names_nobody(shared):
    assert f"Its web app is at {shared.relay.url}/ " in shared.relay.log.read_text()
    page = Visitor(shared.relay.url).page("")
    assert page.status_code == 200
    assert "brigade web" in page.text
    assert "invite" in page.text
    assert "alice" not in page.text


def test_brigade_web_prints_a_link_that_works_once(shared):
    url = shared.alice.ok("web", "--no-open").strip()
    page, _, secret = url.partition("#")
    assert page == f"{shared.relay.url}/sign-in"

    first = Visitor(shared.relay.url)
    first.enter("sign-in", secret)
    assert first.me["member"] == "alice"
    assert first.page("").headers["location"] == "team"
    with pytest.raises(Refused, match="already used"):
        Visitor(shared.relay.url).enter("sign-in", secret)


def test_brigade_web_gives_the_link_to_the_users_browser(shared, tmp_path):
    opened = tmp_path / "opened"
    program = tmp_path / "browser"
    program.write_text(f'#!/bin/sh\necho "$1" > {opened}.part && mv {opened}.part {opened}\n')
    program.chmod(0o755)
    url = shared.alice.json("web", env={"BROWSER": str(program)})["url"]
    wait_for(opened.exists)
    assert opened.read_text().strip() == url


def test_a_coding_agent_and_a_bot_get_no_link(shared, admin, name):
    assert "for a person" in shared.alice.fails("web", env={"CLAUDECODE": "1"})
    bot = Api(admin.url, admin("POST", "/v1/tokens", name=name)["token"])
    with pytest.raises(Refused, match="A bot cannot"):
        new_link(bot)


def test_a_new_link_replaces_the_last(member):
    old = new_link(member)
    new = new_link(member)
    visitor = Visitor(member.url)
    with pytest.raises(Refused, match="a newer one replaced it"):
        visitor.enter("sign-in", old)
    visitor.enter("sign-in", new)


@pytest.mark.parametrize("door", ["sign-in", "join"])
def test_a_lost_reply_locks_nobody_out(admin, member, name, door):
    secret = new_link(member) if door == "sign-in" else new_invite(admin, name)
    attempt = new_key()
    Visitor(admin.url).enter(door, secret, attempt=attempt)
    retrying = Visitor(admin.url)
    retrying.enter(door, secret, attempt=attempt)
    assert len(browser_tokens(retrying)) == 1


@pytest.mark.parametrize("door", ["sign-in", "join", "preview-link", "preview-invite"])
@pytest.mark.parametrize(
    "secret",
    ["", "\x00", "brigade1_abc", "é" * 4001, new_token()],
    ids=["empty", "control", "cut short", "too long", "unknown"],
)
def test_a_damaged_link_gets_a_clear_refusal(shared, door, secret):
    visitor = Visitor(shared.relay.url)
    with pytest.raises(Refused) as refusal:
        visitor.enter(door, secret)
    assert refusal.value.response.status_code in (400, 401, 413)
    assert visitor.cookie is None


def test_a_second_link_in_the_same_browser_adds_no_device(member):
    visitor = Visitor.signed_in(member)
    visitor.enter("sign-in", new_link(member))
    assert [token["name"] for token in browser_tokens(member)] == ["Firefox on Linux"]


def test_anothers_link_replaces_a_member_only_when_they_agree(admin, member):
    visitor = Visitor.signed_in(member)
    secret = new_link(admin)
    assert visitor.step("preview-link", secret=secret)["signed_in_as"].startswith("bob")
    with pytest.raises(Refused, match="Sign out first"):
        visitor.enter("sign-in", secret)
    visitor.enter("sign-in", secret, switch=True)
    assert visitor.me["member"] == "alice"
    assert browser_tokens(member) == []


def test_no_link_replaces_a_members_only_device(admin, name):
    pat = Visitor.invited(admin, name)
    with pytest.raises(Refused, match="would be locked out"):
        pat.enter("sign-in", new_link(admin), switch=True)
    assert pat.me["member"] == name


def test_a_web_invite_outlasts_previews_and_its_senders_trial_and_then_works_once(shared, name):
    invitation = shared.alice.json("invite", name, "--web")
    assert invitation["message"].endswith(invitation["url"])
    assert "certificate" not in invitation["message"]
    page, _, invite = invitation["url"].partition("#")
    assert page == f"{shared.relay.url}/join"

    preview = Visitor(shared.relay.url)
    assert preview.raw("HEAD", "/join", headers={}).is_success
    assert name not in preview.page("join").text
    assert preview.step("preview-invite", secret=invite)["invited_by"] == "alice"
    with pytest.raises(Refused, match="still unused"):
        Visitor.signed_in(shared.alice.api).enter("join", invite)

    pat = Visitor(shared.relay.url)
    pat.enter("join", invite)
    assert (pat.me["member"], pat.me["role"]) == (name, "member")
    assert pat.step("preview-invite", secret=invite)["is_in"]
    with pytest.raises(Refused, match="already used"):
        preview.enter("join", invite)


def test_a_web_invite_to_a_self_made_certificate_warns_both_people(start_team):
    team = start_team(scheme="https", tls="self-signed")
    done = team.alice.run("invite", "pat", "--web")
    fingerprint = Invite.parse(done.stdout).address.fingerprint
    assert "Your browser will warn" in done.stderr
    assert f"SHA-256 fingerprint is {fingerprint}" in done.stderr
    assert "To avoid it" in done.stderr

    pat = Visitor(team.relay.url)
    response = pat.raw("POST", "/join", json={"secret": done.stdout, "attempt": new_key()})
    assert pat.cookie.startswith("__Secure-")
    assert "; Secure" in response.headers["set-cookie"]


def test_a_browser_signs_in_another_that_outlives_it(admin, name):
    laptop = Visitor.invited(admin, name)
    phone = Visitor(admin.url)
    phone.enter("sign-in", laptop("POST", "/link")["url"].partition("#")[2])
    laptop.step("sign-out")
    assert phone.me["member"] == name


def test_signing_out_ends_the_token_and_not_only_the_cookie(member):
    visitor = Visitor.signed_in(member)
    cookie = visitor.cookie
    visitor.step("sign-out")
    assert visitor.cookie != cookie
    visitor.cookie = cookie
    assert not visitor.is_signed_in
    assert browser_tokens(member) == []


def test_the_operator_lets_back_in_a_member_who_lost_their_only_browser(shared, admin, name):
    Visitor.invited(admin, name).step("sign-out")
    url = shared.operator("team", "recover", name, "--keep-role", "--web")["url"]
    pat = Visitor(admin.url)
    pat.enter("join", url.partition("#")[2])
    assert (pat.me["member"], pat.me["role"]) == (name, "member")


def test_a_browser_is_listed_and_revoked_from_the_command_line(shared, name):
    person = shared.member(name)
    visitor = Visitor.signed_in(person.api)
    assert "Firefox on Linux  browser" in person.ok("token", "list")
    person.ok("token", "revoke", "Firefox on Linux")
    assert not visitor.is_signed_in
    page = visitor.page("team")
    assert page.status_code == 401
    assert "This browser was signed out" in page.text


def test_a_removed_member_is_told_so(admin, name):
    pat = Visitor.invited(admin, name)
    admin("DELETE", f"/v1/members/{name}")
    assert "no longer a member" in pat.page("").text


def test_a_browser_and_an_unused_link_end_with_the_device_that_made_them(admin, member):
    first = Visitor.signed_in(member)
    second = Visitor(member.url)
    second.enter("sign-in", first("POST", "/link")["url"].partition("#")[2])
    unused = new_link(member)
    admin("DELETE", f"/v1/tokens/{member('GET', '/v1/me')['token_id']}")
    assert not first.is_signed_in
    assert not second.is_signed_in
    with pytest.raises(Refused, match="no longer in the team"):
        Visitor(member.url).enter("sign-in", unused)


def test_a_browser_outlasts_its_devices_rotation(shared, name):
    person = shared.joined(name)
    visitor = Visitor.signed_in(person.api)
    token_id = person.json("token", "rotate")["token_id"]
    assert visitor.is_signed_in
    shared.alice.api("DELETE", f"/v1/tokens/{token_id}")
    assert not visitor.is_signed_in


def test_a_browser_cannot_revoke_the_device_that_the_last_admin_needs(admin):
    visitor = Visitor.signed_in(admin)
    with pytest.raises(Refused, match="last token of the last admin"):
        visitor("DELETE", f"/v1/tokens/{admin('GET', '/v1/me')['token_id']}")


def test_a_session_answers_someone_whose_tab_is_closed(start_team):
    team = start_team(stuck_seconds=1)
    session = team.alice.mcp()
    session_id = session.call("TeamListSessions")["self"]["session_id"]
    pat = Visitor.invited(team.alice.api, "pat")
    asked = pat.send(session_id, "When does it ship?", kind="question")

    (question,) = session.call("TeamReadInbox", wait_seconds=30)["messages"]
    assert question["from_member"] == "pat"
    answer = session.call("TeamSendMessage", reply_to=asked["message_id"], body="On Thursday.")

    def reason():
        return team.alice.api.record(answer["message_id"])["recipients"][0]["reason"]

    assert wait_for(reason) == reasons.ONLY_A_BROWSER
    thread = pat("GET", "/v1/messages", unread_bodies=True)["messages"]
    assert [(each["body"], each["status"]) for each in thread] == [
        ("When does it ship?", "answered"),
        ("On Thursday.", "accepted"),
    ]


def test_what_a_person_writes_in_a_browser_is_no_automatic_reply(start_team):
    team = start_team(automatic_replies=2)
    session = team.alice.api.session()
    bob = team.alice.api.add("bob")

    def converse(send):
        for number in range(4):
            sent = send(f"question {number}")
            session.send(None, reply_to=sent["message_id"])

    visitor = Visitor.signed_in(bob)
    converse(lambda body: visitor.send(session.id, body))
    script = bob.session()
    with pytest.raises(Refused, match="no human prompt"):
        converse(lambda body: script.send(session, body))


def test_with_no_web_there_is_no_page_and_the_commands_say_why(start_team):
    no_web = ["sh", "-c", 'exec "$@" --no-web', "sh"]
    team = start_team(prefix=no_web)
    assert "web app" not in team.relay.log.read_text()
    visitor = Visitor(team.relay.url)
    for path in ("", "team", "join", "static/any/js/api.js", "api/v1/me"):
        assert visitor.page(path).json()["error"]["code"] == "not_found"
    assert "--no-web" in team.alice.fails("web")
    assert "--no-web" in team.alice.fails("invite", "pat", "--web")
    assert team.alice.api("GET", "/v1/invites")["invites"] == []
