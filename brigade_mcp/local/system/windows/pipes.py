"""Standard input and output, and named pipes.

No event loop can wait for the pipes that a host gives its server, so two threads do. Both are
daemons: a host that neither writes nor reads must not keep this process from ending.
"""

import asyncio
import errno
import msvcrt
import os
import queue
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress

assert sys.platform == "win32"

_READ_BYTES = 256 * 1024
_CHUNKS_AHEAD = 4
_PIPE_PREFIXES = ("\\\\.\\pipe\\", "\\\\?\\pipe\\")


class StandardStreams:
    """Takes this process's standard input and output for a protocol's use alone.

    From then on, whatever else is printed goes to standard error.
    """

    def __init__(self) -> None:
        self._input = os.dup(0)
        self._output = os.dup(1)
        msvcrt.setmode(self._input, os.O_BINARY)
        msvcrt.setmode(self._output, os.O_BINARY)
        os.dup2(2, 1)
        # While a read waits, any other use of the pipe hangs. A child or a new DLL makes one.
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)

        self._reader: threading.Thread | None = None
        self._chunks: queue.Queue[bytes] = queue.Queue(_CHUNKS_AHEAD)
        self._has_arrived = asyncio.Event()
        self._writes: queue.SimpleQueue[tuple[bytes, Future[None]]] = queue.SimpleQueue()
        threading.Thread(target=self._keep_writing, daemon=True).start()

    async def read(self) -> bytes:
        """The next bytes that arrive, or none at the end of input."""
        if self._reader is None:
            loop = asyncio.get_running_loop()
            self._reader = threading.Thread(target=self._keep_reading, args=[loop], daemon=True)
            self._reader.start()
        while self._chunks.empty():
            await self._has_arrived.wait()
            self._has_arrived.clear()
        chunk = self._chunks.get()
        if not chunk:
            self._chunks.put(chunk)  # A later read finds the end too.
        return chunk

    def has_input(self) -> bool:
        """Whether `read` would return without waiting."""
        return not self._chunks.empty()

    async def write(self, data: bytes) -> None:
        """Return once all of `data` has left this process. Raise OSError if the reader has gone.

        A write that is cancelled half way is still finished, so that no line is torn.
        """
        written: Future[None] = Future()
        self._writes.put((data, written))
        await asyncio.wrap_future(written)

    def close(self) -> None:
        """Nothing was changed that another program shares."""

    def _keep_reading(self, loop: asyncio.AbstractEventLoop) -> None:
        while True:
            try:
                chunk = os.read(self._input, _READ_BYTES)
            except OSError:
                chunk = b""
            self._chunks.put(chunk)
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._has_arrived.set)
            if not chunk:
                return

    def _keep_writing(self) -> None:
        while True:
            data, written = self._writes.get()
            if not written.set_running_or_notify_cancel():
                continue
            try:
                while data:
                    data = data[os.write(self._output, data) :]
            except OSError as error:
                written.set_exception(error)
            else:
                written.set_result(None)


async def send_to_local_socket(address: str, data: bytes, *, timeout: float) -> None:
    """Connect to another program's named pipe, write `data`, and close.

    This raises OSError where the pipe is gone, or takes nothing for `timeout` seconds.
    """
    # Any other name would open a file and overwrite it, or reach another machine.
    if not address.lower().startswith(_PIPE_PREFIXES) or ".." in address:
        raise OSError(errno.EINVAL, "That is no named pipe on this machine", address)
    loop = asyncio.get_running_loop()
    assert isinstance(loop, asyncio.ProactorEventLoop)
    proactor: asyncio.IocpProactor = loop._proactor  # type: ignore[attr-defined]
    # A transport would also read, and take the other side's closing for success.
    async with asyncio.timeout(timeout):
        with await proactor.connect_pipe(address) as pipe:
            await proactor.send(pipe, data)  # type: ignore[arg-type]
