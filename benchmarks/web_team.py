"""A large team with a month of history, for the web app's benchmark.

Members, sessions, posts, tasks and edits are made through the API. The direct messages are written
straight into the database, and indexed by the relay's own code.
"""

import asyncio
import random
from contextlib import closing
from functools import partial

from benchmarks.search import CUMULATIVE_WEIGHTS, VOCABULARY
from brigade_mcp.relay.services import search_indexing
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.relay.store.tables import MEMBERS, DeliveryRow, MessageRow
from brigade_mcp.relay.store.writes import BulkWrite
from brigade_mcp.wire.features import SHOWN
from brigade_mcp.wire.ids import digest, new_key
from brigade_mcp.wire.limits import DAY

REPOSITORIES = 40
CHANNELS = 20
POSTS = 100
TASKS = 300
WAITING = 50
PATHS_A_SESSION = 10

# alice, whose screens are measured, has a part in one thread of ten, and in a long one.
THREAD_LENGTH = 4
LONG_THREAD_LENGTH = 400
WORDS_A_MESSAGE = 30
HISTORY_SECONDS = 28 * DAY
ROWS_A_WRITE = 4000

_MESSAGES = BulkWrite("insert", "messages", MessageRow._fields)
_DELIVERIES = BulkWrite("insert", "deliveries", DeliveryRow._fields)


def message_id(seq):
    return f"msg_{seq:020}"


def _text(dice):
    return " ".join(dice.choices(VOCABULARY, cum_weights=CUMULATIVE_WEIGHTS, k=WORDS_A_MESSAGE))


def _add_messages(tx, seqs, total, session_ids):
    member_ids = {member.name: member.id for member in MEMBERS.all(tx, "")}
    names = sorted(session_ids)
    dice = random.Random(seqs.start)
    messages = []
    deliveries = []
    for seq in seqs:
        first = 1 if seq <= LONG_THREAD_LENGTH else seq - (seq - 1) % THREAD_LENGTH
        pair = random.Random(first).sample(names[1:], 2)
        if first % (10 * THREAD_LENGTH) == 1:
            pair[0] = "alice"
        sender = pair[seq % 2]
        recipient = pair[1 - seq % 2]
        sent_at = tx.now - HISTORY_SECONDS * (1 - seq / total)
        message = MessageRow(
            seq=seq,
            id=message_id(seq),
            from_session_id=session_ids[sender],
            from_member_id=member_ids[sender],
            from_name="work",
            address=session_ids[recipient],
            kind="message",
            wake=1,
            for_person=0,
            reply_to=None if seq == first else message_id(seq - 1),
            thread_id=None if seq == first else message_id(first),
            created_at=sent_at,
            fingerprint=seq,
            echo=seq,
            summary=None,
            body=_text(dice).encode(),
            traits=0,
        )
        delivery = DeliveryRow(
            seq=seq,
            lane=session_ids[recipient],
            inbox=session_ids[recipient],
            member_id=member_ids[recipient],
            sender=session_ids[sender],
            movable=0,
            repo=None,
            stage=None,
            status="delivered",
            reason=None,
            created_at=sent_at,
            settled_at=sent_at,
        )
        messages.append(message)
        deliveries.append(delivery)
    tx.write_rows(_MESSAGES, messages)
    tx.write_rows(_DELIVERIES, deliveries)


def _index(tx, index, team_id, through):
    while search_indexing.step(tx, index, team_id, through):
        pass


def _continue_numbering(tx):
    tx.value("SELECT setval(pg_get_serial_sequence('messages', 'seq'), max(seq)) FROM messages")


async def _write_history(store, total, session_ids, is_postgres):
    team_id = await store.read(lambda tx: tx.value("SELECT id FROM teams"))
    for first in range(1, total + 1, ROWS_A_WRITE):
        seqs = range(first, min(first + ROWS_A_WRITE, total + 1))
        add = partial(_add_messages, seqs=seqs, total=total, session_ids=session_ids)
        await store.write(add, team_id)
        index = partial(_index, index=store.text_index, team_id=team_id, through=seqs[-1])
        await store.write(index, team_id)
    if is_postgres:
        await store.write(_continue_numbering, team_id)
        # PostgreSQL does this by itself within a minute.
        await store.write(lambda tx: tx.run("ANALYZE"), team_id)


def _open_session(api, number):
    repo = f"repo{number % REPOSITORIES}"
    dice = random.Random(number)
    session = api.session(
        repo=repo,
        branch=f"feature-{number}",
        status="Moving the totals to the new type",
        busy=number % 3 == 0,
        delivery="socket",
        shows=SHOWN,
    )
    key = digest(repo)[:32]
    paths = [f"src/file{each}.py" for each in dice.sample(range(1000), PATHS_A_SESSION)]
    api("PUT", f"{session.path}/edits", epoch=1, repo=repo, repo_key=key, paths=paths)
    return session


def _add_recent_work(sessions):
    dice = random.Random(0)
    alice, *others = sessions
    for number in range(CHANNELS):
        alice.api("POST", "/v1/subscriptions", channel=f"channel{number}")
    for number in range(TASKS):
        author = dice.choice(others).api
        task = author("POST", "/v1/tasks", idempotency_key=new_key(), title=f"Task {number}")
        for step in ("take", "done")[: number % 3]:
            author("POST", f"/v1/tasks/{task['task_id']}/{step}", idempotency_key=new_key())
    for number in range(POSTS):
        # Her own posts cost more to show, as she is told what became of their copies.
        author = dice.choice(others) if number % 10 else alice
        author.send("#general", _text(dice))
    for _ in range(WAITING):
        dice.choice(others).send("@alice", _text(dice), for_person=True)
        dice.choice(others).send(alice, _text(dice))


def populate(team, members, messages):
    """Fill the team, in which everyone has a session online. Returns them, with alice's first."""
    admin = team.alice.api
    relay = team.relay
    # Nothing renews these sessions, and their mail is to count as stuck at once.
    relay.close()
    relay.flags |= {"lease_seconds": 3600, "stuck_seconds": 1}
    relay.start()
    apis = {"alice": admin}
    apis |= {f"m{number}": admin.add(f"m{number}") for number in range(1, members)}
    sessions = [_open_session(api, number) for number, api in enumerate(apis.values())]
    session_ids = {name: session.id for name, session in zip(apis, sessions, strict=True)}

    relay.close()
    database = str(relay.flags["database"])
    with closing(open_store(database)) as store:
        asyncio.run(_write_history(store, messages, session_ids, database.startswith("postgres")))
    relay.start()
    _add_recent_work(sessions)
    return sessions
