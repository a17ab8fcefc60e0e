"""CPython's serialization of plain values. Code objects are in minipy's own format."""

from _struct import calcsize, pack, unpack

from _minipy.arguments import as_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

version = 5
_SINGLETONS = {b"N": None, b"F": False, b"T": True, b".": ..., b"S": StopIteration}
_COLLECTIONS: dict[bytes, Any] = {b"(": tuple, b"[": list, b"<": set, b">": frozenset}
_IS_SHARED, _DIGIT_BITS, _END_OF_DICT = 0x80, 15, object()


_Code: Any = type((lambda: None).__code__)


def _sized(tag: bytes, size: int, body: bytes = b"") -> bytes:
    return tag + pack("<i", size) + body


def _encode(value: Any, shared: dict[int, int], allow_code: bool) -> bytes:
    kind = type(value)
    if kind is _Code:
        if not allow_code:
            raise ValueError("marshalling code objects is disallowed")
        return (
            b"c"
            + _encode(value.co_filename, shared, False)
            + _encode(value._stored(), shared, False)
        )
    for tag, singleton in _SINGLETONS.items():
        if value is singleton:
            return tag
    if kind is int:
        if -(2**31) <= value < 2**31:
            return _sized(b"i", value)
        digits = [
            abs(value) >> shift & 2**_DIGIT_BITS - 1
            for shift in range(0, value.bit_length(), _DIGIT_BITS)
        ]
        return _sized(
            b"l",
            len(digits) if value > 0 else -len(digits),
            pack(f"<{len(digits)}H", *digits),
        )
    if kind in (float, complex):
        return (
            b"g" + pack("<d", value)
            if kind is float
            else b"y" + pack("<dd", value.real, value.imag)
        )
    if kind is str or isinstance(value, (bytes, bytearray, memoryview)):
        data = value.encode("utf-8", "surrogatepass") if kind is str else bytes(value)
        return _sized(b"u" if kind is str else b"s", len(data), data)
    if id(value) in shared:
        return _sized(b"r", shared[id(value)])
    shared[id(value)] = len(shared)
    if kind is dict:
        items = (item for pair in value.items() for item in pair)
        return (
            bytes([ord("{") | _IS_SHARED])
            + b"".join(_encode(item, shared, allow_code) for item in items)
            + b"0"
        )
    for tag, collection in _COLLECTIONS.items():
        if kind is collection:
            body = b"".join(_encode(item, shared, allow_code) for item in value)
            return _sized(bytes([tag[0] | _IS_SHARED]), len(value), body)
    raise ValueError("unmarshallable object")


class _Reader:
    def __init__(self, read: Any, allow_code: bool) -> None:
        self._read, self._shared, self._allows_code = read, list[object](), allow_code

    def _bytes(self, count: int) -> bytes:
        if count < 0:
            raise ValueError("bad marshal data (size out of range)")
        if len(data := as_bytes(self._read(count))) != count:
            raise EOFError("EOF read where object expected")
        return data

    def _number(self, layout: str = "<i") -> Any:
        return unpack(layout, self._bytes(calcsize(layout)))[0]

    def value(self) -> Any:
        code, place = self._number("B"), len(self._shared)
        tag = bytes([code & ~_IS_SHARED])
        # A list or a dict is shared before it is filled, since it may contain itself.
        empty: Any = [] if tag == b"[" else {} if tag == b"{" else None
        if code & _IS_SHARED:
            self._shared.append(empty)
        value = self._body(tag, empty)
        if code & _IS_SHARED:
            self._shared[place] = value
        return value

    def _body(self, tag: bytes, empty: Any) -> Any:
        if tag in _SINGLETONS or tag == b"0":
            return _SINGLETONS.get(tag, _END_OF_DICT)
        if tag in b"ig":
            return self._number("<i" if tag == b"i" else "<d")
        if tag == b"c":
            if not self._allows_code:
                raise ValueError("unmarshalling code objects is disallowed")
            return _Code._loaded(self.value(), self.value())
        if tag == b"y":
            return complex(self._number("<d"), self._number("<d"))
        if tag == b"{":
            while (key := self.value()) is not _END_OF_DICT:
                empty[key] = self.value()
            return empty
        if tag not in b"lsutaAzZ()[<>r":
            raise ValueError("bad marshal data (unknown type code)")
        size = self._number("B" if tag in b"zZ)" else "<i")
        if tag == b"l":
            magnitude = sum(
                self._number("<H") << place * _DIGIT_BITS for place in range(abs(size))
            )
            return -magnitude if size < 0 else magnitude
        if tag == b"r":
            if not 0 <= size < len(self._shared):
                raise ValueError("bad marshal data (invalid reference)")
            return self._shared[size]
        if tag in b"sutaAzZ":
            return (
                self._bytes(size)
                if tag == b"s"
                else self._bytes(size).decode("utf-8", "surrogatepass")
            )
        items = [self.value() for _ in range(size)]
        return (
            empty.__iadd__(items)
            if tag == b"["
            else _COLLECTIONS.get(tag, tuple)(items)
        )


def dumps(value: Any, version: int = version, /, *, allow_code: bool = True) -> bytes:
    try:
        return _encode(value, {}, allow_code)
    except RecursionError:
        raise ValueError("object too deeply nested to marshal") from None


def dump(
    value: Any, file: Any, version: int = version, /, *, allow_code: bool = True
) -> Any:
    return file.write(dumps(value, allow_code=allow_code))


def load(file: Any, /, *, allow_code: bool = True) -> Any:
    try:
        return _Reader(file.read, allow_code).value()
    except RecursionError:
        raise ValueError("recursion limit exceeded") from None


def loads(data: Any, /, *, allow_code: bool = True) -> Any:
    return load(__import__("_streams").BytesIO(as_bytes(data)), allow_code=allow_code)
