"""How `object` takes part in pickling and copying."""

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
        for item, place, kind in zip(
            pair, ("first", "second"), (tuple, dict), strict=True
        ):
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
    cls: Any = type(instance)
    args, keywords = _new_arguments(instance)
    items = iter(instance) if isinstance(instance, list) else None
    pairs = iter(instance.items()) if isinstance(instance, dict) else None
    if (
        args is None
        and items is None
        and pairs is None
        and cls.__getstate__ is object.__getstate__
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
