"""A new session says what the first release's relay cannot do for it."""

from pathlib import Path

import pytest

from tests.releases.test_first_release import joined
from tests.support.git import Repository
from tests.support.processes import BRIGADE, wait_for

pytestmark = pytest.mark.slow


def test_work_mode_and_shared_edits_ask_for_an_upgrade(first_release, start_team):
    bob = joined(start_team(program=first_release), "bob", BRIGADE)
    root = Repository.create(Path(bob.env["HOME"]) / "shop").root
    bob.ok("project", "share-edits", "on", cwd=root)
    host = bob.host(cwd=root)

    wait_for(lambda: "too old to share edits" in str(host.hook("PostToolBatch")), every=0.1)
    assert "Work mode is off. This relay is too old for tasks." in host.work()["systemMessage"]
    assert host.edit(root / "cart.py") == {}
