"""The client's connections gather small writes, and hold no large one back."""

import httpcore
import pytest
from httpcore._backends.anyio import AnyIOStream

from brigade_mcp.client.transport import open_http
from brigade_mcp.wire.address import RelayAddress
from tests.support.proxies import Recorder

pytestmark = pytest.mark.anyio

REFUSAL = b"HTTP/1.1 413 No\r\ncontent-length: 0\r\n\r\n"


@pytest.fixture
def writes(monkeypatch):
    """What each write to a socket held."""
    writes = []
    write = AnyIOStream.write

    async def record(stream, buffer, timeout=None):
        writes.append(buffer)
        await write(stream, buffer, timeout)

    monkeypatch.setattr(AnyIOStream, "write", record)
    return writes


def client_of(server):
    return open_http(RelayAddress.parse(server.url), allow_http=False)


async def test_a_small_request_leaves_in_one_write(writes, closing):
    server = closing(Recorder(reply=REFUSAL))
    async with client_of(server) as http:
        response = await http.post(server.url, content=b"hello", timeout=60)
    assert response.status_code == 413
    (written,) = writes
    assert written.startswith(b"POST / ")
    assert written.endswith(b"\r\n\r\nhello")


async def test_a_large_piece_leaves_before_the_next_is_asked_for(writes, closing):
    async def pieces():
        yield b"x" * 20_000
        raise EOFError

    server = closing(Recorder())
    async with client_of(server) as http:
        with pytest.raises(EOFError):
            await http.post(server.url, content=pieces(), timeout=60)
    assert b"x" * 20_000 in writes[0]


async def test_an_answer_is_read_although_the_write_failed(monkeypatch, closing):
    write = AnyIOStream.write

    async def write_and_fail(stream, buffer, timeout=None):
        await write(stream, buffer, timeout)
        raise httpcore.WriteError

    monkeypatch.setattr(AnyIOStream, "write", write_and_fail)
    server = closing(Recorder(reply=REFUSAL))
    async with client_of(server) as http:
        response = await http.post(server.url, content=b"hello", timeout=60)
    assert response.status_code == 413
