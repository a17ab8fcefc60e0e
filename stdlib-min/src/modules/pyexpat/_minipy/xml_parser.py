"""`xmlparser`: the interface of Expat's parsers."""

from _minipy import xml_handlers
from _minipy.arguments import as_bytes, expect, index, type_name
from _minipy.xml_entities import Declarations, Limit
from _minipy.xml_errors import CODES, MESSAGES, ExpatError, Fault
from _minipy.xml_namespaces import Namespaces
from _minipy.xml_reader import CONTENT, DOCUMENT, SUBSET, Reader
from _minipy.xml_source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

# How many bytes are decoded at a time, and how many are asked of a file.
_LARGEST_PIECE = 1 << 20
_FILE_PIECE = 2048
_LARGEST_INT = 2**31 - 1


def _refuse_deletion(parser: Any) -> None:
    raise RuntimeError("Cannot delete attribute")


def _switch(field: str, doc: str) -> Any:
    def read(parser: Any) -> Any:
        return getattr(parser._reader.handlers, field)

    def write(parser: Any, value: Any) -> None:
        is_on = bool(value)
        if field == "is_buffered" and not is_on:
            parser._reader.handlers.flush()
        setattr(parser._reader.handlers, field, is_on)

    return property(read, write, _refuse_deletion, doc)


def _handler(field: str) -> Any:
    def read(parser: Any) -> Any:
        return getattr(parser._reader.handlers, field)

    def write(parser: Any, handler: Any) -> None:
        parser._reader.handlers.install(field, handler)

    return property(read, write, _refuse_deletion)


class xmlparser:
    """Reads one document or external entity, and calls handlers for what is in it."""

    __module__ = "pyexpat"
    __slots__ = (
        "_reader",
        "_intern",
        "_shows_prefixes",
        "_has_begun",
        "_is_busy",
        "_refusal",
        "_error",
    )
    _reader: Reader
    _intern: Any
    _shows_prefixes: bool
    _has_begun: bool
    _is_busy: bool
    # The name of the error that any more data would get, and of the last that was raised.
    _refusal: str | None
    _error: str | None

    def __new__(cls, /, *args: Any, **keywords: Any) -> Self:
        raise TypeError("cannot create 'pyexpat.xmlparser' instances")

    def _failure(self, name: str, message: str | None = None) -> ExpatError:
        line, column, _ = self._reader.source.position()
        error = ExpatError(message or f"{MESSAGES[name]}: line {line}, column {column}")
        error.code = CODES[name]
        error.offset = column
        error.lineno = line
        return error

    def _feed(self, data: bytes, is_final: bool) -> None:
        reader = self._reader
        if self._is_busy:
            raise RuntimeError("cannot call Parse() from within a handler")
        if self._refusal is None:
            self._has_begun = self._is_busy = True
            # It stays so if a handler raises.
            self._refusal = "FINISHED"
            try:
                reader.feed(data, is_final)
            except Fault as fault:
                self._refusal = fault.name
                if fault.index is not None:
                    reader.source.event = fault.index
            else:
                self._refusal = "FINISHED" if is_final else None
                return
            finally:
                self._is_busy = False
        self._error = self._refusal
        raise self._failure(self._refusal)

    def Parse(self, data: Any, isfinal: bool = False, /) -> int:
        """Read more of the document. `isfinal` says that it is the last."""
        if isinstance(data, str):
            data = str.encode(data)
            if not self._has_begun:
                self._reader.source.given_encoding = "utf-8"
        data = as_bytes(data)
        for start in range(0, len(data) or 1, _LARGEST_PIECE):
            end = start + _LARGEST_PIECE
            if start and end >= len(data):
                self._reader.stop_waiting()
            self._feed(data[start:end], bool(isfinal) and end >= len(data))
        self._reader.handlers.flush()
        return 1

    def ParseFile(self, file: Any, /) -> int:
        """Read the whole document from a binary file."""
        if (read := getattr(file, "read", None)) is None:
            raise TypeError("argument must have 'read' attribute")
        while True:
            data = read(_FILE_PIECE)
            if not isinstance(data, (bytes, bytearray)):
                raise TypeError(
                    f"read() did not return a bytes object (type={type_name(data)})"
                )
            if len(data) > _FILE_PIECE:
                raise ValueError(
                    f"read() returned too much data: {_FILE_PIECE} bytes requested, "
                    f"{len(data)} returned"
                )
            self._feed(bytes(data), not data)
            if not data:
                self._reader.handlers.flush()
                return 1

    def ExternalEntityParserCreate(
        self, context: str | None, encoding: Any = None, /
    ) -> xmlparser:
        """Return a parser for an external entity, which starts with this one's handlers."""
        subject = "ExternalEntityParserCreate() argument"
        if context is not None:
            expect(context, str, f"{subject} 1", "str or None")
        if encoding is not None:
            expect(encoding, str, f"{subject} 2")

        outer = self._reader
        separator = outer.namespaces and outer.namespaces.separator
        role = SUBSET if context is None else CONTENT
        parser = _assemble(
            role,
            encoding,
            separator,
            self._intern,
            outer.handlers.copy(),
            outer.declarations,
        )
        parser.namespace_prefixes = self._shows_prefixes
        parser._reader.reads_parameters = outer.reads_parameters
        parser._reader.defers_reparsing = outer.defers_reparsing
        parser._reader.adopt_context(context or "")
        return parser

    def SetBase(self, base: str, /) -> None:
        """Set what handlers are told that system ids are relative to."""
        self._reader.base = expect(base, str, "SetBase() argument")

    def GetBase(self) -> str | None:
        """Return what `SetBase` was given, or None."""
        return self._reader.base

    def GetInputContext(self) -> bytes | None:
        """Return the input from the present event on, or None outside a handler."""
        source = self._reader.source
        if not self._is_busy:
            return None
        return source.encode(source.text[source.event :])

    def SetParamEntityParsing(self, flag: int, /) -> int:
        """Say when to read parameter entities, and return whether it was not too late."""
        if self._has_begun and self._refusal is None:
            return 0
        self._reader.reads_parameters = index(flag)
        return 1

    def UseForeignDTD(self, flag: bool = True, /) -> None:
        """Have an external DTD asked for, even if the document names none."""
        if self._has_begun and self._refusal is None:
            raise self._failure("CANT_CHANGE_FEATURE_ONCE_PARSING")
        self._reader.uses_foreign_dtd = bool(flag)

    def SetReparseDeferralEnabled(self, flag: bool, /) -> None:
        """Say whether an unfinished token waits to be tried again until it has doubled."""
        self._reader.defers_reparsing = bool(flag)

    def GetReparseDeferralEnabled(self) -> bool:
        """Return whether an unfinished token waits to be tried again until it has doubled."""
        return self._reader.defers_reparsing

    def _check_root(self) -> None:
        if self._reader.role != DOCUMENT:
            raise self._failure("INVALID_ARGUMENT", "parser must be a root parser")

    def _set_threshold(self, limit: Limit, threshold: int) -> None:
        if (threshold := index(threshold)) < 0:
            raise ValueError("Cannot convert negative int")
        if threshold >= 2**64:
            raise OverflowError("int too big to convert")
        self._check_root()
        limit.threshold = threshold

    def _set_amplification(self, limit: Limit, factor: Any) -> None:
        if not hasattr(factor, "__float__") and not hasattr(factor, "__index__"):
            raise TypeError(f"must be real number, not {type_name(factor)}")
        if not float(factor) >= 1:
            raise self._failure("INVALID_ARGUMENT", "'max_factor' must be at least 1.0")
        self._check_root()
        limit.most_amplification = float(factor)

    def SetBillionLaughsAttackProtectionActivationThreshold(
        self, threshold: int, /
    ) -> None:
        """Set how much a document may always expand to."""
        self._set_threshold(self._reader.declarations.expansion, threshold)

    def SetBillionLaughsAttackProtectionMaximumAmplification(
        self, max_factor: float, /
    ) -> None:
        """Set how many times its own size a document may expand to, past the threshold."""
        self._set_amplification(self._reader.declarations.expansion, max_factor)

    def SetAllocTrackerActivationThreshold(self, threshold: int, /) -> None:
        """Set how much memory entities and an attribute's value may always take."""
        self._set_threshold(self._reader.declarations.memory, threshold)

    def SetAllocTrackerMaximumAmplification(self, max_factor: float, /) -> None:
        """Set how many times the document's size that memory may be, past the threshold."""
        self._set_amplification(self._reader.declarations.memory, max_factor)

    buffer_text = _switch(
        "is_buffered", "Whether adjacent pieces of text are reported as one."
    )
    ordered_attributes = _switch(
        "orders_attributes", "Whether attributes are given as a list."
    )
    specified_attributes = _switch(
        "omits_defaults", "Whether the DTD's defaults are left out."
    )

    @property
    def namespace_prefixes(self) -> bool:
        """Whether a name is followed by its prefix."""
        return self._shows_prefixes

    @namespace_prefixes.setter
    def namespace_prefixes(self, value: bool) -> None:
        self._shows_prefixes = bool(value)
        if self._reader.namespaces is not None and not self._has_begun:
            self._reader.namespaces.shows_prefixes = self._shows_prefixes

    @property
    def buffer_size(self) -> int:
        """How many bytes of text may be held back."""
        return self._reader.handlers.buffer_size

    @buffer_size.setter
    def buffer_size(self, size: int) -> None:
        if not isinstance(size, int):
            raise TypeError("buffer_size must be an integer")
        if size <= 0:
            raise ValueError("buffer_size must be greater than zero")
        if size > _LARGEST_INT:
            raise ValueError(f"buffer_size must not be greater than {_LARGEST_INT}")
        handlers = self._reader.handlers
        if size != handlers.buffer_size:
            handlers.flush()
            handlers.buffer_size = size
            handlers.is_buffered = True

    @property
    def buffer_used(self) -> int:
        """How many bytes of text are held back."""
        return self._reader.handlers.buffer_used

    @property
    def intern(self) -> Any:
        """The dict through which equal names become one object."""
        return self._intern

    @property
    def ErrorCode(self) -> int:
        """The code of the last error, or 0."""
        return 0 if self._error is None else CODES[self._error]

    @property
    def CurrentLineNumber(self) -> int:
        """The line of the present event or the error, from 1."""
        return self._reader.source.position()[0]

    @property
    def CurrentColumnNumber(self) -> int:
        """The column of the present event or the error, from 0."""
        return self._reader.source.position()[1]

    @property
    def CurrentByteIndex(self) -> int:
        """How many bytes come before the present event or the error."""
        return self._reader.source.position()[2] if self._has_begun else -1

    ErrorLineNumber = CurrentLineNumber
    ErrorColumnNumber = CurrentColumnNumber
    ErrorByteIndex = CurrentByteIndex

    def __reduce__(self) -> Any:
        raise TypeError("cannot pickle 'pyexpat.xmlparser' object")


for _name, _field in xml_handlers.FIELDS.items():
    setattr(xmlparser, _name, _handler(_field))


def _assemble(
    role: int,
    encoding: str | None,
    separator: str | None,
    intern: Any,
    handlers: xml_handlers.Handlers,
    declarations: Declarations,
) -> xmlparser:
    names = {} if intern is None else intern
    namespaces = None if separator is None else Namespaces(separator, names)
    parser = object.__new__(xmlparser)
    parser._reader = Reader(
        role, Source(encoding), handlers, declarations, namespaces, names
    )
    parser._intern = intern
    parser._shows_prefixes = parser._has_begun = parser._is_busy = False
    parser._refusal = parser._error = None
    return parser


def document_parser(
    encoding: str | None, separator: str | None, intern: Any
) -> xmlparser:
    return _assemble(
        DOCUMENT, encoding, separator, intern, xml_handlers.Handlers(), Declarations()
    )
