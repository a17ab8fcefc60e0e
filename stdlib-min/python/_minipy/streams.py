"""The default behaviour of the abstract stream classes, and the pickling of streams in memory."""

from _streams import DEFAULT_BUFFER_SIZE, UnsupportedOperation

from _minipy.arguments import expect, index, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _unsupported(name: str) -> Any:
    def refuse(self: Any, *args: Any) -> Any:
        raise UnsupportedOperation(name)

    return refuse


def _checker(ability: str) -> Any:
    def check(self: Any) -> bool:
        if getattr(self, ability)() is not True:
            raise UnsupportedOperation(f"File or stream is not {ability}.")
        return True

    return check


class Base:
    seek, truncate, fileno = map(_unsupported, ("seek", "truncate", "fileno"))
    _checkReadable, _checkWritable, _checkSeekable = map(
        _checker, ("readable", "writable", "seekable")
    )

    def tell(self: Any) -> Any:
        return self.seek(0, 1)

    def _checkClosed(self: Any) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file.")

    def flush(self: Any) -> None:
        if __import__("_streams")._IOBase.closed.__get__(self):
            raise ValueError("I/O operation on closed file.")

    def isatty(self: Any) -> bool:
        Base._checkClosed(self)
        return False

    def readable(self) -> bool:
        return False

    writable = seekable = readable

    def readline(self: Any, size: Any = -1, /) -> bytes:
        limit, line = -1 if size is None else index(size), bytearray()
        peek = getattr(self, "peek", None)
        while (limit < 0 or len(line) < limit) and not line.endswith(b"\n"):
            ahead = peek(1) if peek else b""
            count = ahead.find(b"\n") + 1 or len(ahead) or 1
            part = self.read(count if limit < 0 else min(count, limit - len(line)))
            if not isinstance(part, bytes):
                raise OSError(
                    f"read() should have returned a bytes object, not '{type_name(part)}'"
                )
            if not part:
                break
            line += part
        return bytes(line)


class Raw:
    def read(self: Any, size: Any = -1, /) -> Any:
        if (size := index(size)) < 0:
            return self.readall()
        if (count := self.readinto(space := bytearray(size))) is None:
            return None
        if not 0 <= count <= size:
            raise ValueError(f"readinto returned {count} outside buffer size {size}")
        return bytes(space[:count])

    def readall(self: Any) -> Any:
        parts = []
        while part := self.read(DEFAULT_BUFFER_SIZE):
            if not isinstance(part, bytes):
                raise TypeError("read() should return bytes")
            parts.append(part)
        return b"".join(parts) if parts or part is not None else None

    def readinto(self, data: Any, /) -> Any:
        raise NotImplementedError

    write = readinto


def _fill(target: Any, read: Any) -> int:
    with memoryview(target) as view, view.cast("B") as space:
        if space.readonly:
            raise TypeError(
                f"readinto() argument must be read-write bytes-like object, not {type_name(target)}"
            )
        if not isinstance(data := read(len(space)), bytes):
            raise TypeError("read() should return bytes")
        if len(data) > len(space):
            raise ValueError(
                f"read() returned too much data: {len(space)} bytes requested, {len(data)} returned"
            )
        space[: len(data)] = data
    return len(data)


class Buffered:
    read, read1, write, detach = map(_unsupported, ("read", "read1", "write", "detach"))

    def readinto(self: Any, target: Any, /) -> int:
        return _fill(target, self.read)

    def readinto1(self: Any, target: Any, /) -> int:
        return _fill(target, self.read1)


class Text:
    read, readline, write, detach = map(
        _unsupported, ("read", "readline", "write", "detach")
    )


def _restore_attributes(stream: Any, state: Any, length: int) -> None:
    if not isinstance(state, tuple) or len(state) < length:
        raise TypeError(
            f"{type_name(stream)}.__setstate__ argument should be {length}-tuple, got {type_name(state)}"
        )
    if expect(state[length - 2], int, "the position in the state") < 0:
        raise ValueError("position value cannot be negative")
    if state[length - 1] is not None:
        vars(stream).update(
            expect(state[length - 1], dict, "the last item of the state")
        )


class BytesIO:
    def __getstate__(self: Any) -> Any:
        return self.getvalue(), self.tell(), dict(vars(self)) or None

    def __setstate__(self: Any, state: Any, /) -> None:
        _restore_attributes(self, state, 3)
        Base._checkClosed(self)
        __import__("_streams").BytesIO.__init__(self, memoryview(state[0]))
        self.seek(state[1])


class StringIO:
    def __getstate__(self: Any) -> Any:
        return self.getvalue(), self._newline, self.tell(), dict(vars(self)) or None

    def __setstate__(self: Any, state: Any, /) -> None:
        _restore_attributes(self, state, 4)
        Base._checkClosed(self)
        __import__("_streams").StringIO.__init__(self, state[0], state[1])
        self._restore(state[0] or "", state[2])
