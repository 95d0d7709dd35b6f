"""What can stand between a client and a relay: a real nginx, or a proxy that misbehaves."""

import os
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

from tests.support.processes import free_port, missing, stop, wait_for

_PASS_ALL = "location / { proxy_pass http://relays; }"


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Nginx:
    """A real nginx. `location` is the inside of the server block, and may pass to `relays`."""

    def __init__(self, folder, ports, location=_PASS_ALL, *, port=None, listen=""):
        program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
        if not program:
            missing("nginx is not installed")
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        folder = Path(folder) / "nginx"
        folder.mkdir(parents=True)
        upstream = " ".join(f"server 127.0.0.1:{each} max_fails=0;" for each in ports)
        temporary_paths = " ".join(
            f"{kind}_temp_path {folder};"
            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (folder / "conf").write_text(
            f"daemon off; master_process off; pid {folder}/pid; events {{}} "
            f"http {{ access_log off; {temporary_paths} upstream relays {{ {upstream} }} "
            f"server {{ listen 127.0.0.1:{self.port} {listen}; {location} }} }}"
        )
        command = [program, "-e", folder / "log", "-c", folder / "conf"]
        self.process = subprocess.Popen(command, env={})
        wait_for(lambda: _listening(self.port))

    def close(self):
        stop(self.process)


class BufferingNginx:
    """Two of nginx in a row, with default settings.

    The inner one obeys the relay's X-Accel-Buffering header and drops it, so the outer one buffers.
    """

    def __init__(self, folder, ports):
        self._inner = Nginx(Path(folder) / "inner", ports)
        self._outer = Nginx(Path(folder) / "outer", [self._inner.port])
        self.url = self._outer.url

    def close(self):
        self._outer.close()
        self._inner.close()


class Link:
    """One connection through a `FaultyProxy`."""

    def __init__(self, proxy, client, server):
        self.proxy = proxy
        self.client = client
        self.server = server
        self.is_stream = False
        self.swallowing = False
        self.stalled = False
        self._allowance = None
        for direction in (self._pass_requests, self._pass_replies):
            threading.Thread(target=direction, daemon=True).start()

    def _pass_requests(self):
        with suppress(OSError):
            for data in iter(lambda: self.client.recv(1 << 16), b""):
                if data.startswith((b"GET ", b"POST ", b"PUT ", b"DELETE ")):
                    self._note_request(data.partition(b"\r\n")[0].decode())
                self.proxy.note_sent(data)
                if self.proxy.swallows(data):
                    self.swallowing = True
                if self.proxy.delay_seconds:
                    time.sleep(self.proxy.delay_seconds)
                self.server.sendall(data)
        self.cut()

    def _note_request(self, line):
        self.proxy.requests.append(line)
        if line.startswith("GET ") and ("/stream" in line or "/v1/changes" in line):
            self.is_stream = True
            self._allowance = self.proxy.holds_streams_after

    def _pass_replies(self):
        size = 4096 if self.proxy.bytes_per_second else 1 << 16
        with suppress(OSError):
            for data in iter(lambda: self.server.recv(size), b""):
                if self.swallowing:
                    break
                if self._allowance is not None:
                    data = data[: self._allowance]
                    self._allowance -= len(data)
                if not self.stalled:
                    self.proxy.take_time_for(data)
                    self.client.sendall(data)
        if not self.stalled:
            self.cut()

    def cut(self):
        self.proxy.links.discard(self)
        for end in (self.client, self.server):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()


class FaultyProxy:
    """A TCP proxy that gives each connection to the next of its ports.

    `swallows(request)` says which requests reach the relay and lose their reply.
    `holds_streams_after` is how many bytes of each new event stream get through.
    `bytes_per_second` is the speed of all replies together.
    `delay_seconds` is how long each piece of a request takes to arrive.
    `requests` has the first line of each request.
    `note_sent` is called with all that clients send.
    """

    def __init__(self, *ports, holds_streams_after=None, bytes_per_second=None, delay_seconds=0):
        self.links = set()
        self.requests = []
        self.note_sent = lambda data: None
        self.swallows = lambda request: False
        self.holds_streams_after = holds_streams_after
        self.bytes_per_second = bytes_per_second
        self.delay_seconds = delay_seconds
        self._ports = list(ports)
        self._wire = threading.Lock()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self._ports.append(self._ports.pop(0))
                try:
                    server = socket.create_connection(("127.0.0.1", self._ports[0]))
                except OSError:
                    client.close()
                    continue
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.links.add(Link(self, client, server))

    def take_time_for(self, data):
        if self.bytes_per_second:
            with self._wire:
                time.sleep(len(data) / self.bytes_per_second)

    def swallow(self, start, times):
        """Lose the replies to the next few requests that start so."""
        remaining = iter(range(times, 0, -1))
        self.swallows = lambda request: request.startswith(start) and bool(next(remaining, 0))

    def streams(self):
        return [link for link in list(self.links) if link.is_stream and not link.stalled]

    def close(self):
        _stop_listening(self._listener)
        for link in list(self.links):
            link.cut()


class Recorder:
    """A server that records the first thing that each client sends, and gives a fixed reply.

    With a certificate and its key, it does so inside TLS.
    """

    def __init__(self, certificate=None, reply=b"", port=0):
        self.heard = []
        self._reply = reply
        self._tls = None
        if certificate:
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self._tls.load_cert_chain(*certificate)
        self._listener = socket.create_server(("127.0.0.1", port))
        self.port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        with suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                self._answer(connection)

    def _answer(self, connection):
        data = b""
        with suppress(OSError):
            if self._tls:
                connection = self._tls.wrap_socket(connection, server_side=True)
            data = connection.recv(1 << 16)
        self.heard.append(data)
        with suppress(OSError), connection:
            connection.sendall(self._reply)
            # To close with a request's body unread would reset the connection, and lose the reply.
            connection.shutdown(socket.SHUT_WR)
            while connection.recv(1 << 16):
                pass

    def close(self):
        _stop_listening(self._listener)


def _stop_listening(listener):
    """Only a shutdown wakes the thread that waits in `accept`."""
    with suppress(OSError):
        listener.shutdown(socket.SHUT_RDWR)
    listener.close()
