"""Mail to @all in a team of 2,000 sessions: what it costs others, and whether its cost grows."""

import asyncio
import statistics
import sys
import time
from collections import Counter
from contextlib import closing, suppress

from benchmarks import crowd
from benchmarks.idle import gradually
from benchmarks.other_team import another_team_sending, during
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.wire.ids import message_id, new_key
from tests.support.processes import wait_for
from tests.support.team import Api

BROADCASTS = 5
SENDERS = 40
QUIET_SECONDS = 1
GIVE_UP_SECONDS = 60


class Readers:
    """Sessions that follow their streams, and acknowledge each message as it comes."""

    def __init__(self, sessions):
        self.had = {session.id: [] for session in sessions}
        self._acknowledged = asyncio.Semaphore(0)
        self._tasks = [asyncio.create_task(self._read(session)) for session in sessions]

    async def _read(self, session):
        async for event in session.stream.events():
            for mail in event.get("messages", []):
                self.had[session.id].append(mail["message_id"])
                path = f"{session.path}/ack"
                await session.calls.call("POST", path, epoch=1, message_ids=[mail["message_id"]])
                self._acknowledged.release()

    async def until_all_have_one_more(self):
        try:
            async with asyncio.timeout(GIVE_UP_SECONDS):
                for _ in self.had:
                    await self._acknowledged.acquire()
        except TimeoutError:
            failures = {repr(task.exception()) for task in self._tasks if task.done()}
            counts = Counter(map(len, self.had.values()))
            sys.exit(f"Sessions by how many they had: {counts}. Readers that ended: {failures}")

    def stop(self):
        for task in self._tasks:
            task.cancel()


async def _beside_another_team(team):
    sender, *sessions = await crowd.open_sessions(team)
    await gradually([session.open_stream() for session in sessions])
    readers = Readers(sessions)
    sent_ids = []
    answers = []
    quiet = []
    busy = []
    with another_team_sending(team) as timings:
        for _ in range(BROADCASTS):
            rested = time.monotonic()
            await asyncio.sleep(QUIET_SECONDS)
            started = time.monotonic()
            sent = await sender.send("@all")
            answers.append(time.monotonic() - started)
            assert len(sent["recipients"]) == len(sessions)
            sent_ids.append(sent["message_id"])
            await readers.until_all_have_one_more()
            quiet.append((rested, started))
            busy.append((started, time.monotonic()))
    readers.stop()
    assert all(had == sent_ids for had in readers.had.values()), "Not once each, or not in order."

    usual = statistics.median(each for span in quiet for each in during(timings, *span))
    meanwhile = [each for span in busy for each in during(timings, *span)]
    slowest = [max(during(timings, *span)) for span in busy]
    slowest_in_quiet = [max(during(timings, *span)) for span in quiet]
    result = {
        "usual_send_ms": 1000 * usual,
        "median_ratio": statistics.median(meanwhile) / usual,
        "p99_ratio": statistics.quantiles(meanwhile, n=100)[98] / usual,
        "slowest_ratio": statistics.median(slowest) / usual,
        "worst_ratio": max(slowest) / usual,
        "slowest_ratio_with_no_broadcast": statistics.median(slowest_in_quiet) / usual,
        "answered_ms": 1000 * statistics.median(answers),
        "acknowledged_by_all_ms": 1000 * statistics.median(end - start for start, end in busy),
    }
    for session in (sender, *sessions):
        session.close()
    return result


async def _sender_after_sender(team):
    sessions = await crowd.open_sessions(team)
    seconds = []
    for sender in sessions[:SENDERS]:
        await sender.connect()
        started = time.perf_counter()
        sent = await sender.send("@all")
        seconds.append(time.perf_counter() - started)
        assert [each["status"] for each in sent["recipients"]] == ["accepted"] * (len(sessions) - 1)
    early = statistics.median(seconds[1:6])
    late = statistics.median(seconds[-5:])
    return {
        "senders_2_to_6_ms": 1000 * early,
        "senders_36_to_40_ms": 1000 * late,
        "ratio": late / early,
        "copies_when_killed": await _kill_in_the_middle(team, sessions),
    }


async def _kill_in_the_middle(team, sessions):
    """Check that a broadcast survives a kill, and return about how far it had come."""
    sender, *others = sessions
    first = min(others, key=lambda session: session.id)
    await sender.connect()
    await first.open_stream()
    key = new_key()
    sent_id = message_id(sender.id, key)
    sending = asyncio.create_task(sender.send("@all", key))
    async for event in first.stream.events():
        if any(mail["message_id"] == sent_id for mail in event.get("messages", [])):
            break
    team.relay.kill()
    with suppress(OSError, asyncio.IncompleteReadError):
        await sending
    killed_at = time.time()
    for session in sessions:
        session.close()
    team.relay.start()

    # Nobody retries, so the relay has to finish by itself.
    api = Api(team.relay.url, sender.token)
    wait_for(lambda: not api.record(sent_id)["recipients_left_out"])
    reached = [each["session_id"] for each in api.record(sent_id)["recipients"]]
    assert sorted(reached) == sorted(session.id for session in others)
    with closing(open_store(str(team.relay.flags["database"]))) as store:
        count = "SELECT count(*) FROM deliveries WHERE created_at < ? AND seq = ({})"
        sql = count.format("SELECT seq FROM messages WHERE id = ?")
        return await store.read(lambda tx: tx.number(sql, killed_at, sent_id))


def measure(setup="sqlite"):
    """Each ratio is to the other team's usual send. `slowest` is the median of each one's worst."""
    return crowd.run(_beside_another_team, setup)


def measure_senders(setup="sqlite"):
    """Nobody reads, so each sender finds one more lane into every inbox than the one before."""
    return crowd.run(_sender_after_sender, setup)
