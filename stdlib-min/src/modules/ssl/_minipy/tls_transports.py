"""What carries a connection's records: a socket, or a pair of `MemoryBIO`s."""

import os
import select
from _weakref import ref
from time import monotonic

from _minipy.arguments import index, type_name
from _minipy.tls_errors import SSLError, plain, want_read, want_write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def contiguous_bytes(data: Any) -> memoryview:
    try:
        view = memoryview(data)
    except TypeError:
        raise TypeError(
            f"a bytes-like object is required, not '{type_name(data)}'"
        ) from None
    if not view.c_contiguous:
        raise BufferError("memoryview: underlying buffer is not C-contiguous")
    return view.cast("B") if view.nbytes else memoryview(b"")


class MemoryBIO:
    """A queue of bytes, between a connection and whatever moves them."""

    __module__ = "_ssl"
    __slots__ = ("_bytes", "_start", "_has_ended")

    def __init__(self) -> None:
        self._bytes = bytearray()
        # The bytes before this have been read.
        self._start = 0
        self._has_ended = False

    @property
    def pending(self) -> int:
        """How many bytes it holds."""
        return len(self._bytes) - self._start

    @property
    def eof(self) -> bool:
        """Whether it is empty, and will stay so."""
        return self._has_ended and not self.pending

    def read(self, size: int = -1, /) -> bytes:
        """Take at most `size` bytes, or all of them if that is negative."""
        size = index(size)
        end = len(self._bytes) if size < 0 else self._start + size
        taken = bytes(self._bytes[self._start : end])
        self._start += len(taken)
        if self._start > self.pending:
            del self._bytes[: self._start]
            self._start = 0
        return taken

    def write(self, b: Any, /) -> int:
        """Add bytes, and return how many."""
        view = contiguous_bytes(b)
        if self._has_ended:
            raise SSLError("cannot write() after write_eof()")
        self._bytes += view
        return len(view)

    def write_eof(self) -> None:
        """Say that no more will be written."""
        self._has_ended = True


class MemoryTransport:
    """It never waits, and always has room."""

    def __init__(self, incoming: MemoryBIO, outgoing: MemoryBIO) -> None:
        self._incoming = incoming
        self._outgoing = outgoing

    def socket(self) -> Any:
        return None

    def wait_for(self, operation: str) -> Any:
        return None

    def receive(self, most: int, wait: Any) -> bytes:
        received = self._incoming.read(most)
        if not received and not self._incoming.eof:
            raise want_read()
        return received

    def send(self, data: memoryview, wait: Any) -> int:
        return self._outgoing.write(data)


class Wait:
    """How long one operation on a socket may still take."""

    __slots__ = ("descriptor", "timeout", "_deadline", "_operation")

    def __init__(self, socket: Any, operation: str) -> None:
        self.descriptor: int = socket.fileno()
        self.timeout: float | None = socket.gettimeout()
        self._deadline = monotonic() + self.timeout if self.timeout else None
        self._operation = operation

    def until_ready(self, event: int) -> None:
        if self.timeout == 0:
            raise want_read() if event == select.POLLIN else want_write()
        poller = select.poll()
        poller.register(self.descriptor, event)
        if self._deadline is None:
            poller.poll()
        elif not poller.poll(1000 * max(0, self._deadline - monotonic())):
            raise TimeoutError(f"The {self._operation} operation timed out")


class SocketTransport:
    """It holds the socket weakly, because the socket holds the connection."""

    def __init__(self, socket: Any) -> None:
        self._socket = ref(socket)

    def socket(self) -> Any:
        socket = self._socket()
        if socket is None:
            raise plain("Underlying socket connection gone")
        return socket

    def wait_for(self, operation: str) -> Wait:
        return Wait(self.socket(), operation)

    def receive(self, most: int, wait: Wait) -> bytes:
        while True:
            try:
                return os.read(wait.descriptor, most)
            except BlockingIOError:
                pass
            wait.until_ready(select.POLLIN)

    def send(self, data: memoryview, wait: Wait) -> int:
        while True:
            try:
                return os.write(wait.descriptor, data)
            except BlockingIOError:
                pass
            wait.until_ready(select.POLLOUT)
