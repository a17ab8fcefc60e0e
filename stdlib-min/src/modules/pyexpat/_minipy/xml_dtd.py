"""Reading what a DTD declares. The tokenizer checks its syntax, but does not say what is in it."""

import re
from _operator import index

import _xml

from _minipy.xml_entities import Entity, collapse_spaces
from _minipy.xml_errors import SPACE, Fault
from _minipy.xml_models import content_model
from _minipy.xml_reader import DOCUMENT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from _minipy.xml_reader import Reader

# These are the pieces that the default handler is shown.
_WORD = re.compile(
    r"""[ \t\r\n]+ | <!--.*?--> | <\?.*?\?> | <!\[ | \]\]> | <![A-Z]+ | "[^"]*" | '[^']*'
    | %[^\s%;"'<>]+; | \)[?*+]? | [^ \t\r\n<>\[\]()|,%"']+ | .""",
    re.DOTALL | re.VERBOSE,
)
_SECTION_BRACKET = re.compile(r"<!\[|\]\]>")
_REFERENCE = re.compile(r"(&#x?[0-9a-fA-F]+;|%[^\s%;]+;)")
_PREDEFINED = ("amp", "lt", "gt", "quot", "apos")


def _is_reference(word: str) -> bool:
    return word[0] == "%" and len(word) > 1


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _identifiers(words: list[str]) -> tuple[str | None, str | None]:
    """The system id and the public id that some words start with."""
    literals = [word[1:-1] for word in words[1:3] if word[0] in "'\""]
    if not literals:
        return None, None
    if words[0] == "SYSTEM":
        return literals[0], None
    return literals[1] if len(literals) > 1 else None, " ".join(literals[0].split())


def _checked(markup: str, kind: int) -> Any:
    """The one token that some markup must be."""
    tokens = _xml.scan(markup, 0, _xml.NO_MORE, {})
    if len(tokens) != 1 or tokens[0][0] != kind:
        raise Fault("SYNTAX")
    return tokens[0]


class _Input:
    def __init__(
        self, text: str, start: int, end: int, entity: Entity | None = None
    ) -> None:
        self.text = text
        self.index = start
        self.end = end
        self.entity = entity


class DtdReader:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._handlers = reader.handlers
        self._declarations = reader.declarations
        # The source, and then the parameter entities that are being expanded.
        self._inputs: list[_Input] = []
        self._open_sections = 0

    def _next_word(self) -> str | None:
        while (input := self._inputs[-1]).index == input.end:
            if input.entity is None:
                return None
            self._declarations.close(input.entity)
            self._inputs.pop()
        if input.entity is None:
            self._reader.source.event = input.index
        match: Any = _WORD.match(input.text, input.index, input.end)
        input.index = match.end()
        word: str = match[0]
        return word

    def _words_until(self, *endings: str) -> list[str]:
        words: list[str] = []
        while not words or words[-1] not in endings:
            if (word := self._next_word()) is None:
                raise Fault("INCOMPLETE_PE")
            if not _is_reference(word):
                words.append(word)
            elif self._reader.role == DOCUMENT:
                raise Fault("PARAM_ENTITY_REF")
            else:
                self._expand_parameter(word)
        return words

    def _is_in_document(self) -> bool:
        return self._reader.role == DOCUMENT and len(self._inputs) == 1

    def _show(self, words: list[str]) -> None:
        if self._handlers.default is not None:
            for word in words:
                self._handlers.tell(None, word)

    def _note_dependence(self) -> None:
        handler = self._handlers.not_standalone
        if handler is not None and not self._declarations.is_standalone:
            if not index(self._handlers.call(handler)):
                raise Fault("NOT_STANDALONE")

    def read_doctype(self, start: int, end: int) -> None:
        handlers = self._handlers
        self._inputs = [_Input(self._reader.text, start, end)]
        opening = self._words_until("[", ">")
        _, name, *rest = [word for word in opening if word[0] not in SPACE]
        system_id, public_id = _identifiers(rest)
        if system_id is not None:
            self._declarations.has_external_parts = True
            if not self._reader.reads_parameters:
                self._note_dependence()

        has_subset = opening[-1] == "["
        unshown = [] if handlers.start_doctype is not None else opening
        handlers.call(
            handlers.start_doctype, name, system_id, public_id, int(has_subset)
        )
        if has_subset:
            self._show(unshown)
            self._read_declarations()
            unshown = ["]", *self._words_until(">")]
            if handlers.start_doctype is not None:
                unshown = [">"]
        self._show(unshown[:-1])

        if system_id is not None or self._reader.uses_foreign_dtd:
            self.request_external_subset(system_id, public_id)
        handlers.tell(handlers.end_doctype, "".join(unshown[-1:]))

    def _request(
        self, base: str | None, system_id: str | None, public_id: str | None
    ) -> bool:
        """Whether the program has had an external part read."""
        if self._handlers.external_entity is None:
            return False
        self._declarations.was_external_part_read = False
        self._reader.request(None, base, system_id, public_id)
        if self._declarations.was_external_part_read:
            self._note_dependence()
        return self._declarations.was_external_part_read

    def request_external_subset(
        self, system_id: str | None, public_id: str | None
    ) -> None:
        reader = self._reader
        declarations = self._declarations
        had_external_parts = declarations.has_external_parts
        declarations.has_external_parts = True
        reader.uses_foreign_dtd = False
        if reader.reads_parameters and self._handlers.external_entity is not None:
            if not self._request(reader.base, system_id, public_id):
                declarations.has_external_parts = had_external_parts

    def read_external_subset(self) -> None:
        text = self._reader.source.text
        self._inputs = [_Input(text, 0, len(text))]
        self._read_declarations()
        if self._open_sections:
            raise Fault("INCOMPLETE_PE")

    def _read_declarations(self) -> None:
        handlers = self._handlers
        while (word := self._next_word()) is not None:
            if word == "]" and self._is_in_document():
                return
            if word[0] in SPACE:
                self._show([word])
            elif word.startswith("<!--"):
                handlers.tell(handlers.comment, word, _checked(word, _xml.COMMENT)[3])
            elif word.startswith("<?"):
                handlers.tell(
                    handlers.instruction, word, *_checked(word, _xml.INSTRUCTION)[3:]
                )
            elif _is_reference(word):
                self._expand_parameter(word)
            elif word == "<![" and self._reader.role != DOCUMENT:
                self._open_section()
            elif word == "]]>" and self._open_sections:
                self._open_sections -= 1
                self._show([word])
            elif word in _DECLARERS:
                self._read_declaration([word, *self._words_until(">")])
            else:
                raise Fault("SYNTAX")

    def _read_declaration(self, words: list[str]) -> None:
        if not self._is_in_document():
            # Only there may an entity's value refer to a parameter.
            shielded = [
                word.replace("%", "_") if word[0] in "'\"" else word for word in words
            ]
            _checked(f"<!DOCTYPE _ [{' '.join(shielded)}]>", _xml.DOCTYPE)
        meaningful = [word for word in words[1:-1] if word[0] not in SPACE]
        if not _DECLARERS[words[0]](self, meaningful):
            self._show(words)

    def _open_section(self) -> None:
        words = self._words_until("[")
        self._show(["<![", *words])
        keyword = "".join(words[:-1]).strip(SPACE)
        if keyword == "INCLUDE":
            self._open_sections += 1
            return
        if keyword != "IGNORE":
            raise Fault("SYNTAX")

        input = self._inputs[-1]
        depth = 1
        for bracket in _SECTION_BRACKET.finditer(input.text, input.index, input.end):
            depth += 1 if bracket[0] == "<![" else -1
            if depth == 0:
                self._show([input.text[input.index : bracket.end()]])
                input.index = bracket.end()
                return
        raise Fault("SYNTAX")

    def _expand_parameter(self, reference: str) -> None:
        declarations = self._declarations
        declarations.has_external_parts = True
        name = reference[1:-1]
        entity = declarations.parameters.get(name)
        if not self._reader.reads_parameters:
            declarations.are_heeded = declarations.is_standalone
            self._note_dependence()
            self._show([reference])
        elif entity is None:
            if declarations.is_standalone and self._is_in_document():
                raise Fault("UNDEFINED_ENTITY")
            declarations.are_heeded = declarations.is_standalone
            self._handlers.tell(self._handlers.skipped_entity, reference, name, 1)
        elif entity.text is not None:
            declarations.open(entity)
            self._inputs.append(_Input(entity.text, 0, len(entity.text), entity))
        else:
            declarations.open(entity)
            if not self._request(entity.base, entity.system_id, entity.public_id):
                declarations.are_heeded = declarations.is_standalone
            declarations.close(entity)
            if self._handlers.external_entity is None:
                self._show([reference])

    def _entity_value(self, literal: str) -> str:
        """References to characters and parameters are replaced now, and others when it is used."""
        pieces = _REFERENCE.split(_with_line_feeds(literal[1:-1]))
        for place in range(1, len(pieces), 2):
            if pieces[place][0] == "&":
                pieces[place] = _checked(pieces[place], _xml.CHARACTER)[3]
                continue
            if self._is_in_document():
                raise Fault("PARAM_ENTITY_REF")
            entity = self._declarations.parameters.get(pieces[place][1:-1])
            if entity is None or entity.text is None:
                self._declarations.are_heeded = self._declarations.is_standalone
                pieces[place] = ""
            else:
                self._declarations.count_expansion(len(entity.text))
                pieces[place] = entity.text
        return "".join(pieces)

    # Each of these takes a declaration's words, and says whether a handler was told of it.

    def declare_entity(self, words: list[str]) -> bool:
        declarations = self._declarations
        is_parameter = words[0] == "%"
        name, *words = words[is_parameter:]
        if ":" in name and self._reader.namespaces is not None:
            raise Fault("SYNTAX")
        table = declarations.parameters if is_parameter else declarations.general
        is_predefined = name in _PREDEFINED and not is_parameter
        if not declarations.are_heeded or name in table or is_predefined:
            return False

        entity = Entity(name, self._is_in_document())
        entity.base = self._reader.base
        if words[0][0] in "'\"":
            entity.text = self._entity_value(words[0])
        else:
            entity.system_id, entity.public_id = _identifiers(words)
            entity.notation = words[-1] if "NDATA" in words else None
        declarations.declare(table, entity)

        handlers = self._handlers
        details = entity.base, entity.system_id, entity.public_id, entity.notation
        if entity.notation is not None and handlers.unparsed_declaration is not None:
            handlers.call(handlers.unparsed_declaration, name, *details)
            return True
        handlers.call(
            handlers.entity_declaration, name, int(is_parameter), entity.text, *details
        )
        return handlers.entity_declaration is not None

    def declare_attributes(self, words: list[str]) -> bool:
        if not self._declarations.are_heeded:
            return False
        handler = self._handlers.attribute_declaration
        rest = iter(words)
        element = next(rest)
        for name in rest:
            kind = next(rest)
            while kind.startswith(("(", "NOTATION")) and not kind.endswith(")"):
                kind += next(rest)
            rule = next(rest)
            literal = next(rest) if rule == "#FIXED" else rule
            default = None
            if literal[0] in "'\"":
                default = self._declarations.attribute_value(
                    _xml.attribute_parts(literal[1:-1])
                )
                default = default if kind == "CDATA" else collapse_spaces(default)

            declared = self._declarations.attributes.setdefault(element, {})
            declared.setdefault(name, (kind == "CDATA", default))
            is_required = int(rule in ("#REQUIRED", "#FIXED"))
            self._handlers.call(handler, element, name, kind, default, is_required)
        return handler is not None

    def declare_element(self, words: list[str]) -> bool:
        if (handler := self._handlers.element_declaration) is not None:
            self._handlers.call(handler, words[0], content_model(words[1:]))
        return handler is not None

    def declare_notation(self, words: list[str]) -> bool:
        handler = self._handlers.notation_declaration
        self._handlers.call(
            handler, words[0], self._reader.base, *_identifiers(words[1:])
        )
        return handler is not None


_DECLARERS = {
    "<!ENTITY": DtdReader.declare_entity,
    "<!ATTLIST": DtdReader.declare_attributes,
    "<!ELEMENT": DtdReader.declare_element,
    "<!NOTATION": DtdReader.declare_notation,
}
