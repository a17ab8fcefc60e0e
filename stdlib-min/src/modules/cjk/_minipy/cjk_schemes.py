"""The encodings that have no shift states: a table, and for two of them longer sequences too.

A scheme converts until it meets trouble. It returns the index that it has reached, and how long
the illegal sequence there is: zero at the end, or `INCOMPLETE`. Its state is eight bytes, laid out
as in CPython because `getstate` and a text file's `tell` show them.
"""

from _bisect import bisect_left

from _cjk import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

INCOMPLETE = -1
STATE_SIZE = 8

_tables: dict[str, Any] = {}


def table(name: str) -> Any:
    if name not in _tables:
        _tables[name] = Table(name)
    return _tables[name]


def code_of(name: str, text: str) -> bytes:
    """The bytes that a table has for all of some text, or none."""
    code, stop, _ = table(name).encode(text, 0, True)
    return code if stop == len(text) else b""


def text_of(name: str, code: bytes) -> str:
    """The text that a table has for all of some bytes, or none."""
    text, stop, _ = table(name).decode(code, 0)
    return text if stop == len(code) else ""


class Scheme:
    encoder_start = decoder_start = bytes(STATE_SIZE)

    def __init__(self, name: str) -> None:
        self.name = name

    def reset_encoder(self, state: bytearray) -> bytes:
        """Gives the bytes that lead back to the first state."""
        return b""

    def reset_decoder(self, state: bytearray) -> None:
        pass

    def encode(
        self, state: bytearray, text: str, at: int, is_final: bool, output: bytearray
    ) -> tuple[int, int]:
        while True:
            data, at, is_incomplete = table(self.name).encode(text, at, is_final)
            output += data
            if is_incomplete or at == len(text):
                return at, INCOMPLETE if is_incomplete else 0
            if not (data := self.write_long(text[at])):
                return at, 1
            output += data
            at += 1

    def decode(
        self, state: bytearray, data: bytes, at: int, output: list[str]
    ) -> tuple[int, int]:
        while True:
            text, at, is_incomplete = table(self.name).decode(data, at)
            output.append(text)
            if is_incomplete or at == len(data):
                return at, INCOMPLETE if is_incomplete else 0
            text, length = self.read_long(data, at)
            if not text:
                return at, length
            output.append(text)
            at += length

    def write_long(self, character: str) -> bytes:
        """The bytes of a character that the table lacks, or none."""
        return b""

    def read_long(self, data: bytes, at: int) -> tuple[str, int]:
        """The character for a sequence that the table lacks, or none, and the sequence's length."""
        return "", 1


class Jis2000(Scheme):
    """The first edition of JIS X 0213, to which a code of the second is illegal as a whole."""

    def read_long(self, data: bytes, at: int) -> tuple[str, int]:
        later = self.name.replace("jisx0213", "jis_2004")
        return "", 2 if len(text_of(later, data[at : at + 2])) == 1 else 1


class Gb18030(Scheme):
    """The characters that have no shorter code are numbered, and written in four digits."""

    # The least byte of each digit, and how many values it has.
    _DIGITS = ((0x81, 126), (0x30, 10), (0x81, 126), (0x30, 10))
    _FIRST_ASTRAL = 0x10000
    _ASTRAL_NUMBER = 189000

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._others = ""

    def _numbered(self) -> str:
        if not self._others:
            short = set(table(self.name).meanings())
            points = (*range(0xD800), *range(0xE000, self._FIRST_ASTRAL))
            self._others = "".join(
                [chr(point) for point in points if point not in short]
            )
        return self._others

    def write_long(self, character: str) -> bytes:
        if "\ud800" <= character <= "\udfff":
            return b""
        if ord(character) >= self._FIRST_ASTRAL:
            number = ord(character) - self._FIRST_ASTRAL + self._ASTRAL_NUMBER
        else:
            number = bisect_left(self._numbered(), character)
        digits = []
        for least, count in reversed(self._DIGITS):
            number, digit = divmod(number, count)
            digits.append(least + digit)
        return bytes(reversed(digits))

    def read_long(self, data: bytes, at: int) -> tuple[str, int]:
        sequence = data[at : at + 4]
        if not sequence[1:2].isdigit():
            return "", 1
        if len(sequence) < 4:
            return "", INCOMPLETE
        number = 0
        for byte, (least, count) in zip(sequence, self._DIGITS, strict=True):
            if not least <= byte < least + count:
                return "", 1
            number = number * count + byte - least

        point = number - self._ASTRAL_NUMBER + self._FIRST_ASTRAL
        if self._FIRST_ASTRAL <= point <= 0x10FFFF:
            return chr(point), 4
        character = self._numbered()[number : number + 1]
        return character, 4 if character else 1


class EucKr(Scheme):
    """A syllable that has no code is spelled: a filler and then its three letters."""

    _FIRST_SYLLABLE = 0xAC00
    _FILLER = b"\xa4\xd4"
    _ROW = 0xA4
    # The letters of KS X 1001 that can start, continue and end a syllable, by their second bytes.
    _INITIALS = bytes.fromhex("a1a2a4a7a8a9b1b2b3b5b6b7b8b9babbbcbdbe")
    _VOWELS = bytes(range(0xBF, 0xD4))
    _FINALS = bytes.fromhex("d4a1a2a3a4a5a6a7a9aaabacadaeafb0b1b2b4b5b6b7b8babbbcbdbe")

    def write_long(self, character: str) -> bytes:
        rest, final = divmod(ord(character) - self._FIRST_SYLLABLE, len(self._FINALS))
        initial, vowel = divmod(rest, len(self._VOWELS))
        if not 0 <= initial < len(self._INITIALS):
            return b""
        letters = self._INITIALS[initial], self._VOWELS[vowel], self._FINALS[final]
        return self._FILLER + b"".join(
            [bytes([self._ROW, letter]) for letter in letters]
        )

    def read_long(self, data: bytes, at: int) -> tuple[str, int]:
        sequence = data[at : at + 8]
        if not sequence.startswith(self._FILLER):
            return "", 1
        if len(sequence) < 8:
            return "", INCOMPLETE
        number = 0
        for place, letters in (2, self._INITIALS), (4, self._VOWELS), (6, self._FINALS):
            if sequence[place] != self._ROW or sequence[place + 1] not in letters:
                return "", 1
            number = number * len(letters) + letters.index(sequence[place + 1])
        return chr(self._FIRST_SYLLABLE + number), 8
