"""Several monitors on one folder."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from brigade_mcp.bridge.folder import Folder
from brigade_mcp.bridge.queue import Queue, success
from brigade_mcp.wire.errors import Conflict
from tests.support.mcp import Mcp


def free(queue):
    return [entry.id for entry, claimed in queue.pending() if not claimed]


def test_two_monitors_answer_two_hundred_requests_once_each(env, closing, program):
    monitors = [closing(Mcp(env)) for _ in range(2)]
    names = [program.ask(str(number)) for number in range(200)]

    def serve(monitor):
        handed = []
        while True:
            requests = monitor.call("BridgeNextRequest", wait_seconds=0)["requests"]
            if not requests:
                break
            (request,) = requests
            handed.append(request["id"])
            prompt = request["messages"][0]["content"]
            monitor.call("BridgeRespond", id=request["id"], content=f"re {prompt}")
        return handed

    with ThreadPoolExecutor() as pool:
        work = [pool.submit(serve, monitor) for monitor in monitors]
        answers = [program.collect(name)["content"] for name in names]
        first, second = (each.result() for each in work)

    assert answers == [f"re {number}" for number in range(200)]
    assert sorted(first + second) == sorted(names)
    assert first
    assert second


def test_a_killed_monitors_request_goes_to_the_monitor_that_is_waiting(env, closing, program, mcp):
    doomed = closing(Mcp(env))
    name = program.ask()
    assert doomed.call("BridgeNextRequest")["requests"][0]["id"] == name
    assert mcp.call("BridgeNextRequest", wait_seconds=0)["requests"] == []
    waiting = mcp.start("BridgeNextRequest", wait_seconds=50)

    doomed.kill()

    assert mcp.finish(waiting)["requests"][0]["id"] == name
    mcp.call("BridgeRespond", id=name, content="second try")
    assert program.collect(name)["content"] == "second try"


def test_a_stalled_monitor_loses_its_request_when_the_lease_ends_and_cannot_answer_late(program):
    stalled = Queue(Folder())
    other = Queue(Folder())
    name = program.ask()
    stalled.claim(name, 0)
    assert free(other) == [name]
    other.claim(name, 60)

    with pytest.raises(Conflict):
        stalled.answer(name, success("late"))
    other.answer(name, success("in time"))
    assert program.collect(name)["content"] == "in time"


def test_a_request_is_not_served_again_while_its_client_is_deleting_the_files(program):
    queue = Queue(Folder())
    name = program.ask()
    queue.answer(name, success("done"))
    (program.responses / f"{name}.json").unlink()
    assert Queue(Folder()).pending() == []


def test_a_new_request_under_an_answered_ones_name_is_served(program):
    queue = Queue(Folder())
    name = program.ask(age=5)
    queue.answer(name, success("done"))
    program.collect(name)
    program.write(b"{}", name=name)
    assert free(queue) == [name]


def test_claims_go_when_their_requests_do(program):
    queue = Queue(Folder())
    name = program.ask()
    queue.claim(name, 60)
    (program.requests / f"{name}.json").unlink()
    queue.pending()
    assert not queue.holds(name)
    assert list(queue.folder.claims.iterdir()) == []


@pytest.mark.parametrize(
    ("claim", "is_free"), [("", True), ('{"version": 1, "sta', True), ({"version": 2}, False)]
)
def test_a_half_written_claim_is_ignored_and_a_newer_versions_is_respected(program, claim, is_free):
    queue = Queue(Folder())
    name = program.ask()
    queue.folder.prepare()
    text = claim if isinstance(claim, str) else json.dumps(claim)
    (queue.folder.claims / f"{name}.json").write_text(text)
    assert (free(queue) == [name]) is is_free
