"""Sockets. Their time-outs and addresses are here, and the system calls in `_sockets`."""

import errno
import posix
import time

import _posix
import _sockets
from _sockets import *  # noqa: F403
from _sockets import (
    AF_INET,
    AF_INET6,
    AF_UNIX,
    SO_ERROR,
    SOCK_DGRAM,
    SOCK_NONBLOCK,
    SOCK_STREAM,
    SOL_SOCKET,
    inet_ntop,
    inet_pton,
)

from _minipy.arguments import as_bytes, index, path_bytes, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

error, timeout, has_ipv6 = OSError, TimeoutError, True
_READABLE, _WRITABLE = _posix._EVENTS["POLLIN"], _posix._EVENTS["POLLOUT"]
_default_timeout: float | None = None


class herror(OSError):
    __module__ = "socket"


class gaierror(OSError):
    __module__ = "socket"


def _seconds(value: Any) -> float | None:
    if value is not None and value < 0:
        raise ValueError("Timeout value out of range")
    return None if value is None else float(value)


def getdefaulttimeout() -> float | None:
    return _default_timeout


def setdefaulttimeout(seconds: float | None, /) -> None:
    global _default_timeout
    _default_timeout = _seconds(seconds)


def gethostname() -> str:
    return str(posix.uname().nodename)


def _resolve(host: Any, family: int) -> list[tuple[int, str]]:
    addresses = _sockets._resolve(
        host if isinstance(host, str) else as_bytes(host).decode()
    )
    found = [
        (AF_INET6 if ":" in address else AF_INET, address) for address in addresses
    ]
    if not (found := [pair for pair in found if family in (0, pair[0])]):
        raise gaierror(_sockets.EAI_NONAME, "Name or service not known")
    return found


def gethostbyname(host: str, /) -> str:
    return _resolve(host, AF_INET)[0][1]


def gethostbyaddr(host: str, /) -> Any:
    raise herror(1, "minipy does not look up the names of addresses")


def getaddrinfo(
    host: Any, port: Any, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0
) -> list[Any]:
    if not isinstance(port, int) and port is not None and not port.isdigit():
        raise gaierror(-8, "Servname not supported for ai_socktype")
    local = ("0.0.0.0", "::") if flags & _sockets.AI_PASSIVE else ("127.0.0.1", "::1")
    addresses = (
        [pair for pair in zip((AF_INET, AF_INET6), local) if family in (0, pair[0])]
        if host is None
        else _resolve(host, family)
    )
    kinds = [
        pair
        for pair in (
            (SOCK_STREAM, _sockets.IPPROTO_TCP),
            (SOCK_DGRAM, _sockets.IPPROTO_UDP),
        )
        if type in (0, pair[0])
    ]
    return [
        (af, *kind, "", (text, int(port or 0), 0, 0)[: 2 if af == AF_INET else 4])
        for af, text in addresses
        for kind in kinds
    ]


def inet_aton(text: str, /) -> bytes:
    return bytes(inet_pton(AF_INET, text))


def inet_ntoa(packed: Any, /) -> str:
    return str(inet_ntop(AF_INET, packed))


def htons(number: int, /) -> int:
    return int.from_bytes(index(number).to_bytes(2), "little")


def htonl(number: int, /) -> int:
    return int.from_bytes(index(number).to_bytes(4), "little")


ntohs, ntohl = htons, htonl


def _pack(family: int, address: Any) -> bytes:
    head = family.to_bytes(2, "little")
    if family == AF_UNIX:
        return head + path_bytes(address)
    if not isinstance(address, tuple) or len(address) < 2:
        raise TypeError(
            f"address must be a tuple of host and port, not {type_name(address)}"
        )
    host, port, flow, scope = (*address, 0, 0)[:4]
    if not 0 <= index(port) < 65536:
        raise OverflowError("port must be 0-65535.")
    packed: bytes = inet_pton(
        family,
        _resolve(host, family)[0][1]
        if host
        else "0.0.0.0"
        if family == AF_INET
        else "::",
    )
    body = (
        packed + bytes(8)
        if family == AF_INET
        else index(flow).to_bytes(4) + packed + index(scope).to_bytes(4, "little")
    )
    return head + index(port).to_bytes(2) + body


def _unpack(raw: bytes) -> Any:
    family, port = int.from_bytes(raw[:2], "little"), int.from_bytes(raw[2:4])
    if family == AF_UNIX:
        return (
            raw[2:]
            if raw[2:3] == b"\0"
            else raw[2:].partition(b"\0")[0].decode("utf-8", "surrogateescape")
        )
    if family == AF_INET6:
        return (
            inet_ntop(family, raw[8:24]),
            port,
            int.from_bytes(raw[4:8]),
            int.from_bytes(raw[24:28], "little"),
        )
    return (inet_ntop(family, raw[4:8]), port) if family == AF_INET else None


class socket:
    __slots__ = ("_fd", "_kind", "_timeout")

    def __init__(
        self,
        family: int = AF_INET,
        type: int = SOCK_STREAM,
        proto: int = 0,
        fileno: int | None = None,
    ) -> None:
        self._fd = -1
        fd = _sockets._open(family, type, proto) if fileno is None else index(fileno)
        names = (_sockets.SO_DOMAIN, _sockets.SO_TYPE, _sockets.SO_PROTOCOL)
        found = [
            int.from_bytes(_sockets._get_option(fd, SOL_SOCKET, name, 4), "little")
            for name in names
        ]
        self._fd, self._kind = (
            fd,
            (found[0], found[1], found[2] if proto == -1 else proto),
        )
        self._timeout = 0.0 if type != -1 and type & SOCK_NONBLOCK else _default_timeout
        if self._timeout is not None:
            self.settimeout(self._timeout)

    family = property(lambda self: self._kind[0])
    type = property(lambda self: self._kind[1])
    proto = property(lambda self: self._kind[2])
    timeout = property(lambda self: self._timeout)

    def fileno(self) -> int:
        return self._fd

    def detach(self) -> int:
        fd, self._fd = self._fd, -1
        return fd

    def close(self) -> None:
        if self._fd != -1:
            _posix.close(socket.detach(self))

    def __del__(self) -> None:
        if hasattr(self, "_fd"):
            socket.close(self)

    def gettimeout(self) -> float | None:
        return self._timeout

    def settimeout(self, seconds: float | None, /) -> None:
        self._timeout = _seconds(seconds)
        posix.set_blocking(self._fd, seconds is None)

    def getblocking(self) -> bool:
        return self._timeout != 0

    def setblocking(self, flag: bool, /) -> None:
        self.settimeout(None if flag else 0)

    def getsockopt(self, level: int, name: int, size: int = 0, /) -> Any:
        value = _sockets._get_option(self._fd, level, name, size or 4)
        return value if size else int.from_bytes(value, "little", signed=True)

    def setsockopt(self, level: int, name: int, value: Any, /) -> None:
        _sockets._set_option(
            self._fd,
            level,
            name,
            value.to_bytes(4, "little", signed=True)
            if isinstance(value, int)
            else value,
        )

    def getsockname(self) -> Any:
        return _unpack(_sockets._address(self._fd, False))

    def getpeername(self) -> Any:
        return _unpack(_sockets._address(self._fd, True))

    def bind(self, address: Any, /) -> None:
        _sockets._attach(self._fd, _pack(self._kind[0], address), False)

    def listen(self, backlog: int = 128, /) -> None:
        _sockets._listen(self._fd, max(backlog, 0))

    def shutdown(self, how: int, /) -> None:
        _sockets._shutdown(self._fd, how)

    def _wait(self, event: int, deadline: float) -> None:
        if not _posix._poll(
            {self._fd: event}, max(0, int((deadline - time.monotonic()) * 1000) + 1)
        ):
            raise TimeoutError("timed out")

    def _when_ready(self, event: int, operation: Any, *args: Any) -> Any:
        deadline = self._timeout and time.monotonic() + self._timeout
        while True:
            try:
                return operation(self._fd, *args)
            except BlockingIOError:
                if not deadline:
                    raise
            self._wait(event, deadline)

    def connect(self, address: Any, /) -> None:
        try:
            _sockets._attach(self._fd, _pack(self._kind[0], address), True)
            return
        except BlockingIOError:
            if not self._timeout:
                raise
        self._wait(_WRITABLE, time.monotonic() + self._timeout)
        if code := self.getsockopt(SOL_SOCKET, SO_ERROR):
            raise OSError(code, _posix.strerror(code))

    def connect_ex(self, address: Any, /) -> int:
        try:
            socket.connect(self, address)
        except gaierror:
            raise
        except OSError as failure:
            return failure.errno or errno.EAGAIN
        return 0

    def _accept(self) -> Any:
        fd, address = self._when_ready(_READABLE, _sockets._accept)
        return fd, _unpack(address)

    def send(self, data: Any, flags: int = 0, /) -> int:
        return int(self._when_ready(_WRITABLE, _sockets._send, data, flags, b""))

    def sendall(self, data: Any, flags: int = 0, /) -> None:
        rest = memoryview(data).cast("B")
        while rest := rest[socket.send(self, rest, flags) :]:
            pass

    def sendto(self, data: Any, /, *flags_and_address: Any) -> int:
        flags, address = (0, *flags_and_address)[-2:]
        return int(
            self._when_ready(
                _WRITABLE, _sockets._send, data, flags, _pack(self._kind[0], address)
            )
        )

    def recvfrom(self, size: int, flags: int = 0, /) -> Any:
        if size < 0:
            raise ValueError("negative buffersize in recv")
        data, address = self._when_ready(_READABLE, _sockets._receive, size, flags)
        return data, _unpack(address)

    def recv(self, size: int, flags: int = 0, /) -> Any:
        return socket.recvfrom(self, size, flags)[0]

    def recvfrom_into(self, buffer: Any, nbytes: int = 0, flags: int = 0) -> Any:
        with memoryview(buffer) as view, view.cast("B") as space:
            data, address = socket.recvfrom(self, nbytes or len(space), flags)
            space[: len(data)] = data
        return len(data), address

    def recv_into(self, buffer: Any, nbytes: int = 0, flags: int = 0) -> Any:
        return socket.recvfrom_into(self, buffer, nbytes, flags)[0]


SocketType, dup, close = socket, posix.dup, _posix.close


def socketpair(
    family: int = AF_UNIX, type: int = SOCK_STREAM, proto: int = 0, /
) -> tuple[socket, ...]:
    return tuple(
        socket(family, type, proto, fd) for fd in _sockets._pair(family, type, proto)
    )


__all__ = [
    name
    for name in globals()
    if name[0] != "_"
    and name
    not in "errno posix time as_bytes index path_bytes type_name TYPE_CHECKING".split()
]
