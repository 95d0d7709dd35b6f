"""Lets a one-shot run go ahead while the server loads.

A script's run waits for the list of tools, and then for each hook. Loading the SDK takes several
times as long as all the rest of such a run. So a thread gives the first answers meanwhile, up to
the first message that needs the real server. That server then reads all the input from its first
byte, so it misses no event, and the answers that were already given are not written again.

An interactive session gets no head start. It gains nothing by one, and its first prompt would be
further ahead of its notes and pins.
"""

import json
import os
import sys
import threading
import time
from typing import NoReturn

from brigade_mcp.host.protocol import Host
from brigade_mcp.local.system.signals import on_stop
from brigade_mcp.server.first_answers import FirstAnswers, Json, LeftToSdk

_INPUT = 0
_OUTPUT = 1
_READ_BYTES = 64 * 1024
_MOST_KEPT_BYTES = 4 * 1024 * 1024
_FULL_PIPE_SECONDS = 0.005
_LULL_SECONDS = 0.25


def is_due(host: Host) -> bool:
    # On Windows, a thread that waits for standard input keeps libraries from being loaded.
    return host.state.one_shot and host.limits.allows_head_start and sys.platform != "win32"


def _exit_at_once(*_: object) -> NoReturn:
    """No session has been opened yet and no mail fetched, so there is nothing to finish."""
    os._exit(0)


def _write(response: Json) -> None:
    unwritten = (json.dumps(response) + "\n").encode()
    while unwritten:
        try:
            unwritten = unwritten[os.write(_OUTPUT, unwritten) :]
        except BlockingIOError:
            time.sleep(_FULL_PIPE_SECONDS)


class HeadStart:
    """Has standard input and output from `begin` until `end`."""

    def __init__(self, host: Host) -> None:
        self.results: dict[int | str, Json] = {}
        """The result that was given to each request, by its id."""

        self._answers = FirstAnswers(host)
        self._input = bytearray()
        self._answered_bytes = 0
        self._last_input_at = time.monotonic()
        self._is_over = False
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._run, name="head start", daemon=True)

    def begin(self) -> None:
        on_stop(_exit_at_once)
        self._thread.start()

    def wait_for_lull(self) -> None:
        """Wait until the host is silent, as when its model thinks, or needs the real server.

        Loading before then would take processor time from the host's own start.
        """
        while self._thread.is_alive():
            seconds = self._last_input_at + _LULL_SECONDS - time.monotonic()
            if seconds <= 0:
                return
            self._thread.join(seconds)

    def end(self) -> None:
        """Write nothing more. A read that is under way cannot be stopped, so it is the last."""
        with self._lock:
            self._is_over = True

    def take_input(self) -> bytes:
        """After `end`, wait for input that was read here. It is empty once there is no more."""
        kept = self._take_kept()
        if kept:
            return kept
        self._thread.join()
        return self._take_kept()

    def _take_kept(self) -> bytes:
        with self._lock:
            kept = bytes(self._input)
            self._input.clear()
        return kept

    def _run(self) -> None:
        try:
            while self._read_and_answer():
                pass
        except (LeftToSdk, OSError):
            # The server carries on from here, and meets any fault of the streams for itself.
            return

    def _read_and_answer(self) -> bool:
        """Return whether to go on."""
        chunk = os.read(_INPUT, _READ_BYTES)
        self._last_input_at = time.monotonic()
        with self._lock:
            self._input += chunk
            if self._is_over:
                return False
            if not chunk:
                _exit_at_once()
            *lines, _unfinished = bytes(self._input[self._answered_bytes :]).split(b"\n")
            for line in lines:
                self._answer(line)
                self._answered_bytes += len(line) + len(b"\n")
            return len(self._input) < _MOST_KEPT_BYTES

    def _answer(self, line: bytes) -> None:
        response = self._answers.answer(line)
        if response is not None:
            self.results[response["id"]] = response["result"]
            _write(response)
