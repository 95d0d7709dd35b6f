"""Every route against every kind of caller."""

from brigade_mcp.wire.address import Invite
from brigade_mcp.wire.ids import new_key, new_token
from tests.support.team import Api, Refused

CALLERS = [
    "nobody",
    "revoked",
    "send-only",
    "outsider",
    "member",
    "admin",
]  # an outsider is another team's admin
# Each route acts on something of bob's, the member. An outsider's 200 is always about their own team.
TABLE = {
    "POST /v1/join": "200 200 200 200 200 200",
    "GET /v1/me": "401 401 200 200 200 200",
    "GET /v1/sessions": "401 401 403 200 200 200",
    "PUT /v1/sessions/{session_id}": "401 401 403 404 200 403",
    "GET /v1/sessions/{session_id}/inbox": "401 401 403 404 200 403",
    "GET /v1/sessions/{session_id}/stream": "401 401 403 404 200 403",
    "POST /v1/sessions/{session_id}/ack": "401 401 403 404 200 403",
    "DELETE /v1/sessions/{session_id}": "401 401 403 404 200 403",
    "POST /v1/messages": "401 401 200 404 200 200",
    "GET /v1/messages": "401 401 403 200 200 200",
    "GET /v1/changes": "401 401 403 200 200 200",
    "POST /v1/changes/poll": "401 401 403 200 200 200",
    "POST /v1/sessions/{session_id}/poll": "401 401 403 404 200 403",
    "PUT /v1/inbound": "401 401 403 200 200 200",
    "PUT /v1/mutes/{member}": "401 401 403 404 400 200",
    "GET /v1/held": "401 401 403 200 200 200",
    "POST /v1/held/release": "401 401 403 200 200 200",
    "GET /v1/members": "401 401 403 200 200 200",
    "PUT /v1/members/{member}/role": "401 401 403 404 403 200",
    "DELETE /v1/members/{member}": "401 401 403 404 403 200",
    "POST /v1/invites": "401 401 403 200 403 200",
    "GET /v1/invites": "401 401 403 200 200 200",
    "DELETE /v1/invites/{invite}": "401 401 403 404 200 200",
    "GET /v1/tokens": "401 401 403 200 200 200",
    "POST /v1/tokens": "401 401 403 200 403 200",
    "POST /v1/tokens/{token_id}/rotate": "401 401 403 404 200 403",
    "DELETE /v1/tokens/{token_id}": "401 401 403 404 200 200",
    "GET /v1/audit": "401 401 403 200 403 200",
    "GET /v1/activity": "401 401 403 200 403 200",
    "DELETE /v1/me": "401 401 403 409 200 409",
}


def test_every_route_answers_each_kind_of_caller_as_the_table_says(start):
    team = start(failed_logins_per_minute=10**6)
    admin, url = team.alice.api, team.relay.url
    described = admin("GET", "/openapi.json")["paths"]
    assert set(TABLE) == {
        f"{method.upper()} {path}" for path in described for method in described[path]
    }

    revoked = admin.add("gone")
    admin("DELETE", "/v1/members/gone")
    callers = {
        "nobody": Api(url, None),
        "revoked": revoked,
        "send-only": Api(url, admin("POST", "/v1/tokens", name="ci", send_only=True)["token"]),
        "outsider": admin.join(
            Invite.parse(team.operator("team", "create", "other")["invite"]).secret
        ),
        "admin": admin,
    }

    def attempt(route, kind):
        name = f"bob{new_key()}"
        bob = admin.add(name)
        invite = bob("POST", "/v1/invites")
        ids = {"member": name, "session_id": bob.session().id, "invite": invite["invite_id"]}
        method, path = route.format(**ids, token_id=bob("GET", "/v1/me")["token_id"]).split()
        fields = {
            "epoch": 1,
            "name": new_key(),
            "message_ids": [],
            "policy": "accept",
            "role": "member",
            "idempotency_key": new_key(),
            "to": ids["session_id"],
            "body": "hello",
            "member": new_key(),
            "secret": invite["secret"],
            "token": new_token(),
            "device": "test",
        }
        api = callers.get(kind, bob)
        if path.endswith(("stream", "changes")):
            try:
                with api.stream(path, epoch=1):
                    return 200
            except Refused as error:
                return error.response.status_code
        return api.raw(
            method,
            path,
            **{"json": fields} if method in ("POST", "PUT") else {"params": {"epoch": 1}},
        ).status_code

    assert {
        route: " ".join(str(attempt(route, kind)) for kind in CALLERS) for route in TABLE
    } == TABLE
