"""Receipts go out together, and a busy relay gets fewer requests for them."""

from contextlib import closing
from types import SimpleNamespace

import anyio

from brigade_mcp.local.seen import Seen
from brigade_mcp.pump import receipts
from brigade_mcp.pump.receipts import Receipts


class SlowRelay:
    """Answers each acknowledgement only when the test lets it."""

    def __init__(self):
        self.acks = []
        self.may_answer = anyio.Semaphore(0)

    async def call(self, endpoint, ack, attempts):
        self.acks.append((ack.status, ack.message_ids))
        await self.may_answer.acquire()

    async def has_had(self, count):
        with anyio.fail_after(10):
            while len(self.acks) < count:
                await anyio.sleep(0.005)


def test_receipts_that_come_during_a_request_wait_for_more(tmp_path, monkeypatch):
    monkeypatch.setattr(receipts, "GATHER_SECONDS", 0.3)

    async def scenario(seen):
        relay = SlowRelay()
        owed = Receipts(relay, SimpleNamespace(seen=seen, session_id=f"ses_{0:016x}", epoch=1))
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(owed.run)
            owed.report(["first"], "delivered")
            owed.report(["other"], "posted")
            await relay.has_had(1)
            owed.report(["second"], "delivered")
            relay.may_answer.release()
            await relay.has_had(2)
            relay.may_answer.release()
            for _ in range(10):
                await anyio.sleep(0)
            owed.report(["third"], "delivered")
            await relay.has_had(3)
            tasks.cancel_scope.cancel()
        return relay.acks

    with closing(Seen(tmp_path / "seen")) as seen:
        acks = anyio.run(scenario, seen)
    assert acks == [
        ("delivered", ["first"]),
        ("posted", ["other"]),
        ("delivered", ["second", "third"]),
    ]


def test_the_rest_grows_with_the_relays_time_up_to_a_bound():
    assert receipts.rest_after(0.005) < receipts.GATHER_SECONDS < receipts.rest_after(0.05)
    assert receipts.rest_after(10) == 0.25
