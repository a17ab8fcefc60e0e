"""Reading a document's tokens as they arrive, and what may be outside its root element."""

import _xml
from _xml import (
    COMMENT,
    DOCTYPE,
    INSTRUCTION,
    INVOLVED_START,
    MALFORMED,
    PARTIAL,
    START,
    TEXT,
)

from _minipy import xml_errors
from _minipy.xml_content import Content
from _minipy.xml_errors import SPACE, Fault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NEVER, UNLESS_STANDALONE, ALWAYS = range(3)
# What is being read: a document, an external entity of its content, or a part of its DTD.
DOCUMENT, CONTENT, SUBSET = range(3)

# How many characters are tokenized at a time, unless one token has more.
_STRETCH = 1 << 14


class Reader(Content):
    def __init__(self, role: int, *details: Any) -> None:
        super().__init__(*details)
        self.role = role
        self.reads_parameters = NEVER
        self.uses_foreign_dtd = False
        self.defers_reparsing = True
        self._has_doctype = False
        self._has_root = False
        # How much there was of a token when nothing else could be read.
        self._stalled_at = 0

    def feed(self, data: Any, is_final: bool) -> None:
        source = self.source
        source.undecoded += data
        if self.role == DOCUMENT:
            self.declarations.document_size += len(data)
        else:
            self.declarations.count_expansion(len(data))
        if self.role == SUBSET:
            self.declarations.was_external_part_read = True

        if not source.is_past_declaration and not self._read_declaration(is_final):
            return
        if not is_final and (self.role == SUBSET or self._is_deferred()):
            return
        source.refill()
        if self.role == SUBSET:
            self._dtd().read_external_subset()
            return

        self._read_tokens(is_final)
        self._stalled_at = 0 if source.unread else len(source.text)
        source.event = source.unread
        if is_final:
            self._check_ending()

    def stop_waiting(self) -> None:
        self._stalled_at = 0

    def _is_deferred(self) -> bool:
        """Trying a long token again after each small piece of it would take quadratic time."""
        source = self.source
        if not self.defers_reparsing or len(source.undecoded) >= self._stalled_at:
            return False
        # Expat does not wait for the end of a CDATA section, so it is never late with one.
        return not (
            source.text.startswith("<![CDATA[")
            and source.undecoded.find(b"]]>", -_STRETCH) >= 0
        )

    def _read_declaration(self, is_final: bool) -> bool:
        source = self.source
        if (
            settings := source.take_declaration(is_final, self.role == DOCUMENT)
        ) is None:
            return False
        standalone = {"yes": 1, "no": 0}.get(settings.get("standalone", ""), -1)
        if standalone == 1:
            self.declarations.is_standalone = True
            if self.reads_parameters == UNLESS_STANDALONE:
                self.reads_parameters = NEVER

        encoding = settings.get("encoding")
        if settings:
            handlers = self.handlers
            markup = source.text[source.event :]
            handlers.tell(
                handlers.xml_declaration,
                markup,
                settings.get("version"),
                encoding,
                standalone,
            )
        source.choose_encoding(encoding)
        return True

    def _read_tokens(self, is_final: bool) -> None:
        source = self.source
        text = self.text = source.text
        last_sequel = _xml.NO_MORE if is_final else _xml.MORE_AWAITED
        size = _STRETCH
        while (start := source.unread) < len(text):
            is_last = start + size >= len(text)
            sequel = last_sequel if is_last else _xml.MORE_AT_HAND
            tokens = _xml.scan(text[start : start + size], start, sequel, self.names)
            partial = tokens.pop() if tokens[-1][0] == PARTIAL else None
            self._handle_all(tokens)
            source.unread = tokens[-1][2] if partial is None else partial[1]
            if is_last:
                return
            size = _STRETCH if tokens else 2 * size

    def _handle_all(self, tokens: list[Any]) -> None:
        source = self.source
        open_elements = self.open_elements
        for token in tokens:
            source.event = token[1]
            if open_elements or self.role == CONTENT:
                self.handle(token)
            else:
                self._handle_outside(token)

    def _check_ending(self) -> None:
        source = self.source
        start = source.unread
        if source.text.startswith("<![CDATA[", start) and self.open_elements:
            raise Fault(
                "UNCLOSED_CDATA_SECTION",
                len(source.text.removesuffix("]").removesuffix("]")),
            )
        if (
            start < len(source.text)
            and not self.open_elements
            and self.role == DOCUMENT
        ):
            self._refuse_outside(start)
        if source.has_partial_character():
            raise Fault("PARTIAL_CHAR")
        if start < len(source.text) or source.undecoded:
            raise Fault("UNCLOSED_TOKEN")
        if self.role == CONTENT:
            if self.open_elements:
                raise Fault("ASYNC_ENTITY")
        elif self.open_elements or not self._has_root:
            raise Fault("NO_ELEMENTS")

    def _dtd(self) -> Any:
        from _minipy.xml_dtd import DtdReader

        return DtdReader(self)

    def _out_of_place(self) -> str:
        return "JUNK_AFTER_DOC_ELEMENT" if self._has_root else "SYNTAX"

    def _refuse_outside(self, start: int) -> None:
        """Raises if a token's first characters rule it out, as they do without its end."""
        opening = self.text[start : start + 9]
        if opening.startswith("&"):
            raise Fault("INVALID_TOKEN", start)
        if opening.startswith("</"):
            raise Fault("INVALID_TOKEN", start + 1)
        is_element = opening[0] == "<" and (
            opening[1:2].isalpha() or opening[1:2] in ("_", ":")
        )
        is_declaration = opening[:2] == "<!" and (
            opening[2:3].isalpha() or opening[2:3] == "["
        )
        is_first_doctype = "<!DOCTYPE".startswith(opening) and not self._has_doctype
        if (is_element or is_declaration) and self._has_root:
            raise Fault("JUNK_AFTER_DOC_ELEMENT", start)
        if is_declaration and not is_first_doctype:
            raise Fault("SYNTAX", start)

    def _handle_outside(self, token: Any) -> None:
        kind, start, end, _, _ = token
        self._refuse_outside(start)
        if kind == TEXT:
            written = self.text[start:end]
            rest = written.lstrip(SPACE)
            self.handlers.tell(None, written.removesuffix(rest))
            if rest:
                raise xml_errors.stray(self.text, end - len(rest), self._out_of_place())
        elif kind == DOCTYPE:
            self._has_doctype = True
            self._dtd().read_doctype(start, end)
        elif kind == MALFORMED:
            raise self._malformed_outside(start, end)
        elif kind in (COMMENT, INSTRUCTION):
            self.handle(token)
        else:
            if self.uses_foreign_dtd and kind in (START, INVOLVED_START):
                self._dtd().request_external_subset(None, None)
            self._has_root = True
            self.handle(token)

    def _malformed_outside(self, start: int, end: int) -> Fault:
        fault = xml_errors.malformed(self.text, start, end)
        if fault.name == "MISPLACED_XML_PI" and self._has_root:
            return Fault("JUNK_AFTER_DOC_ELEMENT", start)
        if fault.name == "INVALID_TOKEN" and self.text.startswith("<!DOCTYPE", start):
            return Fault("SYNTAX", end)
        return fault
