"""How each of C's scalar types is read from memory and written to it, by its `_type_` letter.

Writing returns whatever must live for as long as the memory holds the value, or None.
"""

import _ffi
from _ffi import Block, Scalar

from _minipy.arguments import index, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ADDRESS = Scalar("Q")
WCHAR_SIZE = 4
_WIDE_CODEC = ("utf-32-le", "surrogatepass")


def wide_bytes(text: str) -> bytes:
    return text.encode(*_WIDE_CODEC)


def wide_text(data: bytes) -> str:
    return data.decode(*_WIDE_CODEC)


class Kind:
    """A number, which `Scalar` converts by itself."""

    def __init__(self, code: str, carrier: str = "", is_swapped: bool = False) -> None:
        self.code = code
        # The letter of the number that has the same place in memory and in a call.
        self.carrier = carrier or code
        self.scalar = Scalar(self.carrier, is_swapped)
        self.size: int = self.scalar.size
        self.alignment: int = self.scalar.alignment
        letter = {"l": "q", "L": "Q"}.get(code, code)
        self.format = (">" if is_swapped else "<") + letter

    def get(self, address: int) -> Any:
        return self.scalar.get(address)

    def set(self, address: int, value: Any) -> Any:
        return self.scalar.set(address, value)


class _Truth(Kind):
    def get(self, address: int) -> Any:
        return bool(self.scalar.get(address))

    def set(self, address: int, value: Any) -> Any:
        # Windows' `VARIANT_BOOL` has all of its bits set.
        true = -1 if self.code == "v" else 1
        self.scalar.set(address, true if value else 0)


class _Character(Kind):
    def get(self, address: int) -> Any:
        return _ffi.read(address, 1)

    def set(self, address: int, value: Any) -> Any:
        wanted = "one character bytes, bytearray, or an integer in range(256) expected"
        if isinstance(value, (bytes, bytearray)):
            if len(value) != 1:
                kind = "bytes" if isinstance(value, bytes) else "bytearray"
                raise TypeError(f"{wanted}, not {kind} of length {len(value)}")
            value = value[0]
        elif not isinstance(value, int):
            raise TypeError(f"{wanted}, not {type_name(value)}")
        elif not 0 <= value < 256:
            raise TypeError("integer not in range(256)")
        self.scalar.set(address, value)


class _WideCharacter(Kind):
    def get(self, address: int) -> Any:
        return chr(self.scalar.get(address))

    def set(self, address: int, value: Any) -> Any:
        wanted = "a unicode character expected"
        if not isinstance(value, str):
            raise TypeError(f"{wanted}, not instance of {type_name(value)}")
        if len(value) != 1:
            raise TypeError(f"{wanted}, not a string of length {len(value)}")
        self.scalar.set(address, ord(value))


class _Address(Kind):
    def get(self, address: int) -> Any:
        return ADDRESS.get(address) or None

    def set(self, address: int, value: Any) -> Any:
        if value is not None and not isinstance(value, int):
            raise TypeError("cannot be converted to pointer")
        ADDRESS.set(address, value or 0)


class _TerminatedCopies:
    """C wants a zero after a string, which `bytes` lacks. So it is given a copy.

    C may keep the address for as long as the original lives, so the copy lives that long too.
    """

    # What each entry costs beyond its bytes, and how much may gather before the first sweep.
    _OVERHEAD = 128
    _LEAST_ALLOWANCE = 1 << 16

    def __init__(self) -> None:
        self._copies: dict[int, Any] = {}
        self._allowance = self._LEAST_ALLOWANCE

    def address_of(self, data: bytes) -> int:
        address: int
        if b"\0" in data:
            address = _ffi.address_of(data)
            return address
        if (copy := self._copies.get(id(data))) is None:
            self._allowance -= len(data) + self._OVERHEAD
            if self._allowance < 0:
                self._sweep()
            copy = self._copies.setdefault(id(data), _ffi.TerminatedCopy(data))
        address = copy.address
        return address

    def _sweep(self) -> None:
        self._allowance = self._LEAST_ALLOWANCE
        for key, copy in list(self._copies.items()):
            if copy.is_abandoned():
                self._copies.pop(key, None)
            else:
                self._allowance += copy.size + self._OVERHEAD


_copies = _TerminatedCopies()


class _String(Kind):
    def get(self, address: int) -> Any:
        start = ADDRESS.get(address)
        return _ffi.read_terminated(start, 1) if start else None

    def set(self, address: int, value: Any) -> Any:
        if isinstance(value, bytes):
            ADDRESS.set(address, _copies.address_of(value))
            return value
        if value is not None and not isinstance(value, int):
            found = type_name(value)
            raise TypeError(
                f"bytes or integer address expected instead of {found} instance"
            )
        return ADDRESS.set(address, value or 0)


class _WideString(Kind):
    def get(self, address: int) -> Any:
        start = ADDRESS.get(address)
        return wide_text(_ffi.read_terminated(start, WCHAR_SIZE)) if start else None

    def set(self, address: int, value: Any) -> Any:
        if isinstance(value, str):
            data = wide_bytes(value)
            block = Block(len(data) + WCHAR_SIZE)
            _ffi.write(block.address, data)
            ADDRESS.set(address, block.address)
            return block
        if value is not None and not isinstance(value, int):
            wanted = "unicode string or integer address expected"
            raise TypeError(f"{wanted} instead of {type_name(value)} instance")
        return ADDRESS.set(address, value or 0)


class _Object(Kind):
    def get(self, address: int) -> Any:
        if not (word := ADDRESS.get(address)):
            raise ValueError("PyObject is NULL")
        return _ffi.object_of(word)

    def set(self, address: int, value: Any) -> Any:
        ADDRESS.set(address, id(value))
        return value


KINDS = {code: Kind(code) for code in "bBhHiIlLqQfdgFDG"} | {
    "?": _Truth("?", "B"),
    "v": _Truth("v", "h"),
    "c": _Character("c", "b"),
    "u": _WideCharacter("u", "i"),
    "P": _Address("P", "Q"),
    "z": _String("z", "Q"),
    "Z": _WideString("Z", "Q"),
    "O": _Object("O", "Q"),
}
SWAPPED_KINDS = {code: Kind(code, is_swapped=True) for code in "bBhHiIlLqQfdFD"}


class Characters:
    """An array of `char` that holds a string, which ends at a zero if there is room for one."""

    def __init__(self, length: int) -> None:
        self.length = length

    def get(self, address: int) -> bytes:
        data: bytes = _ffi.read_terminated(address, 1, self.length)
        return data

    def set(self, address: int, value: Any) -> None:
        if not isinstance(value, bytes):
            raise TypeError(f"expected bytes, {type_name(value)} found")
        value = value.partition(b"\0")[0]
        if len(value) > self.length:
            raise ValueError(
                f"bytes too long ({len(value)}, maximum length {self.length})"
            )
        _ffi.write(address, (value + b"\0")[: self.length])


class WideCharacters:
    """An array of `wchar_t` that holds a string, which ends at a zero if there is room for one."""

    def __init__(self, length: int) -> None:
        self.length = length

    def get(self, address: int) -> str:
        return wide_text(_ffi.read_terminated(address, WCHAR_SIZE, self.length))

    def set(self, address: int, value: Any) -> None:
        if not isinstance(value, str):
            raise TypeError(
                f"unicode string expected instead of {type_name(value)} instance"
            )
        if len(value) > self.length:
            raise ValueError(
                f"string too long ({len(value)}, maximum length {self.length})"
            )
        _ffi.write(address, wide_bytes((value + "\0")[: self.length]))


class Bits:
    """Some of the bits of an integer."""

    def __init__(self, whole: Kind, offset: int, count: int) -> None:
        self._whole = whole
        self._offset = offset
        self._mask = (1 << count) - 1
        self._sign = 1 << (count - 1) if whole.carrier.islower() else 0

    def get(self, address: int) -> int:
        bits: int = self._whole.scalar.get(address) >> self._offset & self._mask
        return (
            bool(bits) if self._whole.code == "?" else (bits ^ self._sign) - self._sign
        )

    def set(self, address: int, value: Any) -> None:
        bits = bool(value) if self._whole.code == "?" else index(value) & self._mask
        others = self._whole.scalar.get(address) & ~(self._mask << self._offset)
        self._whole.scalar.set(address, others | bits << self._offset)
