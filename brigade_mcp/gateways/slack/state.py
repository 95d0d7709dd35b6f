"""The Slack gateway's state file: its two queues, and what it knows of each thread."""

import json
import sqlite3
import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from brigade_mcp.gateways.database import open_database
from brigade_mcp.gateways.slack.layout import Part, Passage
from brigade_mcp.gateways.slack.messages import SlackMessage

_DAY = 86_400
_EVENTS_KEPT_SECONDS = 30 * _DAY
_PLACES_KEPT_SECONDS = 365 * _DAY

_SCHEMA = """
-- Each Slack message that was taken in. request is what the relay is to be sent for it.
-- Both it and message are null once the work is done, and the row then keeps a repeat out.
CREATE TABLE incoming (
    channel TEXT NOT NULL, ts TEXT NOT NULL, message TEXT, request TEXT, at REAL NOT NULL,
    PRIMARY KEY (channel, ts)
);
CREATE INDEX incoming_open ON incoming (ts) WHERE message IS NOT NULL;

-- Each Slack message still to be posted. The class Outgoing explains the columns.
CREATE TABLE outgoing (
    id INTEGER PRIMARY KEY AUTOINCREMENT, channel TEXT NOT NULL, thread TEXT, message_id TEXT,
    parent_id TEXT, status_of TEXT, mark TEXT NOT NULL, tried_at REAL, part TEXT NOT NULL
);

-- Where in Slack each Brigade message is. thread is null until a new post has been posted.
CREATE TABLE places (
    message_id TEXT PRIMARY KEY, channel TEXT NOT NULL, thread TEXT, is_post INTEGER NOT NULL,
    at REAL NOT NULL
);
CREATE INDEX places_by_thread ON places (channel, thread);

-- The Slack message that shows what became of each open question.
CREATE TABLE statuses (
    message_id TEXT PRIMARY KEY, channel TEXT NOT NULL, ts TEXT NOT NULL, text TEXT NOT NULL,
    asked_at REAL NOT NULL, check_at REAL NOT NULL
);

-- How far each channel has been read, as a time by the clock of Slack or of the relay.
CREATE TABLE cursors (name TEXT PRIMARY KEY, position REAL NOT NULL)
"""


class Place(NamedTuple):
    """Where a Brigade message is in Slack. One that is no post is a question or an answer."""

    message_id: str
    channel: str
    thread: str | None
    is_post: bool


class Outgoing(NamedTuple):
    """A Slack message to post."""

    channel: str
    part: Part
    thread: str | None = None
    # This is the Brigade message that it carries, and then the one in whose thread it belongs.
    message_id: str | None = None
    parent_id: str | None = None
    # This is the question whose status it shows.
    status_of: str | None = None
    # The rest are set by the queue. The mark is how the message is known again in Slack.
    id: int = 0
    mark: str = ""
    tried_at: float | None = None


class Status(NamedTuple):
    """A question that is followed, and the Slack message that says what became of it."""

    message_id: str
    channel: str
    ts: str
    text: str
    asked_at: float
    check_at: float


class State:
    """Changes are made inside `with state.transaction():`, which must hold no `await`."""

    def __init__(self, path: Path) -> None:
        self._database = open_database(path, _SCHEMA)
        self._run = self._database.execute

    def close(self) -> None:
        self._database.close()

    def transaction(self) -> sqlite3.Connection:
        return self._database

    def take_in(self, message: SlackMessage) -> None:
        self._run(
            "INSERT OR IGNORE INTO incoming VALUES (?, ?, ?, NULL, ?)",
            (message.channel, message.ts, message.model_dump_json(), time.time()),
        )

    def count_incoming(self) -> int:
        return int(self._run("SELECT count(*) FROM incoming WHERE message NOT NULL").fetchone()[0])

    def next_incoming(self) -> tuple[SlackMessage, str | None] | None:
        """The oldest open message, with its request if that has been made up."""
        row = self._run(
            "SELECT message, request FROM incoming WHERE message IS NOT NULL ORDER BY ts LIMIT 1"
        ).fetchone()
        return (SlackMessage.model_validate_json(row[0]), row[1]) if row else None

    def keep_request(self, message: SlackMessage, request: str) -> None:
        self._run(
            "UPDATE incoming SET request = ? WHERE channel = ? AND ts = ?",
            (request, message.channel, message.ts),
        )

    def finish_incoming(self, message: SlackMessage) -> None:
        self._run(
            "UPDATE incoming SET message = NULL, request = NULL WHERE channel = ? AND ts = ?",
            (message.channel, message.ts),
        )

    def enqueue(self, item: Outgoing) -> None:
        self._run(
            "INSERT INTO outgoing (channel, thread, message_id, parent_id, status_of, mark, part) "
            "VALUES (?, ?, ?, ?, ?, 'brigade-' || lower(hex(randomblob(12))), ?)",
            (
                item.channel,
                item.thread,
                item.message_id,
                item.parent_id,
                item.status_of,
                json.dumps(item.part),
            ),
        )

    def count_outgoing(self) -> int:
        return int(self._run("SELECT count(*) FROM outgoing").fetchone()[0])

    def next_outgoing(self) -> list[Outgoing]:
        """The first message in the queue for each channel, oldest first."""
        rows = self._run(
            f"SELECT {', '.join(Outgoing._fields)} FROM outgoing "
            "WHERE id IN (SELECT min(id) FROM outgoing GROUP BY channel) ORDER BY id"
        )
        return [Outgoing(channel, _read_part(part), *rest) for channel, part, *rest in rows]

    def note_try(self, item: Outgoing) -> None:
        self._run(
            "UPDATE outgoing SET tried_at = coalesce(tried_at, ?) WHERE id = ?",
            (time.time(), item.id),
        )

    def finish_outgoing(self, item: Outgoing) -> None:
        self._run("DELETE FROM outgoing WHERE id = ?", (item.id,))

    def put_place(self, place: Place) -> None:
        self._run(
            "INSERT INTO places VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (message_id) DO UPDATE SET thread = excluded.thread",
            (*place, time.time()),
        )

    def place_of(self, message_id: str | None) -> Place | None:
        return self._place("message_id = ?", message_id)

    def latest_in_thread(self, channel: str, thread: str, *, is_post: bool) -> Place | None:
        return self._place("channel = ? AND thread = ? AND is_post = ?", channel, thread, is_post)

    def _place(self, condition: str, *values: object) -> Place | None:
        row = self._run(
            f"SELECT {', '.join(Place._fields)} FROM places WHERE {condition} "
            "ORDER BY rowid DESC LIMIT 1",
            values,
        ).fetchone()
        return Place(*row) if row else None

    def put_status(self, status: Status) -> None:
        self._run("INSERT OR REPLACE INTO statuses VALUES (?, ?, ?, ?, ?, ?)", status)

    def due_statuses(self) -> list[Status]:
        rows = self._run("SELECT * FROM statuses WHERE check_at <= ?", (time.time(),))
        return [Status(*row) for row in rows]

    def drop_status(self, status: Status) -> None:
        self._run("DELETE FROM statuses WHERE message_id = ?", (status.message_id,))

    def cursors(self) -> dict[str, float]:
        return dict(self._run("SELECT name, position FROM cursors"))

    def put_cursor(self, name: str, position: float) -> None:
        self._run("INSERT OR REPLACE INTO cursors VALUES (?, ?)", (name, position))

    def drop_cursors(self, names: Collection[str]) -> None:
        self._database.executemany("DELETE FROM cursors WHERE name = ?", [(n,) for n in names])

    def forget_old(self) -> None:
        now = time.time()
        self._run(
            "DELETE FROM incoming WHERE message IS NULL AND at < ?", (now - _EVENTS_KEPT_SECONDS,)
        )
        self._run("DELETE FROM places WHERE at < ?", (now - _PLACES_KEPT_SECONDS,))


def _read_part(stored: str) -> Part:
    heading, passages = json.loads(stored)
    return Part(heading, [Passage(*passage) for passage in passages])
