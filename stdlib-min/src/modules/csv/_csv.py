"""CSV dialects, readers and writers. `_csv_rows` splits and joins the rows."""

from _csv_rows import Error, Format

from _minipy.arguments import type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

QUOTE_MINIMAL, QUOTE_ALL, QUOTE_NONNUMERIC, QUOTE_NONE, QUOTE_STRINGS, QUOTE_NOTNULL = (
    range(6)
)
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
_dialects: dict[str, Any] = {}
_field_limit = 128 * 1024


def _check_characters(options: dict[str, Any]) -> None:
    taken: dict[str, str] = {}
    for name in ("delimiter", "escapechar", "quotechar"):
        if (value := options[name]) is None and name != "delimiter":
            continue
        if not isinstance(value, str) or len(value) != 1:
            found = (
                f"a string of length {len(value)}"
                if isinstance(value, str)
                else type_name(value)
            )
            raise TypeError(
                f'"{name}" must be a unicode character{"" if name == "delimiter" else " or None"}, not {found}'
            )
        if (
            value in "\r\n"
            or value == " "
            and name != "delimiter"
            and options["skipinitialspace"]
        ):
            raise ValueError(f"bad {name} value")
        if value in options["lineterminator"]:
            raise ValueError(f"bad {name} or lineterminator value")
        if taken.setdefault(value, name) != name:
            raise ValueError(f"bad {taken[value]} or {name} value")


class Dialect:
    __slots__ = tuple(_DEFAULTS)

    def __init__(self, dialect: Any = None, **given: Any) -> None:
        for name in given.keys() - _DEFAULTS:
            raise TypeError(
                f"this function got an unexpected keyword argument '{name}'"
            )
        dialect = get_dialect(dialect) if isinstance(dialect, str) else dialect
        options: dict[str, Any] = {
            name: given.get(name, getattr(dialect, name, usual))
            for name, usual in _DEFAULTS.items()
        }
        options |= {
            name: bool(options[name])
            for name in ("doublequote", "skipinitialspace", "strict")
        }
        if not isinstance(options["lineterminator"], str):
            raise TypeError(
                f'"lineterminator" must be a string, not {type_name(options["lineterminator"])}'
            )
        if type(options["quoting"]) is not int:
            raise TypeError('"quoting" must be an integer')
        if options["quoting"] not in range(6):
            raise TypeError('bad "quoting" value')
        _check_characters(options)
        if options["quotechar"] is None and options["quoting"] != QUOTE_NONE:
            if "quoting" in given or hasattr(dialect, "quoting"):
                raise TypeError("quotechar must be set if quoting enabled")
            options["quoting"] = QUOTE_NONE
        for name, value in options.items():
            object.__setattr__(self, name, value)

    def __setattr__(self, name: str, value: Any = None) -> None:
        raise AttributeError(
            f"attribute '{name}' of '_csv.Dialect' objects is not writable"
        )

    __delattr__ = __setattr__

    def __reduce_ex__(self, protocol: Any) -> Any:
        raise TypeError("cannot pickle 'Dialect' instances")


class reader:
    def __init__(self, iterable: Any, /, dialect: Any = None, **options: Any) -> None:
        self._lines, self.dialect = iter(iterable), Dialect(dialect, **options)
        self._format = Format(self.dialect)

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        return self._format.read(self._lines, _field_limit)

    @property
    def line_num(self) -> int:
        return int(self._format.line_num)


class writer:
    def __init__(self, file: Any, /, dialect: Any = None, **options: Any) -> None:
        self._write: Any = getattr(file, "write", None)
        if not callable(self._write):
            raise TypeError('argument 1 must have a "write" method')
        self.dialect = Dialect(dialect, **options)
        self._format = Format(self.dialect)

    def writerow(self, row: Any, /) -> Any:
        return self._write(self._format.line(row))

    def writerows(self, rows: Any, /) -> None:
        for row in rows:
            self._write(self._format.line(row))


Reader, Writer = reader, writer


def register_dialect(name: str, dialect: Any = None, /, **options: Any) -> None:
    if not isinstance(name, str):
        raise TypeError("dialect name must be a string")
    _dialects[name] = Dialect(dialect, **options)


def get_dialect(name: str) -> Any:
    if name not in _dialects:
        raise Error("unknown dialect")
    return _dialects[name]


def unregister_dialect(name: str) -> None:
    get_dialect(name)
    del _dialects[name]


def list_dialects() -> list[str]:
    return list(_dialects)


def field_size_limit(*new_limit: int) -> int:
    global _field_limit
    if [type(limit) for limit in new_limit] not in ([], [int]):
        raise TypeError("limit must be an integer")
    previous, _field_limit = _field_limit, (*new_limit, _field_limit)[0]
    return previous
