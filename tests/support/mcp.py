"""A bare MCP client for a real `brigade mcp` process."""

import itertools
import json
import subprocess
import threading
from concurrent.futures import Future
from contextlib import suppress

from tests.support.processes import BRIGADE, stop


class ToolError(Exception):
    @property
    def code(self):
        return str(self).partition(":")[0]


class Mcp:
    def __init__(self, env, cwd=None, command=(*BRIGADE, "mcp")):
        self.process = subprocess.Popen(
            command, env=env, cwd=cwd or env["HOME"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.notifications = []
        self._ids, self._pending, self._writing = itertools.count(1), {}, threading.Lock()
        threading.Thread(target=self._read, daemon=True).start()
        hello = {
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": "test", "version": "1"},
        }
        self.greeting = self.request("initialize", hello).result(60)
        self.notify("notifications/initialized", {})

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                if not line.endswith(b"\n"):
                    break
                message = json.loads(line)
                if "method" in message:
                    self.notifications.append(message)
                elif future := self._pending.pop(message["id"], None):
                    if "error" in message:
                        future.set_exception(ToolError(f"protocol: {message['error']}"))
                    else:
                        future.set_result(message["result"])
        with self._writing:
            pending, self._pending = self._pending, None
        for future in pending.values():
            future.set_exception(ConnectionError("the server exited"))

    def _write(self, message, future=None):
        with self._writing:
            if self._pending is None or self.process.stdin.closed:
                raise ConnectionError("the server exited")
            if future:
                self._pending[future.id] = future
            self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self.process.stdin.flush()

    def notify(self, method, params):
        self._write({"method": method, "params": params})

    def request(self, method, params):
        future = Future()
        future.id = next(self._ids)
        self._write({"id": future.id, "method": method, "params": params}, future)
        return future

    def start(self, tool, /, **arguments):
        """Begin a call. Pass what this returns to `finish` or `cancel`."""
        return self.request(
            "tools/call", {"name": tool, "arguments": arguments, "_meta": {"progressToken": tool}}
        )

    @staticmethod
    def finish(call, seconds=60):
        result = call.result(seconds)
        (block,) = result["content"]
        if result.get("isError"):
            raise ToolError(block["text"])
        return json.loads(block["text"])

    def cancel(self, call):
        self.notify("notifications/cancelled", {"requestId": call.id})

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
