"""Deflate, with the zlib and gzip wrappers."""

from _compressors import adler32, deflate, error, inflate, zlib_version  # noqa: F401
from binascii import crc32  # noqa: F401

from _minipy.arguments import as_bytes, index
from _minipy.decompressing import Decompressor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_WBITS, DEFLATED, DEF_MEM_LEVEL, DEF_BUF_SIZE = 15, 8, 8, 16384
(
    Z_NO_COMPRESSION,
    Z_BEST_SPEED,
    Z_BEST_COMPRESSION,
    Z_DEFAULT_COMPRESSION,
    Z_DEFAULT_STRATEGY,
) = 0, 1, 9, -1, 0
Z_NO_FLUSH, Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_FINISH = range(5)
ZLIB_VERSION = ZLIB_RUNTIME_VERSION = zlib_version()


class _Compress:
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def compress(self, data: Any, /) -> bytes:
        return bytes(self._stream.run(data, Z_NO_FLUSH, -1)[0])

    def flush(self, mode: int = Z_FINISH, /) -> bytes:
        return b"" if mode == Z_NO_FLUSH else bytes(self._stream.run(b"", mode, -1)[0])


class _Decompress:
    def __init__(self, stream: Any) -> None:
        self._stream, self.eof, self.unused_data, self.unconsumed_tail = (
            stream,
            False,
            b"",
            b"",
        )

    def decompress(self, data: Any, /, max_length: int = 0) -> bytes:
        if index(max_length) < 0:
            raise ValueError("max_length must be non-negative")
        output, rest, self.eof = (
            (b"", as_bytes(data), True)
            if self.eof
            else self._stream.run(data, Z_NO_FLUSH, index(max_length) or -1)
        )
        self.unconsumed_tail = b"" if self.eof else rest
        self.unused_data += rest if self.eof else b""
        return bytes(output)

    def flush(self, length: int = DEF_BUF_SIZE, /) -> bytes:
        if index(length) <= 0:
            raise ValueError("length must be greater than zero")
        return self.decompress(self.unconsumed_tail)


class _ZlibDecompressor(Decompressor):
    def __init__(self, wbits: int = MAX_WBITS, zdict: Any = b"") -> None:
        super().__init__(inflate(wbits, zdict))


def compressobj(
    level: int = -1,
    method: int = DEFLATED,
    wbits: int = MAX_WBITS,
    memLevel: int = 8,
    strategy: int = 0,
    zdict: Any = b"",
) -> Any:
    if strategy != Z_DEFAULT_STRATEGY:
        raise NotImplementedError("minipy's zlib has only the default strategy")
    if method != DEFLATED or not 1 <= memLevel <= 9:
        raise ValueError("Invalid initialization option")
    return _Compress(deflate(level, wbits, zdict))


def decompressobj(wbits: int = MAX_WBITS, zdict: Any = b"") -> Any:
    return _Decompress(inflate(wbits, zdict))


def compress(data: Any, /, level: int = -1, wbits: int = MAX_WBITS) -> bytes:
    if not -1 <= index(level) <= 9:
        raise error("Bad compression level")
    return bytes(deflate(level, wbits, b"").run(data, Z_FINISH, -1)[0])


def decompress(
    data: Any, /, wbits: int = MAX_WBITS, bufsize: int = DEF_BUF_SIZE
) -> bytes:
    if index(bufsize) < 0:
        raise ValueError("bufsize must be non-negative")
    output, _, has_ended = inflate(wbits, b"").run(data, Z_NO_FLUSH, -1)
    if not has_ended:
        raise error("Error -5 while decompressing data: incomplete or truncated stream")
    return bytes(output)
