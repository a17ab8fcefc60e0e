"""`Blob`: one value in a table, as a file and as a sequence of fixed length."""

from _minipy.arguments import as_bytes, index, type_name
from _minipy.sql_types import refuse_pickling

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

_LARGEST_INT = 2**31 - 1


def _as_int(value: Any) -> int:
    number: int = index(value)
    if not -_LARGEST_INT - 1 <= number <= _LARGEST_INT:
        raise OverflowError("Python int too large to convert to C int")
    return number


def _contiguous(data: Any) -> bytes:
    if isinstance(data, memoryview) and not data.c_contiguous:
        raise BufferError("memoryview: underlying buffer is not C-contiguous")
    return as_bytes(data)


class Blob:
    """One value in a table, which can be read and changed in parts."""

    __module__ = "sqlite3"
    __slots__ = ("_connection", "_blob", "_position", "__weakref__")
    _connection: Any
    _blob: Any
    _position: int

    def __new__(cls, /, *args: Any, **keywords: Any) -> Self:
        raise TypeError("cannot create 'sqlite3.Blob' instances")

    def __del__(self) -> None:
        if self._connection._database is not None:
            self._blob.close()

    def __len__(self) -> int:
        self._connection._check()
        size: int = self._blob.size()
        return size

    def close(self) -> None:
        """Close it."""
        self._connection._check()
        self._blob.close()

    def __enter__(self) -> Self:
        len(self)
        return self

    def __exit__(self, type: Any, value: Any, traceback: Any, /) -> Any:
        len(self)
        self._blob.close()
        return False

    def read(self, length: int = -1, /) -> bytes:
        """Return at most `length` bytes from the position, or all that are left."""
        length = _as_int(length)
        left = len(self) - self._position
        count = length if 0 <= length < left else left
        data: bytes = self._blob.read(self._position, count) if count else b""
        self._position += count
        return data

    def write(self, data: Any, /) -> None:
        """Overwrite the bytes at the position."""
        data = _contiguous(data)
        if len(data) > len(self) - self._position:
            raise ValueError("data longer than blob length")
        self._blob.write(self._position, data)
        self._position += len(data)

    def seek(self, offset: int, origin: int = 0, /) -> None:
        """Set the position, counting from the start, the position or the end."""
        offset = _as_int(offset)
        size = len(self)
        if (start := {0: 0, 1: self._position, 2: size}.get(_as_int(origin))) is None:
            raise ValueError(
                "'origin' should be os.SEEK_SET, os.SEEK_CUR, or os.SEEK_END"
            )
        if start + offset > _LARGEST_INT:
            raise OverflowError("seek offset results in overflow")
        if not 0 <= start + offset <= size:
            raise ValueError("offset out of blob range")
        self._position = start + offset

    def tell(self) -> int:
        """Return the position."""
        len(self)
        return self._position

    def _offset(self, key: Any) -> int:
        size = len(self)
        if not hasattr(key, "__index__"):
            raise TypeError("Blob indices must be integers")
        offset: int = index(key)
        if not -(2**63) <= offset < 2**63:
            raise IndexError(
                f"cannot fit '{type_name(key)}' into an index-sized integer"
            )
        if not -size <= offset < size:
            raise IndexError("Blob index out of range")
        return offset % size

    def _span(self, offsets: range) -> tuple[int, bytes]:
        """The first offset and the bytes of the shortest run that covers these."""
        start, end = sorted([offsets[0], offsets[-1]])
        return start, self._blob.read(start, end + 1 - start)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, slice):
            return self._blob.read(self._offset(key), 1)[0]
        offsets = range(len(self))[key]
        return self._span(offsets)[1][:: offsets.step] if offsets else b""

    def __setitem__(self, key: Any, value: Any) -> None:
        if not isinstance(key, slice):
            offset = self._offset(key)
            if not isinstance(value, int):
                raise TypeError(
                    f"'{type_name(value)}' object cannot be interpreted as an integer"
                )
            if not 0 <= value < 256:
                raise ValueError("byte must be in range(0, 256)")
            self._blob.write(offset, bytes([value]))
            return

        offsets = range(len(self))[key]
        data = _contiguous(value)
        if len(data) != len(offsets):
            raise IndexError("Blob slice assignment is wrong size")
        if offsets.step == 1 and offsets:
            self._blob.write(offsets.start, data)
        elif offsets:
            start, old = self._span(offsets)
            changed = bytearray(old)
            changed[:: offsets.step] = data
            self._blob.write(start, changed)

    def __delitem__(self, key: Any) -> None:
        len(self)
        if not isinstance(key, slice) and not hasattr(key, "__index__"):
            raise TypeError("Blob indices must be integers")
        what = "slice" if isinstance(key, slice) else "item"
        raise TypeError(f"Blob doesn't support {what} deletion")

    __iter__ = None
    __reduce__ = refuse_pickling


def wrap_blob(connection: Any, raw: Any) -> Blob:
    blob = object.__new__(Blob)
    blob._connection = connection
    blob._blob = raw
    blob._position = 0
    return blob
