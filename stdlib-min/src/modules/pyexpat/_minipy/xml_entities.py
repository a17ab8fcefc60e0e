"""What a DTD has declared, and the limits on what its entities may expand to."""

import _xml

from _minipy.xml_errors import Fault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# About how many bytes an `Entity` takes beyond its text.
_ENTITY_SIZE = 160


class Limit:
    """Past a threshold, a total may be only so many times the size of the document."""

    def __init__(self, threshold: int, fault: str) -> None:
        self.threshold = threshold
        self.most_amplification = 100.0
        self._fault = fault

    def check(self, total: int, document_size: int) -> None:
        if total >= self.threshold and total > self.most_amplification * max(
            document_size, 1
        ):
            raise Fault(self._fault)


class Entity:
    """An internal one has text, an external one a system id, and an unparsed one a notation too."""

    def __init__(self, name: str, is_in_document: bool) -> None:
        self.name = name
        self.is_in_document = is_in_document
        self.text: Any = None
        self.base: str | None = None
        self.system_id: str | None = None
        self.public_id: str | None = None
        self.notation: str | None = None
        # The text as content, and as an attribute's value, once they have been needed.
        self.tokens: Any = None
        self.parts: Any = None


class Declarations:
    """A document's parser shares them with those of its external entities."""

    def __init__(self) -> None:
        self.general: dict[str, Entity] = {}
        self.parameters: dict[str, Entity] = {}
        # By element and attribute: whether its spaces are kept, and its default or None.
        self.attributes: dict[str, dict[str, tuple[bool, str | None]]] = {}
        self.open_entities: dict[Entity, None] = {}

        self.is_standalone = False
        self.has_external_parts = False
        # False after a part that was not read, which might have overridden what follows.
        self.are_heeded = True
        self.was_external_part_read = False

        self.expansion = Limit(8 << 20, "AMPLIFICATION_LIMIT_BREACH")
        self.memory = Limit(64 << 20, "NO_MEMORY")
        self.document_size = 0
        self._expanded = 0
        self._kept = 0

    def count_expansion(self, size: int) -> None:
        self._expanded += size
        self.expansion.check(self.document_size + self._expanded, self.document_size)

    def declare(self, table: dict[str, Entity], entity: Entity) -> None:
        self._kept += _ENTITY_SIZE + len(entity.text or "")
        self.memory.check(self._kept, self.document_size)
        table[entity.name] = entity

    def open(self, entity: Entity) -> None:
        if entity in self.open_entities:
            raise Fault("RECURSIVE_ENTITY_REF")
        if entity.notation is not None:
            raise Fault("BINARY_ENTITY_REF")
        self.count_expansion(len(entity.text or ""))
        self.open_entities[entity] = None

    def close(self, entity: Entity) -> None:
        del self.open_entities[entity]

    def find(self, name: str) -> Entity | None:
        """None if it may have been declared in a part that was not read."""
        entity = self.general.get(name)
        if self.is_standalone or not self.has_external_parts:
            if entity is None:
                raise Fault("UNDEFINED_ENTITY")
            if not entity.is_in_document:
                raise Fault("ENTITY_DECLARED_IN_PE")
        return entity

    def _attribute_parts(self, entity: Entity) -> Any:
        if entity.text is None:
            raise Fault("ATTRIBUTE_EXTERNAL_ENTITY_REF")
        entity.parts = entity.parts or _xml.attribute_parts(entity.text)
        if entity.parts is None:
            raise Fault("INVALID_TOKEN")
        return entity.parts

    def attribute_value(self, parts: list[str]) -> str:
        """Joins texts, and the entities that are named between them."""
        value = ""
        pending: list[tuple[Any, Any]] = [(None, iter(parts))]
        while pending:
            inside, rest = pending[-1]
            value += next(rest)
            self.memory.check(self._kept + len(value), self.document_size)
            if (name := next(rest, None)) is None:
                pending.pop()
                if inside is not None:
                    self.close(inside)
            elif (entity := self.find(name)) is not None:
                self.open(entity)
                pending.append((entity, iter(self._attribute_parts(entity))))
        return value

    def complete_attributes(self, element: str, listed: list[Any]) -> int:
        """Expands the values and adds the defaults, and gives how long the list was."""
        specified = len(listed)
        declared = self.attributes.get(element, {})
        for place in range(1, specified, 2):
            if type(listed[place]) is list:
                listed[place] = self.attribute_value(listed[place])
            if (declaration := declared.get(listed[place - 1])) and not declaration[0]:
                listed[place] = collapse_spaces(listed[place])

        given = set(listed[::2]) if declared else ()
        for name, (_, default) in declared.items():
            if default is not None and name not in given:
                listed += name, default
        return specified


def collapse_spaces(value: str) -> str:
    return " ".join(filter(None, value.split(" ")))
