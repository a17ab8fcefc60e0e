"""A parser's handlers, and the text that is held back for one of them."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

USUAL_BUFFER_SIZE = 8192

# By the names that a parser has for them.
FIELDS = {
    "AttlistDeclHandler": "attribute_declaration",
    "CharacterDataHandler": "characters",
    "CommentHandler": "comment",
    "DefaultHandler": "default_unexpanded",
    "DefaultHandlerExpand": "default_expanded",
    "ElementDeclHandler": "element_declaration",
    "EndCdataSectionHandler": "end_cdata",
    "EndDoctypeDeclHandler": "end_doctype",
    "EndElementHandler": "end_element",
    "EndNamespaceDeclHandler": "end_namespace",
    "EntityDeclHandler": "entity_declaration",
    "ExternalEntityRefHandler": "external_entity",
    "NotStandaloneHandler": "not_standalone",
    "NotationDeclHandler": "notation_declaration",
    "ProcessingInstructionHandler": "instruction",
    "SkippedEntityHandler": "skipped_entity",
    "StartCdataSectionHandler": "start_cdata",
    "StartDoctypeDeclHandler": "start_doctype",
    "StartElementHandler": "start_element",
    "StartNamespaceDeclHandler": "start_namespace",
    "UnparsedEntityDeclHandler": "unparsed_declaration",
    "XmlDeclHandler": "xml_declaration",
}


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


class Handlers:
    __slots__ = (
        *FIELDS.values(),
        "default",
        "expands_entities",
        "orders_attributes",
        "omits_defaults",
        "is_buffered",
        "buffer_size",
        "buffer_used",
        "_buffer",
    )

    def __init__(self) -> None:
        for field in FIELDS.values():
            setattr(self, field, None)
        # Whichever of the two was set last. It is shown the markup that no other handler takes.
        self.default: Any = None
        self.expands_entities = True
        self.orders_attributes = False
        self.omits_defaults = False
        self.is_buffered = False
        self.buffer_size = USUAL_BUFFER_SIZE
        self.buffer_used = 0
        self._buffer = ""

    if TYPE_CHECKING:

        def __getattr__(self, field: str) -> Any: ...

    def copy(self) -> Self:
        other = type(self)()
        for field in self.__slots__:
            if field not in ("buffer_used", "_buffer"):
                setattr(other, field, getattr(self, field))
        return other

    def install(self, field: str, handler: Any) -> None:
        if field == "characters":
            self.flush()
        elif field.startswith("default"):
            self.default = handler
            self.expands_entities = field == "default_expanded"
        setattr(self, field, handler)

    def flush(self) -> None:
        if text := self._buffer:
            self._buffer = ""
            self.buffer_used = 0
            if self.characters is not None:
                self.characters(text)

    def hold(self, text: str) -> bool:
        """Adds text to the buffer, if there is one and it has room."""
        if (
            not self.is_buffered
            or (used := self.buffer_used + _size(text)) > self.buffer_size
        ):
            return False
        self._buffer += text
        self.buffer_used = used
        return True

    def write(self, text: str) -> None:
        if not self.hold(text):
            self.flush()
            if self.characters is not None and not self.hold(text):
                self.characters(text)

    def call(self, handler: Any, *arguments: Any) -> Any:
        if handler is None:
            return None
        self.flush()
        return handler(*arguments)

    def tell(self, handler: Any, markup: str, *arguments: Any) -> None:
        """Calls a handler, or else the default one with the markup."""
        if handler is not None:
            self.call(handler, *arguments)
        elif markup:
            self.call(self.default, markup)
