"""A PostgreSQL server as if it were far away."""

import select
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from urllib.parse import urlsplit


class DistantDatabase:
    """A proxy that holds every byte back for `delay` seconds in each direction.

    `url` reaches the database through it. `round_trips` counts the times that a client has sent
    something and then been answered.
    """

    def __init__(self, url, delay=0.0):
        self.delay = delay
        self.round_trips = 0
        self._port = urlsplit(url).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{self._port}/", f":{self._listener.getsockname()[1]}/")
        self._other_end = {}
        self._clients = set()
        self._awaiting_answer = set()
        self._held = deque()
        self._is_closed = False
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self):
        while not self._is_closed:
            # Unlike poll and epoll, select can wait for less than a millisecond.
            timeout = max(self._held[0][0] - time.monotonic(), 0) if self._held else 0.05
            readable, _, _ = select.select([self._listener, *self._other_end], [], [], timeout)
            for end in readable:
                if end is self._listener:
                    self._accept()
                else:
                    self._hold(end)
            while self._held and self._held[0][0] <= time.monotonic():
                self._pass_on()

    def _accept(self):
        client, _ = self._listener.accept()
        server = socket.create_connection(("127.0.0.1", self._port))
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._clients.add(client)
        self._other_end[client] = server
        self._other_end[server] = client

    def _hold(self, end):
        destination = self._other_end[end]
        data = b""
        with suppress(OSError):
            data = end.recv(1 << 18)
        if not data:
            del self._other_end[end]
            end.close()
        elif end in self._clients:
            self._awaiting_answer.add(end)
        elif destination in self._awaiting_answer:
            self._awaiting_answer.remove(destination)
            self.round_trips += 1
        self._held.append((time.monotonic() + self.delay, destination, data))

    def _pass_on(self):
        _, destination, data = self._held.popleft()
        with suppress(OSError):
            if data:
                destination.sendall(data)
            else:
                destination.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._is_closed = True
        self._thread.join()
        for end in (self._listener, *self._other_end):
            end.close()
