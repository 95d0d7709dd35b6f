"""Passes a command hook's input to its own terminal's MCP server, and prints the answer.

A host runs this at every prompt and tool call, as `python -I -S hook_command.py HOST [EVENT]`. So
it imports only the standard library, and whatever goes wrong, it prints nothing and exits with 0.
`host/channel/__init__.py` describes the protocol.
"""

import json
import os
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

if __name__ == "__main__":
    _HERE = os.path.dirname(os.path.abspath(__file__))
    sys.path.insert(0, os.path.dirname(os.path.dirname(_HERE)))

from brigade_mcp.local.status_line import home_folder
from brigade_mcp.local.system.host_process import host_pid

FOLDER_NAME = "hooks"
VERSION = 1
LOOPBACK = "127.0.0.1"
MOST_LINE_BYTES = 4 * 2**20
_PATIENCE_SECONDS = 5
_CONNECT_SECONDS = 1  # Windows takes seconds to refuse a stale entry's port.
_KEY_CHARS = 100

Message = dict[str, Any]


def entry_prefix(host_name: str, key: object) -> str:
    """How the names of the entries for this key start. It cannot lead out of the folder."""
    harmless = [each for each in str(key) if each.isascii() and each.isalnum()]
    return f"{host_name}.{''.join(harmless[:_KEY_CHARS])}."


def encode(message: Message) -> bytes:
    return json.dumps(message).encode() + b"\n"


def decode(line: bytes) -> Message:
    """Raise ValueError unless the line holds a JSON object."""
    try:
        message = json.loads(line)
    except RecursionError:
        raise ValueError("It is nested too deeply.") from None
    if not isinstance(message, dict):
        raise ValueError("It is not a JSON object.")
    return message


class Connection:
    """A connection to a server. Its methods raise OSError or ValueError once it has failed."""

    def __init__(self, port: int, *, deadline: float | None) -> None:
        self.deadline = deadline
        self._socket = socket.socket()
        self._lines = self._socket.makefile("rb")
        try:
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            self._socket.settimeout(_CONNECT_SECONDS)
            self._socket.connect((LOOPBACK, port))
        except BaseException:
            self.close()
            raise

    def _limit_wait(self) -> None:
        seconds = None if self.deadline is None else max(self.deadline - time.monotonic(), 0.001)
        self._socket.settimeout(seconds)

    def send(self, message: Message) -> None:
        self._limit_wait()
        self._socket.sendall(encode(message))

    def receive(self) -> Message:
        self._limit_wait()
        return decode(self._lines.readline(MOST_LINE_BYTES))

    def close(self) -> None:
        self._lines.close()
        self._socket.close()


def _entries(prefix: str) -> list[str]:
    """The paths of the entries whose names start so, with the newest first."""
    try:
        with os.scandir(os.path.join(home_folder(), FOLDER_NAME)) as everything:
            found = [each.path for each in everything if each.name.startswith(prefix)]
        return sorted(found, key=os.path.getmtime, reverse=True)
    except OSError:
        return []


def _open(path: str, *, deadline: float, listens: bool) -> Connection:
    with open(path, "rb") as file:
        entry = decode(file.read())
    if entry["version"] != VERSION:
        raise ValueError("The entry is of another version.")
    connection = Connection(entry["port"], deadline=deadline)
    try:
        connection.send({"secret": entry["client_secret"], "listens": listens})
        if connection.receive().get("secret") != entry["server_secret"]:
            raise ConnectionError("Another program has the port now.")
    except BaseException:
        connection.close()
        raise
    return connection


def _keys(conversation: object) -> Iterator[object]:
    if conversation:
        yield conversation
    yield host_pid()


def connect(host_name: str, *, conversation: object = None, listens: bool = False) -> Connection:
    """Reach the server of this conversation, or else that of the host which runs this process."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    for key in _keys(conversation):
        for path in _entries(entry_prefix(host_name, key)):
            with suppress(OSError, ValueError, LookupError, TypeError, OverflowError):
                return _open(path, deadline=deadline, listens=listens)
    raise ConnectionError("No server of this terminal is running.")


def _fitted(event: Message) -> Message:
    """The request for an event. Where it is too long, the largest fields are left out."""
    request = {"id": 1, "event": event}
    while len(encode(request)) > MOST_LINE_BYTES:
        del event[max(event, key=lambda name: len(json.dumps(event[name])))]
    return request


def pass_on(host_name: str, event: Message) -> None:
    """Print the server's answer to an event, and only then tell the server that it is out."""
    # Inside one of Copilot's subagents, `sessionId` is the subagent's own.
    conversation = event.get("parentAgentId") or event.get("session_id") or event.get("sessionId")
    connection = connect(host_name, conversation=conversation)
    try:
        connection.send(_fitted(event))
        answer = connection.receive()["answer"]
        if answer:
            # With no buffer, a host that has stopped reading causes no second error at the exit.
            with open(sys.stdout.fileno(), "wb", buffering=0, closefd=False) as output:
                rest = encode(answer)
                while rest:
                    rest = rest[output.write(rest) :]
        connection.send({"id": 1, "passed": True})
    finally:
        connection.close()


def early_event_path(host_name: str, key: object) -> str:
    return os.path.join(home_folder(), FOLDER_NAME, f"{entry_prefix(host_name, key)}early")


def _leave_for_server(host_name: str, event: Message) -> None:
    """A host may announce its conversation before its server is up. This file tells it later."""
    path = early_event_path(host_name, host_pid())
    with suppress(FileExistsError):
        os.mkdir(os.path.dirname(path), mode=0o700)
    with open(f"{path}.new", "wb") as file:
        file.write(encode({"version": VERSION, "event": event}))
    os.replace(file.name, path)


def run(host_name: str, event_name: str | None = None) -> None:
    """Handle the event on standard input. A host would show any failure to its user, or stop."""
    with suppress(Exception, KeyboardInterrupt):
        event = decode(sys.stdin.buffer.read())
        if event_name:
            event["event"] = event_name
        try:
            pass_on(host_name, event)
        except ConnectionError:
            if event.get("hook_event_name") == "SessionStart":
                _leave_for_server(host_name, event)


def main(arguments: list[str]) -> None:
    if len(arguments) not in (1, 2) or (sys.stdin and sys.stdin.isatty()):
        sys.exit("Usage: brigade hook HOST [EVENT], with the hook's JSON on standard input")
    run(*arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
