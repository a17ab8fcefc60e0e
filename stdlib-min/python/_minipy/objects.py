"""Pickling, printing and other cold methods of the core types."""

import sys

from _minipy.arguments import type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MISSING: Any = object()
_HEAP_TYPE = 1 << 9


def _new_arguments(instance: Any) -> tuple[Any, Any]:
    cls = type(instance)
    if hasattr(cls, "__getnewargs_ex__"):
        pair = instance.__getnewargs_ex__()
        if not isinstance(pair, tuple):
            raise TypeError(
                f"__getnewargs_ex__ should return a tuple, not '{type_name(pair)}'"
            )
        if len(pair) != 2:
            raise ValueError(
                f"__getnewargs_ex__ should return a tuple of len 2, not {len(pair)}"
            )
        for item, place, kind in zip(pair, ("first", "second"), (tuple, dict)):
            if not isinstance(item, kind):
                wanted = f"must be a {kind.__name__}, not '{type_name(item)}'"
                raise TypeError(
                    f"{place} item of the tuple returned by __getnewargs_ex__ {wanted}"
                )
        return pair[0], pair[1]
    if not hasattr(cls, "__getnewargs__"):
        return None, None
    if not isinstance(args := instance.__getnewargs__(), tuple):
        raise TypeError(
            f"__getnewargs__ should return a tuple, not '{type_name(args)}'"
        )
    return args, None


def _qualified(cls: type) -> str:
    return (
        cls.__name__
        if cls.__module__ == "builtins" or cls.__flags__ & _HEAP_TYPE
        else f"{cls.__module__}.{cls.__name__}"
    )


def _reduce_by_new(instance: Any, copyreg: Any) -> Any:
    cls = type(instance)
    args, keywords = _new_arguments(instance)
    items = iter(instance) if isinstance(instance, list) else None
    pairs = iter(instance.items()) if isinstance(instance, dict) else None
    if (
        args is None
        and items is None
        and pairs is None
        and getattr(cls, "__getstate__") is object.__getstate__
    ):
        # Nothing would carry what a native base class stores.
        if any(not base.__flags__ & _HEAP_TYPE for base in cls.__mro__[:-1]):
            raise TypeError(f"cannot pickle '{_qualified(cls)}' object")
    if keywords:
        return (
            copyreg.__newobj_ex__,
            (cls, args, keywords),
            instance.__getstate__(),
            items,
            pairs,
        )
    return (
        copyreg.__newobj__,
        (cls, *(args or ())),
        instance.__getstate__(),
        items,
        pairs,
    )


def _copyreg() -> Any:
    return sys.modules.get("copyreg") or __import__("copyreg")


class Object:
    def __reduce__(self) -> Any:
        return _copyreg()._reduce_ex(self, 0)

    def __reduce_ex__(self, protocol: Any, /) -> Any:
        if not hasattr(type(protocol), "__index__"):
            raise TypeError(
                f"'{type_name(protocol)}' object cannot be interpreted as an integer"
            )
        if type(self).__reduce__ is not object.__reduce__:
            return self.__reduce__()
        return (
            _reduce_by_new(self, _copyreg())
            if protocol >= 2
            else _copyreg()._reduce_ex(self, protocol)
        )

    def __getstate__(self) -> Any:
        attributes = getattr(self, "__dict__", None)
        state = dict(attributes) if attributes else None
        names = type(self).__dict__.get("__slotnames__")
        if names is None:
            names = _copyreg()._slotnames(type(self))
        slots = {
            name: value
            for name in names
            if (value := getattr(self, name, _MISSING)) is not _MISSING
        }
        return (state, slots) if slots else state


class Module:
    def __repr__(self) -> str:
        return str(__import__("_frozen_importlib")._module_repr(self))


class Record:
    """A tuple with named fields, such as `os.stat_result`. Fields past its length are attributes only."""

    def __new__(cls: Any, sequence: Any, dict: Any = None) -> Any:
        try:
            values = list(sequence)
        except TypeError:
            raise TypeError("constructor requires a sequence") from None
        name, least, most = _qualified(cls), cls.n_sequence_fields, cls.n_fields
        if dict is not None and not isinstance(dict, type({})):
            raise TypeError(f"{name}() takes a dict as second arg, if any")
        if not least <= len(values) <= most:
            size = (
                f"a {least}"
                if least == most
                else f"an at least {least}"
                if len(values) < least
                else f"an at most {most}"
            )
            raise TypeError(
                f"{name}() takes {size}-sequence ({len(values)}-sequence given)"
            )
        rest = cls._attributes[len(values) :]
        if dict and not set(dict) <= set(rest):
            raise TypeError(f"{name}() got duplicate or unexpected field name(s)")
        return cls._of(cls, *values, *((dict or {}).get(field) for field in rest))

    def __repr__(self: Any) -> str:
        fields = ", ".join(
            f"{name}={value!r}" for name, value in zip(self.__match_args__, self)
        )
        return f"{type(self).__module__}.{type(self).__name__}({fields})".removeprefix(
            "builtins."
        )

    def __reduce__(self: Any) -> Any:
        return type(self), (
            tuple(self),
            {name: getattr(self, name) for name in self._attributes[len(self) :]},
        )

    def __replace__(self: Any, /, **changes: Any) -> Any:
        values = [changes.pop(name, getattr(self, name)) for name in self._attributes]
        if changes:
            raise TypeError(f"got unexpected field name(s): {list(changes)!r}")
        return self._of(type(self), *values)


class Locals:
    """`frame.f_locals` of a function. `copy` reads the variables and `__setitem__` writes one."""

    def __getitem__(self: Any, name: Any, /) -> Any:
        return self.copy()[name]

    def __contains__(self: Any, name: Any, /) -> bool:
        return name in self.copy()

    def __iter__(self: Any) -> Any:
        return iter(self.keys())

    def __reversed__(self: Any) -> Any:
        return self.keys()[::-1]

    def __len__(self: Any) -> int:
        return len(self.copy())

    def __eq__(self: Any, other: Any, /) -> Any:
        return (
            self.copy() == dict(other)
            if isinstance(other, (dict, type(self)))
            else NotImplemented
        )

    def __or__(self: Any, other: Any, /) -> Any:
        return (
            self.copy() | dict(other)
            if isinstance(other, (dict, type(self)))
            else NotImplemented
        )

    def __ror__(self: Any, other: Any, /) -> Any:
        return dict(other) | self.copy() if isinstance(other, dict) else NotImplemented

    def __repr__(self: Any) -> str:
        return repr(self.copy())

    def get(self: Any, name: Any, default: Any = None, /) -> Any:
        return self.copy().get(name, default)

    def keys(self: Any) -> list[Any]:
        return list(self.copy())

    def values(self: Any) -> list[Any]:
        return list(self.copy().values())

    def items(self: Any) -> list[Any]:
        return list(self.copy().items())

    def update(self: Any, other: Any, /) -> None:
        for name, value in other.items():
            self[name] = value

    def setdefault(self: Any, name: Any, default: Any = None, /) -> Any:
        if name not in self:
            self[name] = default
        return self[name]

    def pop(self: Any, name: Any, /, *default: Any) -> Any:
        if name in self and name not in self._added():
            raise ValueError("cannot remove local variables from FrameLocalsProxy")
        return self._added().pop(name, *default)

    def __delitem__(self: Any, name: Any, /) -> None:
        self.pop(name)


async def _await(awaitable: Any) -> Any:
    return await awaitable


class NextOrDefault:
    """What `anext(iterator, default)` returns."""

    def __init__(self, step: Any, default: Any) -> None:
        self._step, self._default = step, default
        self._driver: Any = None

    def _resume(self, method: str, *args: Any) -> Any:
        if self._driver is None:
            self._driver = _await(self._step).__await__()
        try:
            return getattr(self._driver, method)(*args)
        except StopAsyncIteration:
            raise StopIteration(self._default) from None

    def __await__(self) -> Any:
        return self

    __iter__ = __await__

    def __next__(self) -> Any:
        return self._resume("send", None)

    def send(self, value: Any) -> Any:
        return self._resume("send", value)

    def throw(self, *error: Any) -> Any:
        return self._resume("throw", *error)

    def close(self) -> Any:
        return self._resume("close")


class Operators:
    @staticmethod
    def length_hint(container: Any, default: Any = 0, /) -> Any:
        if not isinstance(default, int):
            raise TypeError(
                f"'{type_name(default)}' object cannot be interpreted as an integer"
            )
        for measure in (
            len,
            lambda value: type(value).__length_hint__(value)
            if hasattr(type(value), "__length_hint__")
            else default,
        ):
            try:
                hint: Any = measure(container)
                break
            except TypeError:
                hint = NotImplemented
        if hint is NotImplemented:
            return default
        if not isinstance(hint, int):
            raise TypeError(
                f"__length_hint__ must be an integer, not {type_name(hint)}"
            )
        if hint < 0:
            raise ValueError("__length_hint__() should return >= 0")
        return hint
