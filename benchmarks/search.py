"""How a search's time grows from 100,000 messages to 1,000,000.

The messages are written straight into the database, and indexed by the relay's own code. Each
search is then made over HTTP, and returns a full page of 20.
"""

import asyncio
import itertools
import random
import statistics
import time
from contextlib import closing
from functools import partial

from benchmarks.common import brigade
from brigade_mcp.relay.services import search_indexing
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.relay.store.tables import MEMBERS, DeliveryRow, MessageRow
from brigade_mcp.relay.store.writes import BulkWrite

SIZES = (100_000, 1_000_000)
REPEATS = 31
PAGE = 20
WORDS_A_MESSAGE = 8
ROWS_A_WRITE = 5000
TALKERS = ("bob", "carol", "dave", "erin")

# A word's frequency falls with its rank, as in prose. The first is in half of the messages.
VOCABULARY = [f"word{rank}" for rank in range(1, 20_001)]
CUMULATIVE_WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, 20_001)))

# Only the oldest messages have the rare word or are the outsider's, so those searches go all the
# way back. The rare phrase is as old, and each of its words is in a third of all messages.
OLDEST = 2 * PAGE + 2
SEARCHES = {
    "rare_word": ("bob", "zeppelin"),
    "common_word": ("bob", "word1"),
    "common_phrase": ("bob", '"word2 word3"'),
    "rare_phrase": ("bob", '"deploy freeze"'),
    "reads_little": ("outsider", "word1"),
}

_MESSAGES = BulkWrite("insert", "messages", MessageRow._fields)
_DELIVERIES = BulkWrite("insert", "deliveries", DeliveryRow._fields)


def _body(dice, seq):
    words = dice.choices(VOCABULARY, cum_weights=CUMULATIVE_WEIGHTS, k=WORDS_A_MESSAGE - 1)
    words.append(("deploy", "freeze", "today")[seq % 3])
    if seq <= OLDEST:
        words += ["word1", "zeppelin", "deploy", "freeze"]
    return " ".join(words).encode()


def _add_messages(tx, seqs):
    dice = random.Random(seqs.start)
    ids = {member.name: member.id for member in MEMBERS.all(tx, "")}
    messages = []
    deliveries = []
    for seq in seqs:
        sender, recipient = ("bob", "outsider") if seq <= OLDEST else dice.sample(TALKERS, 2)
        message = MessageRow(
            seq=seq,
            id=f"msg_{seq:020}",
            from_session_id="ses_sender",
            from_member_id=ids[sender],
            from_name="work",
            address=f"@{recipient}",
            kind="message",
            wake=1,
            for_person=0,
            reply_to=None,
            thread_id=None,
            created_at=tx.now,
            fingerprint=seq,
            echo=seq,
            summary=None,
            body=_body(dice, seq),
            traits=0,
        )
        delivery = DeliveryRow(
            seq=seq,
            lane="ses_recipient",
            inbox="ses_recipient",
            member_id=ids[recipient],
            sender="ses_sender",
            movable=0,
            repo=None,
            stage=None,
            status="delivered",
            reason=None,
            created_at=tx.now,
            settled_at=tx.now,
        )
        messages.append(message)
        deliveries.append(delivery)
    tx.write_rows(_MESSAGES, messages)
    tx.write_rows(_DELIVERIES, deliveries)


def _index(tx, index, team_id, through):
    while search_indexing.step(tx, index, team_id, through):
        pass


async def _grow(store, size):
    """Add messages and index them until there are this many. Returns the seconds of indexing."""
    team_id = await store.read(lambda tx: tx.value("SELECT id FROM teams"))
    index = partial(_index, index=store.text_index, team_id=team_id)
    seconds = 0
    for first in range(await store.read(search_indexing.newest_seq) + 1, size + 1, ROWS_A_WRITE):
        seqs = range(first, first + ROWS_A_WRITE)
        await store.write(partial(_add_messages, seqs=seqs), team_id)
        started = time.perf_counter()
        await store.write(partial(index, through=seqs[-1]), team_id)
        seconds += time.perf_counter() - started
    return seconds


def _time(api, query):
    seconds = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        page = api("POST", "/v1/search", query=query, limit=PAGE)
        seconds.append(time.perf_counter() - started)
        assert len(page["matches"]) == PAGE and not page["note"], page
    return {"median_ms": statistics.median(seconds) * 1000, "least_ms": min(seconds) * 1000}


def measure(setup="sqlite", sizes=SIZES):
    results = {name: {} for name in SEARCHES}
    indexing_seconds = 0
    with brigade(setup) as team:
        people = {name: team.alice.api.add(name) for name in (*TALKERS, "outsider")}
        for size in sizes:
            team.relay.close()
            with closing(open_store(str(team.relay.flags["database"]))) as store:
                indexing_seconds += asyncio.run(_grow(store, size))
            team.relay.start()
            for name, (member, query) in SEARCHES.items():
                results[name][f"at_{size}"] = _time(people[member], query)
    for times in results.values():
        small, large = times.values()
        times["ratio"] = large["median_ms"] / small["median_ms"]
        times["ratio_of_least"] = large["least_ms"] / small["least_ms"]
    return results | {"indexed_per_second": sizes[-1] / indexing_seconds}


def measure_postgres():
    return measure("postgres")
