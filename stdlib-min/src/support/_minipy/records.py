"""The methods of tuples with named items, such as `os.stat_result`. See `Class::record`."""

import builtins

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__name__}".removeprefix("builtins.")


def _check_length(cls: Any, length: int) -> None:
    least = cls.n_sequence_fields
    most = cls.n_fields
    if least <= length <= most:
        return

    if least == most:
        wanted = f"a {least}"
    elif length < least:
        wanted = f"an at least {least}"
    else:
        wanted = f"an at most {most}"
    raise TypeError(f"{_name(cls)}() takes {wanted}-sequence ({length}-sequence given)")


def _fill_from_unnamed(cls: Any, values: list[Any]) -> None:
    """Unnamed items stand in for the first other fields, as whole seconds do for `st_atime`."""
    places = [place for place, name in enumerate(cls._field_names) if not name]
    for other, place in enumerate(places, cls.n_sequence_fields):
        if values[other] is None:
            values[other] = values[place]


class Record:
    """`_field_names` lists the items, and then the fields that are attributes only."""

    def __new__(cls: Any, sequence: Any, dict: Any = {}) -> Any:  # noqa: B006
        try:
            items = iter(sequence)
        except TypeError:
            raise TypeError("constructor requires a sequence") from None
        values = list(items)
        if not isinstance(dict, builtins.dict):
            raise TypeError(f"{_name(cls)}() takes a dict as second arg, if any")
        _check_length(cls, len(values))

        rest = cls._field_names[len(values) :]
        if not all(name in rest for name in dict):
            raise TypeError(f"{_name(cls)}() got duplicate or unexpected field name(s)")
        values += map(dict.get, rest)
        _fill_from_unnamed(cls, values)
        return cls._of(cls, *values)

    def __setattr__(self: Any, name: str, value: Any) -> None:
        if name in self._field_names:
            raise AttributeError("readonly attribute")
        object.__setattr__(self, name, value)

    def __delattr__(self: Any, name: str) -> None:
        if name in self._field_names:
            raise AttributeError("readonly attribute")
        object.__delattr__(self, name)

    def __repr__(self: Any) -> str:
        # As in CPython, an item without a name is shown under the next name that there is.
        names = filter(None, self._field_names)
        items = (f"{name}={item!r}" for item, name in zip(self, names, strict=False))
        return f"{_name(type(self))}({', '.join(items)})"

    def __reduce__(self: Any) -> Any:
        others = self._field_names[len(self) :]
        attributes = {name: getattr(self, name) for name in others}
        return type(self), (tuple(self), attributes)

    def __replace__(self: Any, /, **changes: Any) -> Any:
        if self.n_unnamed_fields:
            raise TypeError(
                f"__replace__() is not supported for {_name(type(self))} "
                "because it has unnamed field(s)"
            )
        values = [changes.pop(name, getattr(self, name)) for name in self._field_names]
        if changes:
            raise TypeError(f"got unexpected field name(s): {list(changes)!r}")
        return self._of(type(self), *values)
