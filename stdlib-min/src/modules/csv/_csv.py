"""CSV dialects, readers and writers. `_csv_rows` splits and joins the rows."""

from _csv_rows import Error, RowReader, RowWriter

from _minipy.arguments import type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, NoReturn, Self

QUOTE_MINIMAL = 0
QUOTE_ALL = 1
QUOTE_NONNUMERIC = 2
QUOTE_NONE = 3
QUOTE_STRINGS = 4
QUOTE_NOTNULL = 5

_DEFAULTS = {
    "delimiter": ",",
    "doublequote": True,
    "escapechar": None,
    "lineterminator": "\r\n",
    "quotechar": '"',
    "quoting": QUOTE_MINIMAL,
    "skipinitialspace": False,
    "strict": False,
}
_CHARACTERS = ("delimiter", "escapechar", "quotechar")
_SWITCHES = ("doublequote", "skipinitialspace", "strict")
_ABSENT: Any = object()

_dialects: dict[str, Dialect] = {}
_field_limit = 128 * 1024


def _check_character_type(name: str, value: Any) -> None:
    is_optional = name != "delimiter"
    if value is None and is_optional:
        return
    if not isinstance(value, str):
        found = type_name(value)
    elif len(value) != 1:
        found = f"a string of length {len(value)}"
    else:
        return
    wanted = "a unicode character or None" if is_optional else "a unicode character"
    raise TypeError(f'"{name}" must be {wanted}, not {found}')


def _check_types(options: dict[str, Any]) -> None:
    for name in _CHARACTERS:
        _check_character_type(name, options[name])
    if not isinstance(options["lineterminator"], str):
        found = type_name(options["lineterminator"])
        raise TypeError(f'"lineterminator" must be a string, not {found}')
    if type(options["quoting"]) is not int:
        raise TypeError('"quoting" must be an integer')
    if not QUOTE_MINIMAL <= options["quoting"] <= QUOTE_NOTNULL:
        raise TypeError('bad "quoting" value')


def _check_clashes(options: dict[str, Any]) -> None:
    """No character may have two meanings."""
    meanings: dict[str, str] = {}
    for name in _CHARACTERS:
        character = options[name]
        if character is None:
            continue
        is_skipped = (
            character == " " and name != "delimiter" and options["skipinitialspace"]
        )
        if character in "\r\n" or is_skipped:
            raise ValueError(f"bad {name} value")
        if character in options["lineterminator"]:
            raise ValueError(f"bad {name} or lineterminator value")
        if character in meanings:
            raise ValueError(f"bad {meanings[character]} or {name} value")
        meanings[character] = name


def _chosen_options(dialect: Any, given: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, and the dialect's for the rest."""
    for name in given:
        if name not in _DEFAULTS:
            raise TypeError(
                f"this function got an unexpected keyword argument '{name}'"
            )
    if isinstance(dialect, str):
        dialect = get_dialect(dialect)

    chosen = dict(given)
    for name in _DEFAULTS:
        if (
            name not in given
            and (value := getattr(dialect, name, _ABSENT)) is not _ABSENT
        ):
            chosen[name] = value
    return chosen


class Dialect:
    """The settings of a format, which have been checked and cannot change."""

    __slots__ = tuple(_DEFAULTS)

    def __init__(self, dialect: Any = None, **given: Any) -> None:
        chosen = _chosen_options(dialect, given)
        options = _DEFAULTS | chosen
        for name in _SWITCHES:
            options[name] = bool(options[name])

        _check_types(options)
        if options["quotechar"] is None and options["quoting"] != QUOTE_NONE:
            if "quoting" in chosen:
                raise TypeError("quotechar must be set if quoting enabled")
            options["quoting"] = QUOTE_NONE
        _check_clashes(options)

        for name, value in options.items():
            object.__setattr__(self, name, value)

    def __setattr__(self, name: str, value: Any = None) -> NoReturn:
        raise AttributeError(
            f"attribute '{name}' of '_csv.Dialect' objects is not writable"
        )

    __delattr__ = __setattr__

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        raise TypeError("cannot pickle 'Dialect' instances")


class reader:
    """An iterator over the rows in an iterable of lines. Each row is a list of fields."""

    def __init__(
        self, iterable: Iterable[str], /, dialect: Any = None, **options: Any
    ) -> None:
        self._lines = iter(iterable)
        self.dialect = Dialect(dialect, **options)
        self._rows = RowReader(self.dialect)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return self._rows.read(self._lines, _field_limit)

    @property
    def line_num(self) -> int:
        return int(self._rows.line_num)


class writer:
    """Writes rows as lines, to anything that has a `write` method."""

    def __init__(self, file: Any, /, dialect: Any = None, **options: Any) -> None:
        self._write: Any = getattr(file, "write", None)
        if not callable(self._write):
            raise TypeError('argument 1 must have a "write" method')
        self.dialect = Dialect(dialect, **options)
        self._rows = RowWriter(self.dialect)

    def writerow(self, row: Iterable[Any], /) -> Any:
        """Write one row, and return what `write` returns."""
        return self._write(self._rows.line(row))

    def writerows(self, rows: Iterable[Iterable[Any]], /) -> None:
        """Write each row of an iterable."""
        for row in rows:
            self._write(self._rows.line(row))


Reader = reader
Writer = writer


def register_dialect(name: str, dialect: Any = None, /, **options: Any) -> None:
    """Give a name to a dialect."""
    if not isinstance(name, str):
        raise TypeError("dialect name must be a string")
    _dialects[name] = Dialect(dialect, **options)


def get_dialect(name: str) -> Dialect:
    """Return the dialect that has this name."""
    if name not in _dialects:
        raise Error("unknown dialect")
    return _dialects[name]


def unregister_dialect(name: str) -> None:
    """Forget the dialect that has this name."""
    if _dialects.pop(name, None) is None:
        raise Error("unknown dialect")


def list_dialects() -> list[str]:
    """Return the names of all dialects."""
    return list(_dialects)


def field_size_limit(new_limit: int = _ABSENT) -> int:
    """Return the length of the longest field that may be read, and set it if one is given."""
    global _field_limit
    previous = _field_limit
    if new_limit is not _ABSENT:
        if type(new_limit) is not int:
            raise TypeError("limit must be an integer")
        _field_limit = new_limit
    return previous
