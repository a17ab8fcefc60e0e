"""The interface that `compression` expects of a decompressor."""

from _minipy.arguments import as_bytes, index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Decompressor:
    def __init__(self, stream: Any) -> None:
        self._stream, self._pending = stream, b""
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: Any, max_length: int = -1) -> bytes:
        if self.eof:
            raise EOFError("End of stream already reached")
        output, rest, self.eof = self._stream.run(
            self._pending + as_bytes(data), 0, index(max_length)
        )
        self._pending, self.unused_data = (b"", rest) if self.eof else (rest, b"")
        self.needs_input = not (self.eof or rest or len(output) == max_length)
        return bytes(output)
