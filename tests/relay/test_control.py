"""Holding, refusing and muting."""

from tests.support.checks import refused


def test_held_mail_is_out_of_every_sessions_reach_until_it_is_released(team):
    early = team.a.send(team.b, "on its way")["message_id"]
    team.b.api("PUT", "/v1/inbound", policy="hold")
    late = team.a.send(team.b, "later")
    assert late["recipients"][0]["status"] == team.a.api.status(early) == "held"
    assert team.b.inbox() == []
    assert team.b.api.record(early)["body"] is None
    held = team.b.api("GET", "/v1/held")["messages"]
    assert [mail["body"] for mail in held] == ["on its way", "later"]
    with refused("not_found"):
        team.a.api("POST", "/v1/held/release", message_ids=[early])
    assert team.b.api("POST", "/v1/held/release", message_ids=[early])["count"] == 1
    team.b.api("PUT", "/v1/inbound", policy="hold")
    team.b.api("PUT", "/v1/inbound", policy="accept")
    assert team.b.bodies() == ["on its way"]
    assert team.b.api("POST", "/v1/held/release")["count"] == 1
    assert team.b.bodies() == ["on its way", "later"]


def test_refused_mail_is_never_delivered_and_its_sender_is_told(team):
    early = team.a.send(team.b)["message_id"]
    team.b.api("PUT", "/v1/inbound", policy="refuse")
    late = team.a.send(team.b)["message_id"]
    team.b.api("PUT", "/v1/inbound", policy="accept")
    assert team.b.inbox() == []
    assert team.a.api.status(early) == team.a.api.status(late) == "refused"
    assert [(mail["kind"], mail["wake"], mail["reply_to"]) for mail in team.a.inbox()] == [
        ("notice", False, early),
        ("notice", False, late),
    ]


def test_a_mute_stops_one_member_only(team):
    carol = team.alice.api.add("carol").session()
    team.b.api("PUT", "/v1/mutes/ALICE")
    assert team.a.send(team.b)["recipients"][0]["status"] == "refused"
    carol.send(team.b, "from carol")
    team.b.api("PUT", "/v1/mutes/alice", muted=False)
    team.a.send(team.b, "from alice")
    assert team.b.bodies() == ["from carol", "from alice"]
