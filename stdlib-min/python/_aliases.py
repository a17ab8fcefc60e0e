"""The parts of built-in types that are rarely needed, and so are loaded on demand."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def describe(annotation: Any) -> str:
    if isinstance(annotation, list):
        return f"[{', '.join(map(describe, annotation))}]"
    if isinstance(annotation, type):
        return "None" if annotation is type(None) else repr(annotation).split("'")[1]
    return "..." if annotation is ... else repr(annotation)


class Parameterized:
    __args__: tuple[Any, ...]

    @property
    def __parameters__(self) -> tuple[Any, ...]:
        found = ([arg] if hasattr(arg, "__typing_subst__") else getattr(arg, "__parameters__", ()) for arg in self.__args__)
        return tuple(dict.fromkeys(parameter for group in found for parameter in group))

    def _substituted(self, given: Any) -> tuple[Any, ...]:
        values = dict(zip(self.__parameters__, given if isinstance(given, tuple) else (given,), strict=True))

        def substitute(arg: Any) -> Any:
            inner = () if isinstance(arg, type) else getattr(arg, "__parameters__", ())
            return arg[tuple(values[name] for name in inner)] if inner else values.get(arg, arg)

        return tuple(map(substitute, self.__args__))

    def __or__(self, other: Any) -> Any:
        return union(self, other)

    def __ror__(self, other: Any) -> Any:
        return union(other, self)


class GenericAlias(Parameterized):
    __module__ = "types"
    __origin__: Any

    def __new__(cls, origin: Any, args: Any) -> "GenericAlias":
        self = super().__new__(cls)
        self.__origin__, self.__args__ = origin, args if isinstance(args, tuple) else (args,)
        return self

    def __getattr__(self, name: str) -> Any:
        if name in ("__bases__", "__origin__", "__copy__", "__deepcopy__"):
            raise AttributeError(name)
        return getattr(self.__origin__, name)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self.__origin__(*args, **keywords)

    def __getitem__(self, given: Any) -> "GenericAlias":
        return GenericAlias(self.__origin__, self._substituted(given))

    def __mro_entries__(self, bases: Any) -> tuple[Any]:
        return (self.__origin__,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GenericAlias) and (self.__origin__, self.__args__) == (other.__origin__, other.__args__)

    def __hash__(self) -> int:
        return hash((self.__origin__, self.__args__))

    def __repr__(self) -> str:
        return f"{describe(self.__origin__)}[{', '.join(map(describe, self.__args__)) or '()'}]"


class Union(Parameterized):
    __module__ = "typing"

    def __class_getitem__(cls, given: Any) -> Any:
        members: list[Any] = []
        for member in given if isinstance(given, tuple) else (given,):
            parts = member.__args__ if isinstance(member, Union) else [type(None) if member is None else member]
            members += [part for part in parts if part not in members]
        self = cls()
        self.__args__ = tuple(members)
        return self if len(members) > 1 else members[0]

    def __getitem__(self, given: Any) -> Any:
        return Union.__class_getitem__(self._substituted(given))

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, self.__args__)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Union) and set(self.__args__) == set(other.__args__)

    def __hash__(self) -> int:
        return hash(frozenset(self.__args__))

    def __repr__(self) -> str:
        return " | ".join(map(describe, self.__args__))


def union(*members: Any) -> Any:
    are_types = all(member is None or isinstance(member, (type, Parameterized)) for member in members)
    return Union.__class_getitem__(members) if are_types else NotImplemented


class SimpleNamespace:
    __module__ = "types"

    def __init__(self, mapping: Any = (), /, **attributes: Any) -> None:
        self.__dict__.update(mapping, **attributes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SimpleNamespace) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"namespace({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


def sys_attribute(name: str) -> SimpleNamespace:
    fields: dict[str, Any] = {
        "implementation": {"name": "minipy", "cache_tag": None},
        "hash_info": {"width": 64, "modulus": 2**61 - 1, "inf": 314159, "nan": 0, "imag": 1000003},
        "float_info": {"max": 1.7976931348623157e308, "min": 2.0**-1022, "epsilon": 2.0**-52, "dig": 15, "mant_dig": 53},
    }
    setattr(sys, name, namespace := SimpleNamespace(fields[name]))
    return namespace


def reduce(instance: Any) -> Any:
    """`object.__reduce_ex__`."""
    if hasattr(type(instance), "__reduce__"):
        return instance.__reduce__()
    copyreg, kind = __import__("copyreg"), type(instance)
    if isinstance(instance, (set, frozenset, BaseException)):
        return kind, instance.args if isinstance(instance, BaseException) else (list(instance),), getattr(instance, "__dict__", None)
    immutable = [(base(instance),) for base in (tuple, str, int, float) if isinstance(instance, base)]
    args = instance.__getnewargs__() if hasattr(instance, "__getnewargs__") else immutable[0] if immutable else ()
    slots = {name: getattr(instance, name) for name in copyreg._slotnames(kind) if hasattr(instance, name)}
    state = getattr(instance, "__dict__", None) or None
    state = instance.__getstate__() if hasattr(instance, "__getstate__") else (state, slots) if slots else state
    items = iter(instance) if isinstance(instance, list) else None
    return copyreg.__newobj__, (kind, *args), state, items, iter(instance.items()) if isinstance(instance, dict) else None
