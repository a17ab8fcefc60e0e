"""The encodings of seven bits, in which escapes say what the bytes after them mean."""

from _minipy.cjk_schemes import INCOMPLETE, STATE_SIZE, Scheme, code_of, table, text_of

_TOP_BIT_FLIPPED = bytes(byte ^ 0x80 for byte in range(256))

_ESCAPE, _SHIFT_OUT, _SHIFT_IN, _LINE_FEED = b"\x1b\x0e\x0f\n"
_LONGEST_ESCAPE = 16
# The state has the mark of the set that is in each of G0, G1 and G2, and then these flags.
_FLAGS = 4
_IS_SHIFTED = 1
_IS_IN_FOREIGN_ESCAPE = 2
# A mark is the last byte of a set's escape, with this bit if its characters have two bytes.
_WIDE = 0x80
_ASCII = ord("B")


class _Set:
    """A character set whose codes are in an EUC table, after a prefix and with their top bits."""

    def __init__(
        self, letter: str, table: str, prefix: bytes = b"", width: int = 2
    ) -> None:
        self.mark = ord(letter) | _WIDE * (width == 2)
        self.width = width
        self.table = table
        self._prefix = prefix

    def read(self, code: bytes) -> str:
        if min(code) <= ord(" ") or max(code) >= 0x80:
            return ""
        return text_of(self.table, self._prefix + code.translate(_TOP_BIT_FLIPPED))

    def write(self, text: str) -> bytes:
        code = code_of(self.table, text)
        if len(code) != len(self._prefix) + self.width or not code.startswith(
            self._prefix
        ):
            return b""
        code = code.removeprefix(self._prefix)
        return code.translate(_TOP_BIT_FLIPPED) if min(code) > 0xA0 else b""


class _FirstPlane(_Set):
    """That of JIS X 0213. EUC has a wide tilde where it has ASCII's."""

    _TILDE = bytes.fromhex("2232")

    def read(self, code: bytes) -> str:
        return "~" if code == self._TILDE else super().read(code)

    def write(self, text: str) -> bytes:
        code = super().write(text)
        return b"" if code == self._TILDE else code


class _SecondPlane(_Set):
    """That of JIS X 0213. EUC has JIS X 0212 in the rows that it leaves empty."""

    _ROWS = frozenset(
        0x20 + row for row in (1, 3, 4, 5, 8, *range(12, 16), *range(78, 95))
    )

    def read(self, code: bytes) -> str:
        # CPython reads it as the edition of 2004, whichever it writes.
        euc = b"\x8f" + code.translate(_TOP_BIT_FLIPPED)
        is_legal = code[0] in self._ROWS and code.isascii()
        return text_of("euc_jis_2004", euc) if is_legal else ""

    def write(self, text: str) -> bytes:
        code = super().write(text)
        return code if code and code[0] in self._ROWS else b""


class _Roman(_Set):
    """ASCII, but for two characters."""

    _CHANGED = {b"\\": "\xa5", b"~": "\u203e"}

    def read(self, code: bytes) -> str:
        return self._CHANGED.get(code) or code.decode()

    def write(self, text: str) -> bytes:
        return next(
            (code for code, meant in self._CHANGED.items() if meant == text), b""
        )


class _UpperHalf(_Set):
    """Half of a part of ISO 8859, which is only ever read, and only from G2."""

    def read(self, code: bytes) -> str:
        return ""

    def write(self, text: str) -> bytes:
        return b""


_JIS_0208 = _Set("B", "euc_jp")
_OLD_JIS_0208 = _Set("@", "euc_jp")
_JIS_0212 = _Set("D", "euc_jp", b"\x8f")
_KATAKANA = _Set("I", "euc_jp", b"\x8e", 1)
_ROMAN = _Roman("J", "", width=1)
_KS_1001 = _Set("C", "cp949")
_GB_2312 = _Set("A", "gb2312")
_UPPER_HALVES = [
    _UpperHalf("A", "latin-1", width=1),
    _UpperHalf("F", "iso8859-7", width=1),
]

# In the order that they are tried.
_SETS = {
    "iso2022_kr": [_KS_1001],
    "iso2022_jp": [_JIS_0208, _ROMAN, _OLD_JIS_0208],
    "iso2022_jp_1": [_JIS_0208, _JIS_0212, _ROMAN, _OLD_JIS_0208],
    "iso2022_jp_2": [
        _JIS_0208,
        _JIS_0212,
        _KS_1001,
        _GB_2312,
        _ROMAN,
        _OLD_JIS_0208,
        *_UPPER_HALVES,
    ],
    "iso2022_jp_ext": [_JIS_0208, _JIS_0212, _ROMAN, _KATAKANA, _OLD_JIS_0208],
    "iso2022_jp_3": [
        _JIS_0208,
        _FirstPlane("O", "euc_jisx0213"),
        _SecondPlane("P", "euc_jisx0213", b"\x8f"),
    ],
    "iso2022_jp_2004": [
        _JIS_0208,
        _FirstPlane("Q", "euc_jis_2004"),
        _SecondPlane("P", "euc_jis_2004", b"\x8f"),
    ],
}


def _ends_escape(byte: int) -> bool:
    return ord("@") <= byte <= ord("Z")


class Iso2022(Scheme):
    encoder_start = bytes([_ASCII] * 2).ljust(STATE_SIZE, b"\0")
    decoder_start = bytes([_ASCII] * 3).ljust(STATE_SIZE, b"\0")

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._sets = {it.mark: it for it in _SETS[name]}
        self._shifts = name == "iso2022_kr"
        self._has_g2 = name == "iso2022_jp_2"
        # The set that has codes for a letter together with a combining mark.
        self._paired = (
            _SETS[name][1] if name in ("iso2022_jp_3", "iso2022_jp_2004") else None
        )
        self._has_revisions = name != "iso2022_kr"

    def reset_encoder(self, state: bytearray) -> bytes:
        output = bytearray()
        self._invoke(state, _ASCII, output)
        return bytes(output)

    def reset_decoder(self, state: bytearray) -> None:
        state[0] = _ASCII
        state[_FLAGS] &= ~_IS_SHIFTED

    def _invoke(self, state: bytearray, mark: int, output: bytearray) -> None:
        register = int(self._shifts and mark != _ASCII)
        if state[register] != mark:
            state[register] = mark
            width = b"$" if mark & _WIDE else b""
            place = b"" if mark == _JIS_0208.mark else b"()"[register : register + 1]
            output += b"\x1b" + width + place + bytes([mark & ~_WIDE])
        if state[_FLAGS] & _IS_SHIFTED != register:
            state[_FLAGS] ^= _IS_SHIFTED
            output.append(_SHIFT_OUT if register else _SHIFT_IN)

    def _find(self, character: str) -> tuple[int, bytes]:
        if character.isascii():
            return _ASCII, character.encode()
        for mark, characters in self._sets.items():
            if code := characters.write(character):
                return mark, code
        return 0, b""

    def encode(
        self, state: bytearray, text: str, at: int, is_final: bool, output: bytearray
    ) -> tuple[int, int]:
        paired = self._paired
        while at < len(text):
            length = 1
            mark, code = self._find(text[at])
            if paired is not None and table(paired.table).encode(text[at], 0, False)[2]:
                if at + 1 == len(text):
                    if not is_final:
                        return at, INCOMPLETE
                elif both := paired.write(text[at : at + 2]):
                    mark, code, length = paired.mark, both, 2
            if not code:
                return at, 1
            self._invoke(state, mark, output)
            output += code
            at += length
        return at, 0

    def _designate(self, state: bytearray, escape: bytes) -> bool:
        if self._has_revisions and escape[3:] == b"\x1b$B":
            escape = escape[3:]
        registers = {b"$": 0, b"(": 0, b")": 1, b"$(": 0, b"$)": 1}
        if self._has_g2:
            registers[b"."] = 2
        mark = escape[-1] | _WIDE * (escape[1:2] == b"$")
        register = registers.get(escape[1:-1])
        if register is None or (mark != _ASCII and mark not in self._sets):
            return False
        state[register] = mark
        return True

    def _escape_length(self, data: bytes, at: int) -> int:
        place = 1
        while place < _LONGEST_ESCAPE:
            if at + place >= len(data):
                return INCOMPLETE
            if _ends_escape(data[at + place]):
                return place + 1
            place += (
                3 if self._has_revisions and data.startswith(b"&@", at + place) else 1
            )
        return 1

    def _read_from_g2(self, mark: int, byte: int) -> str:
        if mark == _ASCII:
            return chr(byte) if byte < 0x80 else ""
        if not isinstance(half := self._sets.get(mark), _UpperHalf):
            raise RuntimeError("internal codec error")
        if byte >= 0x80 and half.table == "latin-1":
            return ""
        return bytes([byte ^ 0x80]).decode(half.table, "ignore")

    def _read_escape(
        self, state: bytearray, data: bytes, at: int
    ) -> tuple[str | None, int]:
        """What it stands for, or None if it is illegal, and its length."""
        if at + 1 == len(data):
            return None, INCOMPLETE
        if data[at + 1] in b"()$.&":
            length = self._escape_length(data, at)
            is_legal = length > 1 and self._designate(state, data[at : at + length])
            return "" if is_legal else None, length
        if self._has_g2 and data[at + 1] == ord("N"):
            if at + 2 == len(data):
                return None, INCOMPLETE
            return self._read_from_g2(state[2], data[at + 2]) or None, 3
        state[_FLAGS] |= _IS_IN_FOREIGN_ESCAPE
        return chr(_ESCAPE), 1

    def _read(self, state: bytearray, data: bytes, at: int) -> tuple[str | None, int]:
        byte = data[at]
        if state[_FLAGS] & _IS_IN_FOREIGN_ESCAPE:
            if _ends_escape(byte):
                state[_FLAGS] &= ~_IS_IN_FOREIGN_ESCAPE
            return chr(byte), 1
        if byte == _ESCAPE:
            return self._read_escape(state, data, at)
        if byte >= 0x80:
            return None, 1
        if self._shifts and byte in (_SHIFT_OUT, _SHIFT_IN, _LINE_FEED):
            state[_FLAGS] = _IS_SHIFTED * (byte == _SHIFT_OUT)
            return "\n" * (byte == _LINE_FEED), 1

        mark = state[state[_FLAGS] & _IS_SHIFTED]
        if byte < ord(" ") or mark not in self._sets:
            return chr(byte), 1
        width = self._sets[mark].width
        if at + width > len(data):
            return None, INCOMPLETE
        return self._sets[mark].read(data[at : at + width]) or None, width

    def decode(
        self, state: bytearray, data: bytes, at: int, output: list[str]
    ) -> tuple[int, int]:
        while at < len(data):
            text, length = self._read(state, data, at)
            if text is None:
                return at, length
            output.append(text)
            at += length
        return at, 0


class Hz(Scheme):
    """GB 2312 is between `~{` and `~}`. The state's first byte says whether it is there."""

    # By that byte and the character after a tilde: the text, and the next state.
    _ESCAPES = {
        (0, b"~"): ("~", 0),
        (0, b"\n"): ("", 0),
        (0, b"{"): ("", 1),
        (1, b"}"): ("", 0),
    }

    def reset_encoder(self, state: bytearray) -> bytes:
        closing = b"~}" if state[0] else b""
        state[0] = 0
        return closing

    def reset_decoder(self, state: bytearray) -> None:
        state[0] = 0

    def encode(
        self, state: bytearray, text: str, at: int, is_final: bool, output: bytearray
    ) -> tuple[int, int]:
        for place in range(at, len(text)):
            if text[place].isascii():
                output += (
                    self.reset_encoder(state) + text[place].replace("~", "~~").encode()
                )
            elif code := _GB_2312.write(text[place]):
                output += code if state[0] else b"~{" + code
                state[0] = 1
            else:
                return place, 1
        return len(text), 0

    def decode(
        self, state: bytearray, data: bytes, at: int, output: list[str]
    ) -> tuple[int, int]:
        while at < len(data):
            if data[at] >= 0x80:
                return at, 1
            is_escape = data[at] == ord("~")
            length = 2 if is_escape or state[0] else 1
            if len(code := data[at : at + length]) < length:
                return at, INCOMPLETE
            if is_escape:
                if (state[0], code[1:]) not in self._ESCAPES:
                    return at, 1
                text, state[0] = self._ESCAPES[state[0], code[1:]]
            elif not (text := _GB_2312.read(code) if state[0] else code.decode()):
                return at, 1
            output.append(text)
            at += length
        return at, 0
