"""The stream classes, and the helpers of `io` around them."""

import _streams
from _streams import *  # noqa: F403

from _minipy.arguments import expect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BlockingIOError = BlockingIOError
open = getattr(__import__("sys"), "_open")
_IOBase, _RawIOBase, _TextIOBase = (
    _streams._IOBase,
    _streams._RawIOBase,
    _streams._TextIOBase,
)
_BufferedIOBase: Any = _streams._BufferedIOBase


def open_code(path: str) -> Any:
    return open(expect(path, str, "open_code() argument 'path'"), "rb")


def text_encoding(encoding: str | None, stacklevel: int = 2, /) -> str:
    return "utf-8" if encoding is None else encoding


class IncrementalNewlineDecoder:
    """Wraps a decoder so that \\r\\n is never split, and notes or translates the newlines it sees."""

    def __init__(self, decoder: Any, translate: bool, errors: str = "strict") -> None:
        self._decoder, self._translate, self._holds_return = decoder, translate, False
        self._seen: set[str] = set()

    def decode(self, input: Any, final: bool = False) -> str:
        text: str = (
            input if self._decoder is None else self._decoder.decode(input, final)
        )
        if not isinstance(text, str):
            raise TypeError(
                f"decoder should return a string result, not '{type(text).__name__}'"
            )
        if self._holds_return and (text or final):
            text, self._holds_return = "\r" + text, False
        if text.endswith("\r") and not final:
            text, self._holds_return = text[:-1], True
        pairs = text.count("\r\n")
        self._seen.update(
            ending for ending in ("\r", "\n") if text.count(ending) > pairs
        )
        self._seen.update(["\r\n"] if pairs else [])
        return (
            text.replace("\r\n", "\n").replace("\r", "\n") if self._translate else text
        )

    def getstate(self) -> tuple[bytes, int]:
        pending, flags = (b"", 0) if self._decoder is None else self._decoder.getstate()
        return pending, flags << 1 | self._holds_return

    def setstate(self, state: tuple[bytes, int], /) -> None:
        pending, flags = expect(state, tuple, "state argument", "a tuple")
        self._holds_return = bool(flags & 1)
        if self._decoder is not None:
            self._decoder.setstate((pending, flags >> 1))

    def reset(self) -> None:
        self._seen, self._holds_return = set(), False
        if self._decoder is not None:
            self._decoder.reset()

    @property
    def newlines(self) -> Any:
        seen = tuple(ending for ending in ("\r", "\n", "\r\n") if ending in self._seen)
        return seen[0] if len(seen) == 1 else seen or None


class BufferedRWPair(_BufferedIOBase):
    """A buffered reader and a buffered writer as one stream."""

    def __init__(
        self,
        reader: Any,
        writer: Any,
        buffer_size: int = _streams.DEFAULT_BUFFER_SIZE,
        /,
    ) -> None:
        self._reader, self._writer = (
            _streams.BufferedReader(reader, buffer_size),
            _streams.BufferedWriter(writer, buffer_size),
        )

    def close(self) -> None:
        try:
            self._writer.close()
        finally:
            self._reader.close()

    def isatty(self) -> bool:
        return bool(self._writer.isatty() or self._reader.isatty())

    @property
    def closed(self) -> bool:
        return not hasattr(self, "_writer") or bool(self._writer.closed)


def _forward(side: str, name: str) -> Any:
    return lambda self, *args: getattr(getattr(self, side), name)(*args)


for _side, _names in (
    ("_reader", "read read1 readinto readinto1 peek readable"),
    ("_writer", "write flush writable"),
):
    for _name in _names.split():
        setattr(BufferedRWPair, _name, _forward(_side, _name))
