"""A stand-in for Claude Code on Windows, which runs under Wine.

It starts the plugin's MCP server on pipes of Windows, and passes its own standard streams through.
Each connection to its named pipe comes out as a notification `test/connection`.
"""

import _winapi
import json
import os
import secrets
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

PIPE = rf"\\.\pipe\LOCAL\cc-msg-{secrets.token_hex(16)}"
# A post is larger than this, so its writer has to wait for the reader.
BUFFER_BYTES = 4096

printing = threading.Lock()


def pass_out(line):
    with printing:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()


def new_instance():
    mode = _winapi.PIPE_ACCESS_DUPLEX
    most = _winapi.PIPE_UNLIMITED_INSTANCES
    return _winapi.CreateNamedPipe(PIPE, mode, 0, most, BUFFER_BYTES, BUFFER_BYTES, 0, 0)


def read_connection(instance):
    with suppress(OSError):  # The client has come already.
        _winapi.ConnectNamedPipe(instance)
    following = new_instance()
    data = b""
    try:
        while True:
            data += _winapi.ReadFile(instance, BUFFER_BYTES)[0]
    except BrokenPipeError:
        _winapi.CloseHandle(instance)
    return data, following


def serve_pipe(instance):
    while True:
        data, instance = read_connection(instance)
        lines = [json.loads(line) for line in data.splitlines()]
        pass_out(json.dumps({"method": "test/connection", "params": lines}).encode() + b"\n")


def pass_in(server):
    while chunk := os.read(0, 65_536):
        server.stdin.write(chunk)
        server.stdin.flush()
    server.stdin.close()


def main(plugin):
    manifest = json.loads(Path(plugin, ".claude-plugin", "plugin.json").read_bytes())
    entry = manifest["mcpServers"]["team"]
    threading.Thread(target=serve_pipe, args=[new_instance()], daemon=True).start()
    server = subprocess.Popen(
        [entry["command"].replace("${CLAUDE_PLUGIN_ROOT}", plugin), *entry["args"]],
        env=os.environ | {"CLAUDE_CODE_MESSAGING_SOCKET": PIPE},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    threading.Thread(target=pass_in, args=[server], daemon=True).start()
    for line in server.stdout:
        pass_out(line)
    os._exit(1 if server.wait() else 0)


main(sys.argv[1])
