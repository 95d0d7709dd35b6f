"""What a session remembers stays within bounds, and still keeps mail from going in twice."""

import gc
import sys
from contextlib import closing
from types import SimpleNamespace

import anyio
import pytest

from brigade_mcp.host.plain import PlainHost
from brigade_mcp.host.protocol import Caller
from brigade_mcp.local import seen
from brigade_mcp.pump.delivery import Delivery
from brigade_mcp.pump.intake import Intake, IntakeLimits
from brigade_mcp.pump.receipts import Receipts
from brigade_mcp.wire.messages import Mail
from brigade_mcp.wire.pins import PinMark

REMEMBERED = 200


class Session:
    """The real delivery code, and a relay that only takes acknowledgements and lists no pins."""

    def __init__(self, file):
        self.seen = seen.Seen(file)
        identity = SimpleNamespace(seen=self.seen, session_id=f"ses_{0:016x}", epoch=1)
        self.receipts = Receipts(client=self, identity=identity)
        limits = IntakeLimits(request_chars=10**9, hourly_chars=10**9)
        self.delivery = Delivery(PlainHost(), self.seen, self.receipts, limits, clock=lambda: 0)

    async def call(self, endpoint, request, attempts):
        pass

    def read(self, *mails):
        """Let this mail come from the relay, and return the ids that the model is then given."""
        for each in self.delivery.mailbox.receive(mails):
            self.delivery.reminders.note_arrival(each)
        with self.delivery.calls.reading(Caller()) as waiter:
            handover = waiter.collect()
        if handover is None:
            return []
        handover.sent()
        return [each.message_id for each in handover.mails]

    async def read_many(self, numbers, *, is_acknowledged=True):
        for number in numbers:
            assert self.read(mail(number)) == [f"m{number}"]
            if is_acknowledged:
                await self.receipts.flush()

    def close(self):
        self.seen.close()


def mail(number, **more):
    sender = {"from_session_id": f"ses_{number:016x}", "from_member": "ann", "from_name": "api"}
    return Mail(message_id=f"m{number}", body="hello", sent_at=0, **sender, **more)


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.setattr(seen, "REMEMBERED", REMEMBERED)
    with closing(Session(tmp_path / "seen")) as session:
        yield session


def test_more_mail_takes_no_more_memory(session):
    async def blocks_after(numbers):
        await session.read_many(numbers)
        gc.collect()
        return sys.getallocatedblocks()

    async def growth():
        session.seen.record_clearing()
        before = await blocks_after(range(1200))
        return await blocks_after(range(1200, 3200)) - before

    # Keeping anything at all for each message would take 2,000 blocks.
    assert anyio.run(growth) < 1000


def test_the_oldest_message_within_the_bound_does_not_go_in_again(session):
    anyio.run(session.read_many, range(REMEMBERED + 1))
    assert session.seen.status("m0") is None
    assert session.read(mail(1)) == []


def test_mail_that_is_not_acknowledged_does_not_go_in_again_however_old(session):
    anyio.run(lambda: session.read_many(range(3 * REMEMBERED), is_acknowledged=False))
    assert session.read(mail(0)) == []


def test_a_pin_comes_again_once_after_each_clearing_however_much_mail_is_between(session):
    async def no_pins():
        return []

    async def scenario():
        reminders = session.delivery.reminders
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(reminders.run, no_pins)
            reminders.note_stamp("stamp")
            await anyio.wait_all_tasks_blocked()
            pin = PinMark(scope="#general", expires_at=float(2**40))
            assert session.read(mail(0, wake=False, pin=pin)) == ["m0"]
            for first in (1000, 2000):
                reminders.offer()
                await session.read_many(range(first, first + 2 * REMEMBERED))
                reminders.offer()
                assert session.read() == []
                reminders.note_conversation_lost()
                assert session.read() == ["m0"]
            tasks.cancel_scope.cancel()

    anyio.run(scenario)


def test_mail_of_one_second_is_counted_together_and_refunded_apart():
    intake = Intake(IntakeLimits(request_chars=10**9, hourly_chars=1000))
    first = intake.take(0, 100)
    second = intake.take(0.5, 200)
    intake.refund(first)
    intake.refund(first)
    assert intake.room(3600.4) == 800
    assert intake.room(3600.5) == 1000
    intake.take(3601, 50)
    intake.refund(second)
    assert intake.room(3601) == 950
