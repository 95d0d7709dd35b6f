"""What can stand between a client and a relay: a real nginx, and a proxy that misbehaves on demand."""

import os
import shutil
import socket
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

from tests.support.processes import free_port, missing, stop, wait_for


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Nginx:
    """`location` is the inside of the server block. It may pass to `relays`."""

    def __init__(
        self,
        folder,
        ports,
        location="location / { proxy_pass http://relays; }",
        *,
        port=None,
        listen="",
    ):
        program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or missing(
            "nginx is not installed"
        )
        folder, self.port = Path(folder) / "nginx", port or free_port()
        folder.mkdir()
        self.url = f"http://127.0.0.1:{self.port}"
        upstream = " ".join(f"server 127.0.0.1:{each} max_fails=0;" for each in ports)
        paths = " ".join(
            f"{kind}_temp_path {folder};"
            for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (folder / "conf").write_text(
            f"daemon off; master_process off; pid {folder}/pid; events {{}} "
            f"http {{ access_log off; {paths} upstream relays {{ {upstream} }} "
            f"server {{ listen 127.0.0.1:{self.port} {listen}; {location} }} }}"
        )
        self.process = subprocess.Popen(
            [program, "-e", folder / "log", "-c", folder / "conf"], env={}
        )
        wait_for(lambda: _listening(self.port))

    def close(self):
        stop(self.process)


class Link:
    """One connection through a `FaultyProxy`."""

    def __init__(self, proxy, client, server):
        self.proxy, self.client, self.server = proxy, client, server
        self.is_stream = self.swallowing = self.stalled = False
        for pump in (self._requests, self._replies):
            threading.Thread(target=pump, daemon=True).start()

    def _requests(self):
        with suppress(OSError):
            while data := self.client.recv(1 << 16):
                self.is_stream |= (
                    data.startswith(b"GET ") and b"/stream" in data.partition(b"\n")[0]
                )
                self.swallowing |= self.proxy.swallows(data)
                self.server.sendall(data)
        self.cut()

    def _replies(self):
        with suppress(OSError):
            while (data := self.server.recv(1 << 16)) and not self.swallowing:
                if not self.stalled:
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
    """`swallows(request)` says which requests reach the relay and lose their reply."""

    def __init__(self, *ports):
        self.links, self.swallows, self._ports = set(), lambda request: False, list(ports)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                self._ports.append(self._ports.pop(0))
                try:
                    server = socket.create_connection(("127.0.0.1", self._ports[0]))
                except OSError:
                    client.close()
                    continue
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.links.add(Link(self, client, server))

    def swallow(self, start, times):
        """Lose the replies to the next few requests that start so."""
        remaining = iter(range(times, 0, -1))
        self.swallows = lambda request: request.startswith(start) and bool(next(remaining, 0))

    def streams(self):
        return [link for link in list(self.links) if link.is_stream and not link.stalled]

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        for link in list(self.links):
            link.cut()
