"""The uuencode conversions of `binascii`."""

from binascii import Error

from _minipy.arguments import as_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LINE_FEED, _RETURN, _SPACE, _BACKTICK = b"\n\r `"

# A digit of uuencode is six bits, above the code of a space.
_DIGIT_BITS = 6
_DIGIT_MASK = (1 << _DIGIT_BITS) - 1
_MOST_UU_BYTES = 45


def _ascii_bytes(data: Any) -> bytes:
    if not isinstance(data, str):
        return as_bytes(data)
    if not data.isascii():
        raise ValueError("string argument should contain only ASCII characters")
    return data.encode()


def _uu_value(digit: int) -> int:
    # A line may have lost the spaces at its end.
    if digit in (_LINE_FEED, _RETURN):
        return 0
    if not _SPACE <= digit <= _BACKTICK:
        raise Error("Illegal char")
    return (digit - _SPACE) & _DIGIT_MASK


class Conversions:
    @staticmethod
    def a2b_uu(line: Any, /) -> bytes:
        line = _ascii_bytes(line)
        if not line:
            raise Error("Missing length byte")
        length = (line[0] - _SPACE) & _DIGIT_MASK
        count = (length * 8 + _DIGIT_BITS - 1) // _DIGIT_BITS

        number = 0
        for digit in line[1 : 1 + count].ljust(count):
            number = number << _DIGIT_BITS | _uu_value(digit)
        if line[1 + count :].strip(b" `\r\n"):
            raise Error("Trailing garbage")
        spare_bits: int = count * _DIGIT_BITS - length * 8
        return (number >> spare_bits).to_bytes(length)

    @staticmethod
    def b2a_uu(data: Any, /, *, backtick: bool = False) -> bytes:
        data = as_bytes(data)
        if len(data) > _MOST_UU_BYTES:
            raise Error(f"At most {_MOST_UU_BYTES} bytes at once")
        padded = data + bytes(-len(data) % 3)
        number = int.from_bytes(padded)

        shifts = reversed(range(0, len(padded) * 8, _DIGIT_BITS))
        values = [len(data), *(number >> shift & _DIGIT_MASK for shift in shifts)]
        zero = _BACKTICK if backtick else _SPACE
        return bytes(_SPACE + value if value else zero for value in values) + b"\n"
