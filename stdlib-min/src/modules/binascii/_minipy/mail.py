"""The uuencode and quoted-printable conversions of `binascii`."""

from binascii import Error

from _minipy.arguments import as_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TAB, _LINE_FEED, _RETURN, _SPACE, _DOT, _EQUALS, _UNDERSCORE, _BACKTICK, _TILDE = (
    b"\t\n\r .=_`~"
)
_HEX_DIGITS = b"0123456789ABCDEFabcdef"
_LINE_LIMIT = 76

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


def _quoted(byte: int) -> bytes:
    return b"=%02X" % byte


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

    @staticmethod
    def a2b_qp(data: Any, header: bool = False) -> bytes:
        data = _ascii_bytes(data)
        output = bytearray()
        position = 0
        while position < len(data):
            byte = data[position]
            position += 1
            if byte != _EQUALS:
                output.append(_SPACE if header and byte == _UNDERSCORE else byte)
                continue

            after = data[position : position + 2]
            if after[:1] in (b"", b"\n", b"\r"):
                # The line goes on in the next.
                position = data.find(b"\n", position) + 1 or len(data)
            elif len(after) == 2 and not after.strip(_HEX_DIGITS):
                output.append(int(after, 16))
                position += 2
            else:
                output.append(_EQUALS)
                if after.startswith(b"="):
                    position += 1
        return bytes(output)

    @staticmethod
    def b2a_qp(
        data: Any, quotetabs: bool = False, istext: bool = True, header: bool = False
    ) -> bytes:
        def needs_quoting(byte: int, following: bytes, column: int) -> bool:
            if byte in (_SPACE, _TAB):
                return quotetabs or not following
            if byte in (_LINE_FEED, _RETURN):
                return not istext
            if byte == _DOT:
                # Alone on its line, it would end a message in SMTP.
                return column == 0 and following in (b"", b"\r", b"\n", b"\0")
            if byte == _UNDERSCORE:
                return header
            return byte == _EQUALS or not _SPACE < byte <= _TILDE

        data = as_bytes(data)
        first_line = data[: data.find(b"\n") + 1]
        newline = b"\r\n" if first_line.endswith(b"\r\n") else b"\n"

        output = bytearray()
        position = 0
        column = 0
        while position < len(data):
            byte = data[position]
            position += 1
            following = data[position : position + 1]

            if istext and (
                byte == _LINE_FEED or (byte == _RETURN and following == b"\n")
            ):
                if output.endswith((b" ", b"\t")):
                    output[-1:] = _quoted(output[-1])
                output += newline
                column = 0
                if byte == _RETURN:
                    position += 1
                continue

            is_quoted = needs_quoting(byte, following, column)
            if is_quoted:
                piece = _quoted(byte)
            else:
                piece = bytes([_UNDERSCORE if header and byte == _SPACE else byte])
            ends_line = not is_quoted and following in (b"", b"\n")
            if column + len(piece) >= _LINE_LIMIT and not ends_line:
                output += b"=" + newline
                column = 0
            output += piece
            column += len(piece)
        return bytes(output)
