"""Edits and claims on a running relay, and through a backup and a move."""

import pytest

from tests.edits.desks import SHOP
from tests.support.checks import refused


def share(session, *paths):
    fields = {"repo_key": SHOP, "repo": "shop", "branch": "cents", "paths": paths}
    session.api("PUT", f"{session.path}/edits", epoch=1, **fields)


def touch(session, *paths):
    session.api("POST", f"{session.path}/touch", epoch=1, repo_key=SHOP, paths=paths)


def copy_of(api):
    reply = api("POST", "/v1/edits", repo_key=SHOP)
    del reply["now"]
    return reply


@pytest.mark.slow
def test_a_stream_hears_of_a_change_and_of_the_end_of_its_life(start_team):
    team = start_team(claim_seconds=2, heartbeat_seconds=1)
    alice = team.alice.api.session(repo="shop")
    bob = team.alice.api.add("bob").session(repo="shop")
    with bob.stream() as events:
        stamps = (event["overview"].get("edits_stamp") for event in events if event.get("overview"))
        assert next(stamps) is None
        # The first would do, unless this machine stalls for the whole of its life.
        for event in events:
            if (event.get("overview") or {}).get("edits_stamp"):
                break
            share(alice, "a.py")
        assert None in stamps
    assert copy_of(bob.api)["sets"] == []


def test_what_no_database_could_store_is_refused(team):
    api = team.alice.api
    lone_surrogate = b'{"repo_key": "%s", "repo": "shop", "paths": ["\\ud800"]}' % SHOP.encode()
    assert api.raw("POST", "/v1/claims", content=lone_surrogate).status_code == 400
    for fields in ({"paths": ["nul\0"]}, {"paths": []}, {"repo_key": "git@example.com:shop"}):
        with refused("invalid_input"):
            valid = {"repo_key": SHOP, "repo": "shop", "paths": ["a.py"]}
            api("POST", "/v1/claims", **valid | fields)


@pytest.mark.slow
def test_a_backup_and_a_move_to_postgresql_keep_edits_claims_and_who_was_told(
    start_team, tmp_path, postgres
):
    database = tmp_path / "relay.db"
    team = start_team(database=database)
    alice = team.alice.api.session()
    bob = team.alice.api.add("bob").session()
    share(alice, "src/café.py", "b.py")
    alice.api("POST", "/v1/claims", repo_key=SHOP, repo="shop", paths=["db/*.sql"], reason="🙂")
    touch(bob, "src/café.py")
    before = copy_of(bob.api)
    assert (len(before["sets"]), len(before["claims"])) == (1, 1)

    def check():
        team.relay.start()
        assert copy_of(bob.api) == before
        touch(bob, "src/café.py")
        assert len(alice.inbox()) == 1

    team.alice.ok("backup", tmp_path / "copy", "--database", database)
    team.relay.kill()
    database.unlink()
    team.alice.ok("restore", tmp_path / "copy", "--database", database)
    check()

    team.relay.close()
    url = postgres.new_database()
    assert team.operator("team", "move", url)["rows"]["edit_paths"] == 2
    team.relay.flags["database"] = url
    check()
    touch(bob, "b.py")
    assert len(alice.inbox()) == 2
