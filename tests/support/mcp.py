"""A bare MCP client for a real `brigade mcp` process."""

import itertools
import json
import subprocess
import threading
from concurrent.futures import Future
from contextlib import suppress

from tests.support.processes import BRIGADE, stop

_serials = itertools.count(1)


class ToolError(Exception):
    """A call that failed. The code of an error of the protocol itself is `protocol`."""

    @property
    def code(self):
        return str(self).partition(":")[0]


def encode(message):
    """A JSON-RPC message as one line."""
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


def cancellation(call):
    return {"method": "notifications/cancelled", "params": {"requestId": call.id}}


class Mcp:
    """Starts a server and initializes it. Any thread may make calls."""

    def __init__(
        self, env, cwd=None, command=(*BRIGADE, "mcp"), *, client_name="test", client_version="1"
    ):
        self.process = subprocess.Popen(
            command,
            env=env,
            cwd=cwd or env["HOME"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.serial = next(_serials)  # Unlike a process's id, this is never used again.
        self.notifications = []
        self.unmatched_replies = []
        self._ids = itertools.count(1)
        self._pending = {}
        self._writing = threading.Lock()
        threading.Thread(target=self._read, daemon=True).start()
        hello = {
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": client_name, "version": client_version},
        }
        self.greeting = self.request("initialize", hello).result(60)
        self.notify("notifications/initialized", {})

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                if not line.endswith(b"\n"):
                    break
                self._receive(json.loads(line))
        with self._writing:
            pending = self._pending
            self._pending = None
        for future in pending.values():
            future.set_exception(ConnectionError("the server exited"))

    def _receive(self, message):
        if "method" in message:
            self.notifications.append(message)
            return
        future = self._pending.pop(message["id"], None)
        if future is None:
            self.unmatched_replies.append(message)
        elif "error" in message:
            future.set_exception(ToolError(f"protocol: {message['error']}"))
        else:
            future.set_result(message["result"])

    def new_request(self):
        """A future with a fresh `id`, for a request that the caller passes to `write`."""
        future = Future()
        future.id = next(self._ids)
        return future

    def write(self, data, future=None):
        """Write bytes as they are. `future` gets the reply that has its id."""
        with self._writing:
            if self._pending is None or self.process.stdin.closed:
                raise ConnectionError("the server exited")
            if future:
                self._pending[future.id] = future
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def notify(self, method, params):
        self.write(encode({"method": method, "params": params}))

    def request(self, method, params):
        future = self.new_request()
        self.write(encode({"id": future.id, "method": method, "params": params}), future)
        return future

    def start(self, tool, /, **arguments):
        """Begin a call. Pass what this returns to `finish` or `cancel`."""
        params = {"name": tool, "arguments": arguments, "_meta": {"progressToken": tool}}
        return self.request("tools/call", params)

    @staticmethod
    def text(call, seconds=60):
        """A call's result as it was written for the model."""
        result = call.result(seconds)
        (block,) = result["content"]
        if result.get("isError"):
            raise ToolError(block["text"])
        return block["text"]

    @staticmethod
    def finish(call, seconds=60):
        return json.loads(Mcp.text(call, seconds))

    def cancel(self, call):
        self.write(encode(cancellation(call)))

    def call(self, tool, /, **arguments):
        return self.finish(self.start(tool, **arguments))

    def tools(self):
        return self.request("tools/list", {}).result(60)["tools"]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        with suppress(OSError):
            self.process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        stop(self.process)
