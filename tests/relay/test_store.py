"""The stores themselves, and the rules that need a clock moved."""

import asyncio
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from brigade_mcp.relay.services import access, invites, retention, sending, teams
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.wire.admin import Join, NewInvite
from brigade_mcp.wire.errors import InvalidInput
from brigade_mcp.wire.ids import new_key, new_token
from brigade_mcp.wire.limits import DAY, Limits
from brigade_mcp.wire.messages import Send
from tests.support.checks import refused


@pytest.fixture
def write(store):
    """Runs a rule as if some seconds had passed."""

    def write(rule, *args, later=0):
        def job(tx):
            tx.now += later
            return rule(tx, *args)

        return asyncio.run(store.write(job))

    return write


def enrol(write, invite, limits):
    write(
        invites.join,
        limits,
        Join(secret=invite.secret, token=(token := new_token()), device="test"),
    )
    return write(access.authenticate, token, limits)


def test_a_job_that_fails_after_writing_spoils_nothing_in_its_batch(store):
    def job(tx, number):
        tx.insert("meta", key=str(number), value="")
        if number % 3 == 0:
            raise InvalidInput("refused")
        return number

    async def batch():
        results = await asyncio.gather(
            *(store.write(partial(job, number=n)) for n in range(7)), return_exceptions=True
        )
        return results, await store.read(
            lambda tx: sorted(int(row[0]) for row in tx.all("SELECT key FROM meta"))
        )

    results, stored = asyncio.run(batch())
    assert (
        [result for result in results if not isinstance(result, InvalidInput)]
        == stored
        == [1, 2, 4, 5]
    )


def test_allowances_return_after_a_minute_and_history_goes_a_retention_after_expiry(write):
    limits = Limits(session_sends_per_minute=1, identical_per_minute=1)
    alice = enrol(write, write(teams.create, limits, "team", "alice"), limits)
    enrol(write, write(invites.create, alice, NewInvite(member="bob")), limits)

    def send(body, later):
        write(
            sending.Draft(alice, Send(idempotency_key=new_key(), to="@bob", body=body)).send,
            later=later,
        )

    def sweep(days):
        for rule, *args in (
            (retention.expire,),
            (retention.forget_messages, 0),
            (retention.forget_the_rest,),
        ):
            write(rule, limits, *args, later=days * DAY)
        spoken = "SELECT status FROM deliveries d JOIN messages m ON m.seq = d.seq WHERE kind = 'message'"
        return [row[0] for row in write(lambda tx: tx.all(spoken))]

    send("same", 0)
    with refused("rate_limited"):
        send("other", 50)
    send("same", 61)
    assert [sweep(days) for days in (29, 31, 60, 62)] == [
        ["accepted"] * 2,
        ["expired"] * 2,
        ["expired"] * 2,
        [],
    ]
    sweep(93)
    assert write(
        lambda tx: (
            tx.value("SELECT count(*) FROM messages"),
            tx.value("SELECT sum(waiting) FROM lanes"),
        )
    ) == (0, 0)


def test_a_database_from_a_newer_version_is_refused_untouched(database):
    with closing(open_store(str(database))) as store:
        asyncio.run(store.write(lambda tx: tx.run("UPDATE schema_version SET version = 99")))
    before = database.read_bytes() if isinstance(database, Path) else None
    for _ in range(2):
        with refused("conflict", "newer Brigade", "99"):
            open_store(str(database))
    assert before is None or database.read_bytes() == before


def test_another_programs_file_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE recipes (name)")
    (tmp_path / "notes.txt").write_text("not a database at all")
    for name, code in (("other.db", "conflict"), ("notes.txt", "unavailable")):
        before = (tmp_path / name).read_bytes()
        with refused(code):
            open_store(str(tmp_path / name))
        assert (tmp_path / name).read_bytes() == before
