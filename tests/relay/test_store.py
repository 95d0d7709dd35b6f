"""The stores themselves."""

import asyncio
import importlib
import pkgutil
import re
import sqlite3
import typing
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

from brigade_mcp import relay
from brigade_mcp.relay.services import meta
from brigade_mcp.relay.store import copying, migrations, tables
from brigade_mcp.relay.store.opening import open_store
from brigade_mcp.relay.store.select import Select, Table
from brigade_mcp.relay.store.sqlite import SqliteStore, SqliteTx, connect
from brigade_mcp.wire.errors import InvalidInput
from tests.support.checks import refused

COLUMN_TYPES = {"TEXT": str, "INTEGER": int, "BIGINT": int, "REAL": float, "BLOB": bytes}


def test_a_job_that_fails_after_writing_spoils_nothing_in_its_batch(store):
    def job(tx, number):
        meta.put(tx, str(number), "")
        if number % 3 == 0:
            raise InvalidInput("refused")
        return number

    async def batch():
        writes = [store.write(partial(job, number=number)) for number in range(7)]
        return await asyncio.gather(*writes, return_exceptions=True)

    answered = [result for result in asyncio.run(batch()) if not isinstance(result, InvalidInput)]
    keys = asyncio.run(store.read(lambda tx: tx.texts("SELECT key FROM meta")))
    assert answered == sorted(map(int, keys)) == [1, 2, 4, 5]


def test_a_read_sees_one_snapshot_and_cannot_write(store, database):
    def write_elsewhere():
        with closing(open_store(str(database))) as other:
            asyncio.run(other.write(partial(meta.put, key="key", value="new")))

    def read_twice(tx):
        if not isinstance(database, Path):
            tx.run("SET LOCAL idle_in_transaction_session_timeout = 0")
        first = meta.get(tx, "key")
        with ThreadPoolExecutor() as pool:
            pool.submit(write_elsewhere).result()
        return first, meta.get(tx, "key")

    assert asyncio.run(store.read(read_twice)) == (None, None)
    with refused("unavailable"):
        asyncio.run(store.read(partial(meta.put, key="key", value="from a read")))
    assert asyncio.run(store.read(partial(meta.get, key="key"))) == "new"


def every_select():
    modules = [
        importlib.import_module(module.name)
        for package in ("services", "store")
        for module in pkgutil.iter_modules(
            [f"{relay.__path__[0]}/{package}"], f"{relay.__name__}.{package}."
        )
    ]
    return {
        value for module in modules for value in vars(module).values() if isinstance(value, Select)
    }


def test_every_typed_query_names_columns_that_exist(store):
    def run(tx, select):
        plain = [column for column in select.columns if not column.startswith(("count(", "max("))]
        grouping = "" if plain == select.columns else f"GROUP BY {', '.join(plain)}"
        return select.all(tx, grouping, *[""] * select.source.count("?"))

    selects = every_select()
    assert tables.SESSIONS in selects
    for select in selects:
        assert asyncio.run(store.read(partial(run, select=select))) == []


def test_the_type_of_each_field_is_that_of_its_column(tmp_path):
    SqliteStore(tmp_path / "relay.db").close()
    with closing(connect(tmp_path / "relay.db")) as database:
        schema = {
            table: {row["name"]: row for row in database.execute(f"PRAGMA table_info({table})")}
            for table in SqliteTx(database).tables()
        }
    for select in every_select():
        joins = re.findall(r"(LEFT )?JOIN (\w+) (\w)\b", f"JOIN {select.source}")
        aliases = {alias: (table, bool(is_optional)) for is_optional, table, alias in joins}
        hints = typing.get_type_hints(select.row_type)
        for field, expression in zip(hints, select.columns, strict=True):
            if not re.fullmatch(r"\w\.\w+", expression):
                continue
            alias, name = expression.split(".")
            table, is_optional = aliases[alias]
            column = schema[table][name]
            expected = COLUMN_TYPES[column["type"]]
            if is_optional or not (column["notnull"] or column["pk"]):
                expected |= None
            assert hints[field] == expected, (select.row_type, field)
        if isinstance(select, Table):
            assert set(schema[select.table]) - set(hints) <= {"seq"}, select.table


def test_a_new_table_is_backed_up_and_moved_without_being_listed_anywhere(
    monkeypatch, postgres, tmp_path
):
    poems = "CREATE TABLE poems (seq {serial}, words TEXT NOT NULL)"
    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, poems])
    add_poem = "INSERT INTO poems (words) VALUES (?)"
    with closing(SqliteStore(tmp_path / "relay.db")) as source:
        asyncio.run(source.write(lambda tx: tx.run(add_poem, "first")))
    copying.snapshot(tmp_path / "relay.db", tmp_path / "backup.db")

    with closing(open_store(postgres.new_database())) as target:
        assert asyncio.run(copying.move(tmp_path / "backup.db", target))["poems"] == 1
        asyncio.run(target.write(lambda tx: tx.run(add_poem, "second")))
        rows = asyncio.run(target.read(lambda tx: tx.all("SELECT * FROM poems ORDER BY seq")))
    assert rows == [(1, "first"), (2, "second")]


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
