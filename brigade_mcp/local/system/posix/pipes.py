"""Standard input and output, and sockets on this machine, used with no helper thread."""

import os
import select
import socket
import sys
from contextlib import suppress

import anyio

assert sys.platform != "win32"

_READ_BYTES = 256 * 1024


class StandardStreams:
    """Takes this process's standard input and output for a protocol's use alone.

    From then on, whatever else is printed goes to standard error.
    """

    def __init__(self) -> None:
        self._input = os.dup(0)
        self._output = os.dup(1)
        os.dup2(2, 1)
        self._output_was_blocking = os.get_blocking(self._output)
        os.set_blocking(self._output, False)
        self._unwritten = bytearray()
        self._writing = anyio.Lock(fast_acquire=True)

    async def read(self) -> bytes:
        """The next bytes that arrive, or none at the end of input."""
        while True:
            # A regular file cannot be waited for, and is always ready.
            with suppress(PermissionError):
                await anyio.wait_readable(self._input)
            try:
                return os.read(self._input, _READ_BYTES)
            except BlockingIOError:
                continue
            except OSError:
                return b""

    def has_input(self) -> bool:
        """Whether `read` would return without waiting."""
        readable, _, _ = select.select([self._input], [], [], 0)
        return bool(readable)

    async def write(self, data: bytes) -> None:
        """Return once all of `data` has left this process. Raise OSError if the reader has gone.

        If a write is cancelled half way, the next one finishes it, so that no line is torn.
        """
        async with self._writing:
            self._unwritten += data
            while self._unwritten:
                try:
                    written = os.write(self._output, self._unwritten)
                except BlockingIOError:
                    await anyio.wait_writable(self._output)
                else:
                    del self._unwritten[:written]

    def close(self) -> None:
        """Put the output back as it was, because a terminal shares its mode with the shell."""
        os.set_blocking(self._output, self._output_was_blocking)


async def send_to_local_socket(address: str, data: bytes, *, timeout: float) -> None:
    """Connect to another program's Unix socket, write `data`, and close.

    This raises OSError where the socket is gone, or takes nothing for `timeout` seconds.
    """
    rest = memoryview(data)
    # anyio's own stream yields to the event loop several times, while this seldom has to wait.
    with socket.socket(socket.AF_UNIX) as connection, anyio.fail_after(timeout):
        connection.setblocking(False)
        connection.connect(address)
        while rest:
            try:
                sent = connection.send(rest)
            except BlockingIOError:
                await anyio.wait_writable(connection)
            else:
                rest = rest[sent:]
