"""Two kinds of client: the product's own, and a bare socket that can misbehave."""

import http.client
import json
import select
import socket
import ssl
from contextlib import aclosing, asynccontextmanager, closing

import anyio

from brigade_mcp.client.relay import RelayClient
from brigade_mcp.local.credentials import Credentials
from brigade_mcp.wire import api
from brigade_mcp.wire.address import RelayAddress
from brigade_mcp.wire.sessions import AsSession

LARGEST_BODY = 32 * 1024


def client_at(url, token="none", **options):
    return RelayClient(Credentials(RelayAddress.parse(url), token, **options))


def as_session(session):
    return AsSession(session_id=session.id, epoch=session.fields["epoch"])


@asynccontextmanager
async def following(url, session):
    """The product's client, and its events for this session."""
    async with client_at(url, session.api.token) as client:
        events = client.events(api.STREAM, as_session(session))
        async with aclosing(events):
            yield client, events


async def next_with(events, field):
    """The value of this field in the next event that has one."""
    with anyio.fail_after(60):
        async for event in events:
            value = getattr(event, field)
            if value:
                return value
    raise AssertionError("The events ended.")


def fill(sender, receiver, count, filler="x"):
    """Send bodies of the largest size, and return their ids."""
    bodies = (str(number).ljust(LARGEST_BODY, filler) for number in range(count))
    return [sender.send(receiver, body)["message_id"] for body in bodies]


class Connection:
    """A socket to a relay on loopback. It has a small buffer, and reads only when told to."""

    def __init__(self, port, data=b"", *, tls=False):
        self.socket = socket.socket()
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        self.socket.settimeout(60)
        self.socket.connect(("127.0.0.1", port))
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
            self.socket = context.wrap_socket(self.socket)
        self.socket.sendall(data)

    @classmethod
    def get(cls, port, path, token, headers="", *, tls=False):
        """A connection whose response has begun."""
        request = f"GET {path} HTTP/1.1\r\nauthorization: Bearer {token}\r\n{headers}\r\n"
        connection = cls(port, request.encode(), tls=tls)
        connection.status = int(connection.socket.recv(len("HTTP/1.1 200")).split()[1])
        return connection

    def response(self):
        """The status and the JSON of the next response."""
        with closing(http.client.HTTPResponse(self.socket)) as response:
            response.begin()
            return response.status, json.loads(response.read())

    def is_closed(self):
        """Whether the relay has closed its end. Nothing is read to find out."""
        poll = select.poll()
        poll.register(self.socket, select.POLLRDHUP)
        return bool(poll.poll(0))

    def send_until_cut(self, data, most_bytes):
        """Whether the relay cut the connection before it had taken that much."""
        try:
            for _ in range(most_bytes // len(data)):
                self.socket.sendall(data)
        except ConnectionError:
            return True
        return False

    def close(self):
        self.socket.close()
