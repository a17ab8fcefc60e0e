"""Telling handlers of the tokens inside an element, and expanding the entities among them."""

from _operator import index

import _xml
from _xml import (
    CDATA,
    CHARACTER,
    COMMENT,
    END,
    INSTRUCTION,
    INVOLVED_START,
    MALFORMED,
    PARTIAL,
    REFERENCE,
    REPETITIVE,
    START,
    TEXT,
    as_dict,
)

from _minipy import xml_errors
from _minipy.xml_errors import Fault
from _minipy.xml_namespaces import misplaced_colon

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from _minipy.xml_entities import Declarations, Entity
    from _minipy.xml_handlers import Handlers
    from _minipy.xml_source import Source

# It separates the prefixes and the open entities that an external entity's parser is told of.
_CONTEXT_SEPARATOR = "\f"
# Expat reports text that is not in UTF-8 in pieces of this length.
_CONVERTED_PIECE = 1024


class Content:
    def __init__(
        self,
        source: Source,
        handlers: Handlers,
        declarations: Declarations,
        namespaces: Any,
        names: dict[str, str],
    ) -> None:
        self.source = source
        self.handlers = handlers
        self.declarations = declarations
        # None unless they are processed.
        self.namespaces = namespaces
        self.names = names
        self.base: str | None = None
        # What the present token's indexes are of: the source's text, or an entity's.
        self.text = ""
        # For each: its name as written and as reported, and the prefixes and URIs that it hides.
        self.open_elements: list[tuple[str, str, Any]] = []
        # For each: the entity, its remaining tokens, and how many elements were open outside it.
        self._expansions: list[tuple[Entity, Any, int]] = []

    def handle(self, token: Any) -> None:
        kind, start, end, first, second = token
        if kind == TEXT:
            self._characters(first, start, end)
        elif kind == END:
            self._end_element(first, start, end)
        elif kind == START and not self.declarations.attributes:
            self._start_element(first, second, (), start, end)
        elif kind == START or kind == INVOLVED_START:
            self._start_involved_element(first, second, start, end)
        elif kind == CHARACTER and self.handlers.characters is not None:
            self.handlers.write(first)
        else:
            self._handle_unusual(token)

    def _handle_unusual(self, token: Any) -> None:
        kind, start, end, first, second = token
        handlers = self.handlers
        markup = self.text[start:end]
        if (
            kind in (REFERENCE, INSTRUCTION)
            and self.namespaces is not None
            and ":" in first
        ):
            raise Fault("INVALID_TOKEN", start + markup.index(":"))
        if kind == CHARACTER:
            handlers.tell(None, markup)
        elif kind == REFERENCE:
            self._reference(first, markup)
        elif kind == COMMENT:
            handlers.tell(handlers.comment, markup, first)
        elif kind == INSTRUCTION:
            handlers.tell(handlers.instruction, markup, first, second)
        elif kind == CDATA:
            handlers.tell(handlers.start_cdata, "<![CDATA[")
            self._characters(first, start + len("<![CDATA["), end - len("]]>"))
            self._move_to(end - len("]]>"))
            handlers.tell(handlers.end_cdata, "]]>")
        elif kind == MALFORMED:
            raise xml_errors.malformed(self.text, start, end)
        elif kind == REPETITIVE:
            raise Fault("DUPLICATE_ATTRIBUTE", end)
        elif kind == PARTIAL:
            raise Fault("UNCLOSED_TOKEN")
        else:
            raise Fault("INVALID_TOKEN", start + len("<!"))

    def _move_to(self, index: int) -> None:
        """Everything in an entity has the position of the reference to it."""
        if not self._expansions:
            self.source.event = index

    def _characters(self, text: str, start: int, end: int) -> None:
        handlers = self.handlers
        if handlers.characters is None:
            if handlers.default is None:
                return
        elif handlers.hold(text):
            return

        # Expat reports each line's text and its ending apart.
        longest = _CONVERTED_PIECE if self.source.is_converted() else len(text) + 1
        for number, line in enumerate(text.split("\n")):
            if number:
                ending = (
                    "\r\n"
                    if self.text.startswith("\r\n", start, end)
                    else self.text[start]
                )
                self._piece("\n", ending, start)
                start += len(ending)
            for place in range(0, len(line), longest):
                piece = line[place : place + longest]
                self._piece(piece, piece, start + place)
            start += len(line)

    def _piece(self, text: str, written: str, start: int) -> None:
        self._move_to(start)
        if self.handlers.characters is None:
            self.handlers.tell(None, written)
        else:
            self.handlers.write(text)

    def _check_name(self, name: str, start: int, end: int) -> None:
        if (place := misplaced_colon(name)) is not None:
            raise Fault(
                "INVALID_TOKEN", max(self.text.find(name, start, end), start) + place
            )

    def _start_involved_element(
        self, written: str, listed: Any, start: int, end: int
    ) -> None:
        specified = self.declarations.complete_attributes(written, listed)
        hidden: list[Any] = []
        if self.namespaces is not None:
            for name in listed[::2]:
                self._check_name(name, start, end)
            given = self._bind_prefixes(listed[:specified], hidden)
            specified = len(given)
            listed = given + self._bind_prefixes(
                listed[specified + 2 * len(hidden) :], hidden
            )
            self.namespaces.expand_attributes(listed)
        if self.handlers.omits_defaults:
            del listed[specified:]
        self._start_element(written, listed, hidden, start, end)

    def _bind_prefixes(self, listed: list[str], hidden: list[Any]) -> list[str]:
        """Gives the attributes that declare no prefix."""
        others: list[str] = []
        for place in range(0, len(listed), 2):
            name, value = listed[place : place + 2]
            if name == "xmlns" or name.startswith("xmlns:"):
                prefix = name.partition(":")[2] or None
                hidden.append((prefix, self.namespaces.bind(prefix, value)))
                self.handlers.call(self.handlers.start_namespace, prefix, value or None)
            else:
                others += name, value
        return others

    def _start_element(
        self, written: str, listed: Any, hidden: Any, start: int, end: int
    ) -> None:
        name = written
        namespaces = self.namespaces
        if (
            namespaces is not None
            and (name := namespaces.elements.get(written)) is None
        ):
            self._check_name(written, start, end)
            name = namespaces.expand_element(written)
        self.open_elements.append((written, name, hidden))

        handlers = self.handlers
        if handlers.start_element is not None:
            handlers.flush()
            handlers.start_element(
                name, listed if handlers.orders_attributes else as_dict(listed)
            )
        elif handlers.default is not None:
            markup = self.text[start:end]
            if handlers.end_element is None or not markup.endswith("/>"):
                handlers.tell(None, markup)

    def _end_element(self, written: str, start: int, end: int) -> None:
        open_elements = self.open_elements
        if len(open_elements) == (self._expansions[-1][2] if self._expansions else 0):
            raise Fault("ASYNC_ENTITY")
        opened, name, hidden = open_elements.pop()
        if opened != written:
            raise Fault("TAG_MISMATCH", start + len("</"))

        handlers = self.handlers
        if handlers.end_element is not None:
            handlers.flush()
            handlers.end_element(name)
        elif handlers.default is not None:
            handlers.tell(None, self.text[start:end])
        if hidden:
            for prefix, uri in reversed(hidden):
                handlers.call(handlers.end_namespace, prefix)
                self.namespaces.restore(prefix, uri)

    def _reference(self, name: str, markup: str) -> None:
        handlers = self.handlers
        entity = self.declarations.find(name)
        if entity is None or (
            entity.text is not None and not handlers.expands_entities
        ):
            handlers.tell(handlers.skipped_entity, markup, name, 0)
            return

        self.declarations.open(entity)
        if entity.text is not None:
            if entity.tokens is None:
                entity.tokens = _xml.scan(entity.text, 0, _xml.NO_MORE, self.names)
            self._expansions.append(
                (entity, iter(entity.tokens), len(self.open_elements))
            )
            if len(self._expansions) == 1:
                self._expand()
            return

        if handlers.external_entity is None:
            handlers.tell(None, markup)
        else:
            self.request(
                self._context(), entity.base, entity.system_id, entity.public_id
            )
        self.declarations.close(entity)

    def _expand(self) -> None:
        """Entities nest without recursion, so only their total size is limited."""
        expansions = self._expansions
        try:
            while expansions:
                entity, tokens, depth = expansions[-1]
                self.text = entity.text
                if (token := next(tokens, None)) is None:
                    if len(self.open_elements) != depth:
                        raise Fault("ASYNC_ENTITY")
                    self.declarations.close(entity)
                    expansions.pop()
                elif token[0] == START or token[0] == INVOLVED_START:
                    # The list is changed and given away, and the entity may be used again.
                    self.handle((*token[:-1], token[-1].copy()))
                else:
                    self.handle(token)
        except Fault as fault:
            fault.index = None
            raise
        self.text = self.source.text

    def request(self, *details: str | None) -> None:
        """Asks the program for an external entity. Nothing else ever reads one."""
        if not index(self.handlers.call(self.handlers.external_entity, *details)):
            raise Fault("EXTERNAL_ENTITY_HANDLING")

    def _context(self) -> str:
        uris = {} if self.namespaces is None else self.namespaces.uris
        prefixes = sorted(f"{prefix or ''}={uri}" for prefix, uri in uris.items())
        entities = [entity.name for entity in self.declarations.open_entities]
        return _CONTEXT_SEPARATOR.join(prefixes + entities)

    def adopt_context(self, context: str) -> None:
        for item in context.split(_CONTEXT_SEPARATOR):
            prefix, is_prefix, uri = item.partition("=")
            if is_prefix and self.namespaces is not None:
                self.namespaces.restore(prefix or None, uri)
