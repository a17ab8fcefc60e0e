"""Adapting Python's objects for SQLite, converting its values back, and rows with names."""

from _minipy.arguments import expect, type_name
from _minipy.sql_errors import ProgrammingError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, Self

PARSE_DECLTYPES = 1
PARSE_COLNAMES = 2

MISSING: Any = object()

adapters: dict[tuple[type, Any], Any] = {}
converters: dict[str, Any] = {}
# Those of SQLite's own types that have an adapter. Usually there is none to look for.
adapted_plain_types: set[type] = set()


def refuse_pickling(self: Any) -> Any:
    module = "sqlite3." if type(self).__module__ == "sqlite3" else ""
    raise TypeError(f"cannot pickle '{module}{type_name(self)}' object")


class PrepareProtocol:
    """The protocol to which parameters are adapted."""

    __module__ = "sqlite3"

    def __init__(self, /, *args: Any, **keywords: Any) -> None:
        pass


def register_adapter(type: type, adapter: Any, /) -> None:
    """Have a function turn parameters of exactly this type into values that SQLite has."""
    if type in (int, float, str, bytes, None.__class__):
        adapted_plain_types.add(type)
    adapters[type, PrepareProtocol] = adapter


def register_converter(typename: str, converter: Any, /) -> None:
    """Have a function turn the bytes in columns of this type into objects."""
    converters[expect(typename, str, "register_converter() argument 1").upper()] = (
        converter
    )


def adapt(obj: Any, proto: Any = PrepareProtocol, alt: Any = MISSING, /) -> Any:
    """Adapt an object to a protocol, or return `alt`."""
    if (adapter := adapters.get((type(obj), proto))) is not None:
        return adapter(obj)
    for owner, name, other in (proto, "__adapt__", obj), (obj, "__conform__", proto):
        if (method := getattr(owner, name, None)) is not None:
            try:
                if (adapted := method(other)) is not None:
                    return adapted
            except TypeError:
                pass
    if alt is MISSING:
        raise ProgrammingError("can't adapt type")
    return alt


def adapt_parameter(value: Any) -> Any:
    return adapt(value, PrepareProtocol, value)


def _converter(name: str, declared: str | None, detect_types: int) -> Any:
    if detect_types & PARSE_COLNAMES:
        before, bracket, _ = name.partition("]")
        if bracket and "[" in before:
            if (
                converter := converters.get(before.rpartition("[")[2].upper())
            ) is not None:
                return converter
    if detect_types & PARSE_DECLTYPES and declared is not None:
        return converters.get(declared.partition(" ")[0].partition("(")[0].upper())
    return None


def detect(
    statement: Any, description: Any, detect_types: int
) -> tuple[Any, tuple[Any, ...]]:
    """The description without the types in its names, and a converter or None for each column."""
    columns = zip(description, statement.declared_types(), strict=False)
    found = tuple(
        _converter(name, declared, detect_types) for (name, *_), declared in columns
    )
    if detect_types & PARSE_COLNAMES:
        description = tuple((_without_type(name), *rest) for name, *rest in description)
    return description, found


def _without_type(name: str) -> str:
    before, bracket, _ = name.partition("[")
    return before.removesuffix(" ") if bracket else name


class Row:
    """A row whose values can also be found by their columns' names."""

    __module__ = "sqlite3"
    __slots__ = ("_description", "_data")
    _description: Any
    _data: tuple[Any, ...]
    # `sql_cursor` imports this module, and then says what its class is.
    _cursor_type: Any

    def __new__(cls, cursor: Any, data: tuple[Any, ...], /) -> Self:
        if not issubclass(type(cursor), cls._cursor_type):
            found = type_name(cursor)
            raise TypeError(f"Row() argument 1 must be sqlite3.Cursor, not {found}")
        if not isinstance(data, tuple):
            expect(data, tuple, "Row() argument 2")
        self = object.__new__(cls)
        self._description = cursor._description or ()
        self._data = data
        return self

    def keys(self) -> list[str]:
        """Return the names of the columns."""
        return [column[0] for column in self._description]

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            if not isinstance(key, slice) and not hasattr(key, "__index__"):
                raise IndexError("Index must be int or string")
            return self._data[key]

        folded = key.lower() if key.isascii() else None
        for position, column in enumerate(self._description):
            name = column[0]
            if name == key or (
                len(name) == len(key) and name.isascii() and name.lower() == folded
            ):
                return self._data[position]
        raise IndexError(
            "No item with that key"
            if self._description
            else f"No item with key {key!r}"
        )

    def __len__(self) -> int:
        return len(self._data)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._data)

    def __hash__(self) -> int:
        return hash(self._description) ^ hash(self._data)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Row):
            return NotImplemented
        return (
            bool(self._description == other._description) and self._data == other._data
        )

    __reduce__ = refuse_pickling
