"""The state files that a released gateway wrote must open whole."""

import sqlite3
from contextlib import closing

from brigade_mcp.gateways.notify.told import Told
from brigade_mcp.gateways.slack.layout import Passage
from brigade_mcp.gateways.slack.state import State
from brigade_mcp.gateways.slack.to_brigade import Request
from tests.support.processes import ROOT


def sample(name, folder):
    path = folder / f"{name}.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript((ROOT / "tests" / "formats" / "v11" / f"{name}.sql").read_text())
    return path


def test_version_1_of_the_notify_gateways_state_opens_whole(tmp_path):
    with closing(Told(sample("notify", tmp_path))) as told:
        assert told.message_ids("bob", "0" * 64) == {"msg_1"}


def test_version_1_of_the_slack_gateways_state_opens_whole(tmp_path):
    with closing(State(sample("slack", tmp_path))) as state:
        message, request = state.next_incoming()
        assert (message.thread, message.text) == ("1.000001", "And then?")
        assert Request.model_validate_json(request).author.name == "Dana (U012AB3CD)"
        assert state.latest_in_thread("C123", message.thread, is_post=False).message_id == "msg_1"
        (answer,) = state.next_outgoing()
        assert answer.part.passages == [Passage("Yes:\n"), Passage("x = 1", is_code=True)]
        assert [status.ts for status in state.due_statuses()] == ["1.000003"]
        assert state.cursors() == {"slack C123": 1.000001}
