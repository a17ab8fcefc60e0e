"""A document's text: decoding it as its declaration says, and the line and column of an index."""

import _codecs

import _xml

from _minipy.xml_errors import SPACE, Fault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# XML forbids it, so the tokenizer refuses undecodable bytes in their right place.
_UNDECODABLE = "\uffff"
_BYTE_ORDER_MARK = "\ufeff"
_DECODERS: dict[str, Any] = {
    "utf-8": _codecs.utf_8_decode,
    "utf-16le": _codecs.utf_16_le_decode,
    "utf-16be": _codecs.utf_16_be_decode,
}
# An encoding must have these where ASCII has.
_MARKUP = frozenset(SPACE + "".join(map(chr, range(33, 127)))) - frozenset("$@\\^`{}~")


def _table_of(encoding: str) -> str:
    table = bytes(range(256)).decode(encoding, "replace")
    if len(table) != 256:
        raise ValueError("multi-byte encodings are not supported")
    for byte, character in enumerate(table):
        if character != chr(byte) and (character in _MARKUP or chr(byte) in _MARKUP):
            raise Fault("UNKNOWN_ENCODING")
    return table.replace("\ufffd", _UNDECODABLE)


def _sniffed(head: bytes) -> str | None:
    if head.startswith((b"\xfe\xff", b"\0")):
        return "utf-16be"
    if head.startswith(b"\xff\xfe") or head[1:2] == b"\0":
        return "utf-16le"
    return "utf-8" if head.startswith(b"\xef\xbb\xbf") else None


def _is_valid(setting: str, value: str) -> bool:
    if setting == "standalone":
        return value in ("yes", "no")
    if setting == "version":
        return value.isascii() and value.startswith("1.") and value[2:].isdigit()
    is_word = value.isascii() and all(it.isalnum() or it in "._-" for it in value)
    return is_word and value[:1].isalpha()


def _settings(declaration: str, is_document: bool) -> dict[str, str]:
    """What an XML declaration says. Its syntax is that of an element's attributes."""
    fault = "XML_DECL" if is_document else "TEXT_DECL"
    kind, _, end, _, listed = _xml.scan(
        f"<x{declaration[2:-2]}/>", 0, _xml.NO_MORE, {}
    )[0]
    if kind != _xml.START or end != len(declaration):
        raise Fault(fault, min(end, len(declaration) - 2))

    settings: dict[str, str] = _xml.as_dict(listed)
    allowed = iter(("version", "encoding", "standalone")[: 2 + is_document])
    for name, value in settings.items():
        if name not in allowed or (is_document and "version" not in settings):
            raise Fault(fault, declaration.find(name, 5))
        if not _is_valid(name, value):
            raise Fault(
                fault, declaration.find(value, declaration.find(name, 5) + len(name))
            )
    if ("version" if is_document else "encoding") not in settings:
        raise Fault(fault, len(declaration) - 2)
    return settings


class Source:
    def __init__(self, encoding: str | None) -> None:
        # It overrides the document's own.
        self.given_encoding = encoding
        self.undecoded = bytearray()
        self.is_past_declaration = False
        self.text = ""
        # Indexes of the text: what is to be read next, and what handlers are being told of.
        self.unread = 0
        self.event = 0

        self._encoding = "utf-8"
        # For an encoding of single bytes.
        self._table: Any = None
        self._searched = 0
        # An index, and its place in the document.
        self._counted = 0
        self._line = 1
        self._column = 0
        self._byte = 0

    def take_declaration(
        self, is_final: bool, is_document: bool
    ) -> dict[str, str] | None:
        """Decodes any XML declaration, and gives its settings. None if more bytes are needed."""
        head = bytes(self.undecoded[:16])
        if not is_final and (len(head) < 2 or head == b"\xef\xbb"):
            return None
        self._encoding = _sniffed(head) or "utf-8"
        opening = self._decode(head)[0]
        mark = _BYTE_ORDER_MARK if opening.startswith(_BYTE_ORDER_MARK) else ""
        opening = opening.removeprefix(mark)[:6]
        if not is_final and "<?xml".startswith(opening):
            return None

        end = len(self.encode(mark))
        is_declared = (
            len(opening) == 6 and opening[:5] == "<?xml" and opening[5] in SPACE + "?"
        )
        if is_declared:
            closing = self.encode("?>")
            end = self.undecoded.find(closing, self._searched) + len(closing)
            if end < len(closing):
                if is_final:
                    raise Fault("UNCLOSED_TOKEN", 0)
                self._searched = len(self.undecoded) - len(closing)
                return None

        self.text = self._decode(self.undecoded[:end])[0]
        del self.undecoded[:end]
        self.is_past_declaration = True
        self.event = len(mark)
        self.unread = len(self.text)
        try:
            return _settings(self.text[len(mark) :], is_document) if is_declared else {}
        except Fault as fault:
            raise Fault(fault.name, len(mark) + (fault.index or 0)) from None

    def choose_encoding(self, declared: str | None) -> None:
        name = self.given_encoding or declared
        if name is None:
            return
        is_wide = self._encoding != "utf-8"
        if not self.given_encoding:
            self.event = self.text.find(
                name, self.text.find("encoding") + len("encoding")
            )

        known = name.lower()
        if known in ("utf-16", *_DECODERS):
            if self._encoding.startswith(known) or (self.given_encoding and is_wide):
                return
            if not self.given_encoding:
                raise Fault("INCORRECT_ENCODING")
            self._encoding = "utf-16be" if known == "utf-16" else known
        elif is_wide and known in ("iso-8859-1", "us-ascii"):
            if not self.given_encoding:
                raise Fault("INCORRECT_ENCODING")
        elif not (self.given_encoding and self.text.startswith(_BYTE_ORDER_MARK)):
            self._table = _table_of(name)
            self._encoding = known

    def _decode(self, data: Any) -> tuple[str, int]:
        decoded: tuple[str, int]
        if self._table is not None:
            decoded = _codecs.charmap_decode(data, "strict", self._table)
            return decoded
        decode = _DECODERS[self._encoding]
        try:
            decoded = decode(data, "strict", False)
        except UnicodeDecodeError as error:
            return decode(data[: error.start], "strict", False)[0] + _UNDECODABLE, len(
                data
            )
        return decoded

    def encode(self, text: str) -> bytes:
        return text.encode(self._encoding, "replace")

    def is_converted(self) -> bool:
        return self._encoding not in ("utf-8", "us-ascii")

    def has_partial_character(self) -> bool:
        return bool(self.undecoded) and self._encoding == "utf-8"

    def refill(self) -> None:
        """Drops the text that has been read, and decodes what bytes there are."""
        self.event = self.unread
        self.position()
        more, used = self._decode(self.undecoded)
        del self.undecoded[:used]
        self.text = self.text[self.unread :] + more
        self.unread = self.event = self._counted = 0

    def position(self) -> tuple[int, int, int]:
        """The line, the column and the number of bytes before the event."""
        # A fault may be earlier than the last event that was asked about.
        self.event = max(self.event, self._counted)
        passed = self.text[self._counted : self.event]
        self._counted = self.event
        self._byte += (
            len(passed) if self._table is not None else len(self.encode(passed))
        )
        if "\r" in passed:
            passed = passed.replace("\r\n", "\n").replace("\r", "\n")
        if lines := passed.count("\n"):
            self._line += lines
            self._column = len(passed) - passed.rfind("\n") - 1
        else:
            self._column += len(passed)
        return self._line, self._column, self._byte
