"""The uuencode and quoted-printable conversions of `binascii`."""

from binascii import Error

from _minipy.arguments import as_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LINE_LIMIT = 76
_HEX_DIGITS = b"0123456789ABCDEFabcdef"


def _ascii_bytes(data: Any) -> bytes:
    if not isinstance(data, str):
        return as_bytes(data)
    if not data.isascii():
        raise ValueError("string argument should contain only ASCII characters")
    return data.encode()


class Conversions:
    @staticmethod
    def a2b_uu(line: Any, /) -> bytes:
        line = _ascii_bytes(line)
        length = ((line[0] if line else 0) - 32) & 63
        count, number = -(-length * 8 // 6), 0
        for character in line[1 : 1 + count].ljust(count):
            if character not in b"\r\n" and not 32 <= character <= 96:
                raise Error("Illegal char")
            number = number << 6 | (
                0 if character in b"\r\n" else (character - 32) & 63
            )
        if line[1 + count :].strip(b" `\r\n"):
            raise Error("Trailing garbage")
        return (number >> (count * 6 - length * 8)).to_bytes(length)

    @staticmethod
    def b2a_uu(data: Any, /, *, backtick: bool = False) -> bytes:
        if len(data := as_bytes(data)) > 45:
            raise Error("At most 45 bytes at once")
        padded = data + bytes(-len(data) % 3)
        number = int.from_bytes(padded)
        digits = [
            len(data),
            *(number >> shift & 63 for shift in range(len(padded) * 8 - 6, -1, -6)),
        ]
        return (
            bytes(96 if backtick and not digit else 32 + digit for digit in digits)
            + b"\n"
        )

    @staticmethod
    def a2b_qp(data: Any, header: bool = False) -> bytes:
        data, out, position = _ascii_bytes(data), bytearray(), 0
        while position < len(data):
            byte, after = data[position], data[position + 1 : position + 3]
            position += 1
            if byte != ord("="):
                out.append(32 if header and byte == ord("_") else byte)
            elif after[:1] in (b"", b"\n", b"\r"):
                position = data.find(b"\n", position) + 1 or len(data)
            elif len(after) == 2 and not after.strip(_HEX_DIGITS):
                out.append(int(after, 16))
                position += 2
            else:
                out.append(byte)
                position += after[:1] == b"="
        return bytes(out)

    @staticmethod
    def b2a_qp(
        data: Any, quotetabs: bool = False, istext: bool = True, header: bool = False
    ) -> bytes:
        data, out, position, column = as_bytes(data), bytearray(), 0, 0
        newline = b"\r\n" if data[: data.find(b"\n") + 1].endswith(b"\r\n") else b"\n"
        while position < len(data):
            byte, following = data[position], data[position + 1 : position + 2]
            position += 1
            if istext and (byte == 10 or byte == 13 and following == b"\n"):
                if out.endswith((b" ", b"\t")):
                    out[-1:] = b"=%02X" % out[-1]
                out += newline
                position, column = position + (byte == 13), 0
                continue
            if byte in b" \t":
                is_quoted = quotetabs or not following
            elif byte in b"\r\n":
                is_quoted = not istext
            else:
                is_lone_dot = (
                    byte == ord(".") and column == 0 and following in b"\r\n\0"
                )
                is_quoted = (
                    not 32 < byte < 127
                    or byte == ord("=")
                    or header
                    and byte == ord("_")
                    or is_lone_dot
                )
            piece = (
                b"=%02X" % byte
                if is_quoted
                else b"_"
                if header and byte == 32
                else bytes([byte])
            )
            if column + len(piece) >= _LINE_LIMIT and (
                is_quoted or following not in (b"", b"\n")
            ):
                out += b"=" + newline
                column = 0
            out += piece
            column += len(piece)
        return bytes(out)
