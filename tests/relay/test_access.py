"""Every route against every kind of caller."""

from brigade_mcp.wire.address import Invite
from brigade_mcp.wire.ids import new_key, new_token
from tests.support.team import Api, Refused

# An outsider is another team's admin.
CALLERS = ["nobody", "revoked", "send-only", "outsider", "member", "admin"]

# Each route acts on something of the member's. An outsider's 200 is about their own team.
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
    "POST /v1/search": "401 401 403 200 200 200",
    "GET /v1/changes": "401 401 403 200 200 200",
    "GET /v1/changes/roster": "401 401 403 200 200 200",
    "POST /v1/changes/poll": "401 401 403 200 200 200",
    "POST /v1/sessions/{session_id}/poll": "401 401 403 404 200 403",
    "PUT /v1/inbound": "401 401 403 200 200 200",
    "PUT /v1/away-notices": "401 401 403 200 200 200",
    "GET /v1/members/{member}/waiting": "401 401 403 403 403 403",
    "PUT /v1/mutes/{member}": "401 401 403 404 400 200",
    "GET /v1/held": "401 401 403 200 200 200",
    "POST /v1/held/release": "401 401 403 200 200 200",
    "GET /v1/channels": "401 401 403 200 200 200",
    "POST /v1/subscriptions": "401 401 403 200 200 200",
    "GET /v1/pins": "401 401 403 200 200 200",
    "DELETE /v1/pins/{message_id}": "401 401 403 404 200 200",
    "GET /v1/sessions/{session_id}/pins": "401 401 403 404 200 403",
    "POST /v1/tasks": "401 401 200 200 200 200",
    "GET /v1/tasks": "401 401 403 200 200 200",
    "GET /v1/tasks/{task_id}": "401 401 404 404 200 200",
    "POST /v1/tasks/{task_id}/take": "401 401 403 404 200 409",
    "POST /v1/tasks/{task_id}/release": "401 401 403 404 200 409",
    "POST /v1/tasks/{task_id}/done": "401 401 403 404 200 409",
    "POST /v1/tasks/{task_id}/fail": "401 401 403 404 200 409",
    "POST /v1/tasks/{task_id}/assign": "401 401 403 404 200 200",
    "POST /v1/tasks/{task_id}/close": "401 401 403 404 200 200",
    "PUT /v1/sessions/{session_id}/edits": "401 401 403 404 200 403",
    "POST /v1/sessions/{session_id}/touch": "401 401 403 404 200 403",
    "POST /v1/edits": "401 401 403 200 200 200",
    "GET /v1/overlaps": "401 401 403 200 200 200",
    "POST /v1/claims": "401 401 403 200 200 200",
    "POST /v1/claims/release": "401 401 403 200 200 200",
    "GET /v1/claims": "401 401 403 200 200 200",
    "GET /v1/files": "401 401 200 200 200 200",
    "POST /v1/files": "401 401 200 200 200 200",
    "POST /v1/uploads": "401 401 200 200 200 200",
    "PUT /v1/uploads/{upload_id}": "401 401 404 404 200 404",
    "GET /v1/files/{file_id}": "401 401 403 404 200 404",
    "GET /v1/files/{file_id}/info": "401 401 403 404 200 404",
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
    "POST /v1/aliases": "401 401 403 404 200 200",
    "GET /v1/audit": "401 401 403 200 403 200",
    "GET /v1/activity": "401 401 403 200 403 200",
    "GET /v1/activity/timeline": "401 401 403 200 403 200",
    "DELETE /v1/me": "401 401 403 409 200 409",
}


def own_task(member, name, route):
    """A task that is for this member alone, and that they hold if the route needs that."""
    task = member("POST", "/v1/tasks", idempotency_key=new_key(), title="Work", to=f"@{name}")
    if route.endswith(("release", "done", "fail")):
        member("POST", f"/v1/tasks/{task['task_id']}/take", idempotency_key=new_key())
    return task["task_id"]


def attempt(admin, route, caller=None):
    """Call a route on a new member's things, as that member by default. Returns the status."""
    name = f"bob{new_key()}"
    bob = admin.add(name)
    caller = caller or bob
    invite = bob("POST", "/v1/invites")
    session = bob.session()
    session_id = session.id
    pin = {"message_id": None}
    if route == "DELETE /v1/pins/{message_id}":
        pin = session.send("#general", pin_seconds=600)
    plan = {"name": "x", "bytes": 9, "sha256": "0" * 64}
    upload = {}
    if "{upload_id}" in route:
        upload = bob("POST", "/v1/uploads", **plan, in_parts=True)
    if "{file_id}" in route:
        upload = bob.raw("POST", "/v1/files?name=x", content=b"x").json()
    method, path = route.format(
        task_id=own_task(bob, name, route) if "{task_id}" in route else None,
        upload_id=upload.get("upload_id"),
        file_id=upload.get("file_id"),
        message_id=pin["message_id"],
        member=name,
        session_id=session_id,
        invite=invite["invite_id"],
        token_id=bob("GET", "/v1/me")["token_id"],
    ).split()
    if path.endswith(("stream", "changes")):
        try:
            with caller.stream(path, epoch=1):
                return 200
        except Refused as error:
            return error.response.status_code
    if route in ("POST /v1/files", "PUT /v1/uploads/{upload_id}"):
        return caller.raw(method, f"{path}?name=x&start=0", content=b"x").status_code
    if route == "POST /v1/uploads":
        return caller.raw(method, path, json=plan).status_code
    if route == "POST /v1/search":
        return caller.raw(method, path, json={"query": "hello"}).status_code
    if method in ("GET", "DELETE"):
        return caller.raw(method, path, params={"epoch": 1}).status_code
    fields = {
        "epoch": 1,
        "name": new_key(),
        "message_ids": [],
        "policy": "accept",
        "role": "member",
        "idempotency_key": new_key(),
        "to": None if "/tasks" in path else session_id,
        "body": "hello",
        "title": "Work",
        "text": "Why",
        "repo_key": "0" * 32,
        "repo": "shop",
        "paths": ["app.py"],
        "channel": "release",
        "member": name if path == "/v1/aliases" else new_key(),
        "alias": f"{new_key()}@example.com",
        "secret": invite["secret"],
        "token": new_token(),
        "device": "test",
    }
    return caller.raw(method, path, json=fields).status_code


def test_every_route_answers_each_kind_of_caller_as_the_table_says(start):
    team = start(failed_logins_per_minute=10**6)
    admin = team.alice.api
    described = admin("GET", "/openapi.json")["paths"]
    routes = {f"{method.upper()} {path}" for path in described for method in described[path]}
    assert set(TABLE) == routes

    revoked = admin.add("gone")
    admin("DELETE", "/v1/members/gone")
    send_only = admin("POST", "/v1/tokens", name="ci", send_only=True)
    other_team = Invite.parse(team.operator("team", "create", "other")["invite"])
    callers = {
        "nobody": Api(team.relay.url, None),
        "revoked": revoked,
        "send-only": Api(team.relay.url, send_only["token"]),
        "outsider": admin.join(other_team.secret),
        "member": None,
        "admin": admin,
    }
    answers = {}
    for route in TABLE:
        statuses = [attempt(admin, route, callers[kind]) for kind in CALLERS]
        answers[route] = " ".join(map(str, statuses))
    assert answers == TABLE
