"""Ways to move files in tests: on a store directly, and over HTTP."""

import asyncio
import socket
import sqlite3
from contextlib import closing

import psycopg

from brigade_mcp.relay.services import file_cleanup
from brigade_mcp.relay.services.file_transfers import FileTransfers
from brigade_mcp.wire.files import FileRef, Upload
from brigade_mcp.wire.ids import new_key
from tests.support.rules import DirectTeam
from tests.support.team import Refused

TABLES = ("files", "file_chunks", "attachments")
NOTHING = dict.fromkeys(TABLES, 0)

# It is put together here, so that no scanner takes this file for a leak.
AWS_KEY = b"AKIA" + b"IOSFODNN7EXAMPLE"


async def pieces(*parts):
    for part in parts:
        yield part


class FileTeam(DirectTeam):
    """alice, bob and carol on a store, with no relay process."""

    def __init__(self, store, name="team", **limits):
        super().__init__(store, name, **limits)
        self.bob = self.add("bob")
        self.carol = self.add("carol")

    def upload(self, caller, content=b"content", name="notes.txt", **fields):
        request = Upload(name=name, **fields)
        files = FileTransfers(self.store)
        return asyncio.run(files.upload(caller, request, pieces(content), size=len(content)))

    def share(self, to, content=b"content", **fields):
        """Send a file of alice's, and return its id."""
        file = self.upload(self.alice, content)
        self.sent = self.send(self.alice, to, file_ids=[file.file_id], **fields)
        return file.file_id

    def download(self, caller, file_id):
        async def read():
            files = FileTransfers(self.store)
            file = await files.info(caller, FileRef(file_id=file_id))
            return b"".join([chunk async for chunk in files.download(caller, file)])

        return asyncio.run(read())

    def sweep(self, later=0):
        """Sweep as if that many seconds had passed."""
        self.write(lambda tx: tx.run("UPDATE files SET expires_at = expires_at - ?", later))
        asyncio.run(file_cleanup.sweep(self.store))

    def rows(self):
        return self.write(lambda tx: count_rows(tx.number))


def count_rows(number):
    return {table: number(f"SELECT count(*) FROM {table}") for table in TABLES}


def rows_in(database):
    """The same counts for a relay that is running."""
    is_postgres = str(database).startswith("postgres")
    connect = psycopg.connect if is_postgres else sqlite3.connect
    with closing(connect(str(database))) as connection:
        return count_rows(lambda sql: connection.execute(sql).fetchone()[0])


def upload(api, content, name="notes.txt", **query):
    response = api.raw("POST", "/v1/files", params={"name": name, **query}, content=content)
    if not response.is_success:
        raise Refused(response)
    return response.json()


def share(api, to, content, name="notes.txt"):
    """Upload a file and send it, and return its id."""
    file_id = upload(api, content, name)["file_id"]
    api("POST", "/v1/messages", idempotency_key=new_key(), to=to, body="See.", file_ids=[file_id])
    return file_id


def start_upload(api, size, sent):
    """A connection that has declared `size` bytes, and sent only `sent` of them."""
    connection = socket.create_connection(("127.0.0.1", int(api.url.rpartition(":")[2])), 60)
    head = (
        f"POST /v1/files?name={new_key()} HTTP/1.1\r\nhost: relay\r\n"
        f"authorization: Bearer {api.token}\r\ncontent-length: {size}\r\n\r\n"
    )
    connection.sendall(head.encode() + bytes(sent))
    return connection
