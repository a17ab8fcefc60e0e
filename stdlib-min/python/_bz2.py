"""Incremental bzip2."""

from _compressors import bunzip, bzip

from _minipy.decompressing import Decompressor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_RUN, _FINISH = 0, 4


class BZ2Compressor:
    def __init__(self, compresslevel: int = 9, /) -> None:
        self._stream = bzip(compresslevel)

    def compress(self, data: Any, /) -> bytes:
        if self._stream is None:
            raise ValueError("Compressor has been flushed")
        return bytes(self._stream.run(data, _RUN, -1)[0])

    def flush(self) -> bytes:
        if self._stream is None:
            raise ValueError("Repeated call to flush()")
        stream, self._stream = self._stream, None
        return bytes(stream.run(b"", _FINISH, -1)[0])


class BZ2Decompressor(Decompressor):
    def __init__(self) -> None:
        super().__init__(bunzip())
