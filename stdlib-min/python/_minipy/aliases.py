"""`list[int]` and `int | str`."""

import sys

from _runtime import seal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _show(argument: Any) -> str:
    if argument is ...:
        return "..."
    if argument is type(None):
        return "None"
    if type(argument) is list:
        return f"[{', '.join(map(_show, argument))}]"
    if hasattr(argument, "__origin__") and hasattr(argument, "__args__"):
        return repr(argument)
    name, module = (
        getattr(argument, "__qualname__", None),
        getattr(argument, "__module__", None),
    )
    if name is None or module is None:
        return repr(argument)
    return str(name) if module == "builtins" else f"{module}.{name}"


def _parameters_in(arguments: Any) -> tuple[Any, ...]:
    found: dict[int, Any] = {}
    for argument in arguments:
        if isinstance(argument, type):
            continue
        if hasattr(argument, "__typing_subst__"):
            inner: Any = (argument,)
        elif isinstance(argument, (tuple, list)):
            inner = _parameters_in(argument)
        else:
            inner = getattr(argument, "__parameters__", None)
        if isinstance(inner, tuple):
            found.update((id(parameter), parameter) for parameter in inner)
    return tuple(found.values())


def _spread(given: Any) -> Any:
    for item in given if isinstance(given, tuple) else (given,):
        inner = (
            None
            if isinstance(item, type)
            else getattr(item, "__typing_unpacked_tuple_args__", None)
        )
        if isinstance(inner, tuple) and not (inner and inner[-1] is ...):
            yield from inner
        else:
            yield item


def _replace(arguments: Any, values: dict[int, Any]) -> Any:
    for argument in arguments:
        if isinstance(argument, type):
            yield argument
            continue
        if isinstance(argument, (tuple, list)):
            yield (list if isinstance(argument, list) else tuple)(
                _replace(argument, values)
            )
            continue
        is_unpacked = getattr(argument, "__typing_is_unpacked_typevartuple__", False)
        if hasattr(argument, "__typing_subst__"):
            argument = argument.__typing_subst__(values[id(argument)])
        elif (
            isinstance(inner := getattr(argument, "__parameters__", None), tuple)
            and inner
        ):
            filled: list[Any] = []
            for parameter in inner:
                value = values.get(id(parameter), parameter)
                filled += (
                    value
                    if isinstance(value, tuple) and hasattr(type(parameter), "__iter__")
                    else [value]
                )
            argument = argument[tuple(filled)]
        yield from argument if is_unpacked else (argument,)


def _substitute(alias: Any, given: Any) -> tuple[Any, ...]:
    if not (parameters := alias.__parameters__):
        raise TypeError(f"{alias!r} is not a generic class")
    given = tuple(_spread(given))
    for parameter in parameters:
        if prepare := getattr(parameter, "__typing_prepare_subst__", None):
            given = prepare(alias, given)
    if len(given) != len(parameters):
        excess = "many" if len(given) > len(parameters) else "few"
        raise TypeError(
            f"Too {excess} arguments for {alias!r}; actual {len(given)}, expected {len(parameters)}"
        )
    return tuple(
        _replace(
            alias.__args__,
            {id(parameter): value for parameter, value in zip(parameters, given)},
        )
    )


_OWN_ATTRIBUTES = frozenset(
    "__class__ __bases__ __origin__ __args__ __unpacked__ __parameters__ __typing_unpacked_tuple_args__ __mro_entries__ "
    "__reduce_ex__ __reduce__ __copy__ __deepcopy__".split()
)


class GenericAlias:
    """A generic class with its type arguments, such as list[int]."""

    __module__ = "types"
    __slots__ = ("__origin__", "__args__", "__unpacked__", "__weakref__")
    __origin__: Any
    __args__: Any
    __unpacked__: bool

    def __new__(cls, origin: Any, arguments: Any, /) -> Any:
        return _alias(
            cls,
            origin,
            arguments if isinstance(arguments, tuple) else (arguments,),
            False,
        )

    def __getattribute__(self, name: str) -> Any:
        if name in _OWN_ATTRIBUTES:
            return object.__getattribute__(self, name)
        return getattr(object.__getattribute__(self, "__origin__"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _OWN_ATTRIBUTES:
            raise AttributeError("readonly attribute")
        object.__setattr__(self, name, value)

    @property
    def __parameters__(self) -> tuple[Any, ...]:
        return _parameters_in(self.__args__)

    @property
    def __typing_unpacked_tuple_args__(self) -> Any:
        return self.__args__ if self.__unpacked__ and self.__origin__ is tuple else None

    def __getitem__(self, given: Any) -> Any:
        return _alias(
            GenericAlias, self.__origin__, _substitute(self, given), self.__unpacked__
        )

    def __repr__(self) -> str:
        return f"{'*' * self.__unpacked__}{_show(self.__origin__)}[{', '.join(map(_show, self.__args__)) or '()'}]"

    def __hash__(self) -> int:
        return hash(self.__origin__) ^ hash(self.__args__)

    def __eq__(self, other: Any) -> Any:
        if not isinstance(other, GenericAlias):
            return NotImplemented
        return (self.__unpacked__, self.__origin__, self.__args__) == (
            other.__unpacked__,
            other.__origin__,
            other.__args__,
        )

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        instance = self.__origin__(*args, **keywords)
        try:
            instance.__orig_class__ = self
        except (AttributeError, TypeError):
            pass
        return instance

    def __mro_entries__(self, bases: Any) -> Any:
        return (self.__origin__,)

    def __instancecheck__(self, instance: Any) -> bool:
        raise TypeError("isinstance() argument 2 cannot be a parameterized generic")

    def __subclasscheck__(self, cls: Any) -> bool:
        raise TypeError("issubclass() argument 2 cannot be a parameterized generic")

    def __reduce__(self) -> Any:
        if self.__unpacked__:
            return next, (iter(GenericAlias(self.__origin__, self.__args__)),)
        return type(self), (self.__origin__, self.__args__)

    def __dir__(self) -> list[str]:
        return list(
            {*dir(self.__origin__), *_OWN_ATTRIBUTES}
            - {"__bases__", "__copy__", "__deepcopy__"}
        )

    def __iter__(self) -> Any:
        return iter((_alias(GenericAlias, self.__origin__, self.__args__, True),))

    def __or__(self, other: Any) -> Any:
        return union(self, other)

    def __ror__(self, other: Any) -> Any:
        return union(other, self)


def _alias(cls: Any, *fields: Any) -> Any:
    alias = object.__new__(cls)
    for name, value in zip(GenericAlias.__slots__, fields):
        object.__setattr__(alias, name, value)
    return alias


def _can_be_joined(value: Any) -> bool:
    if value is None or isinstance(value, (type, GenericAlias, Union)):
        return True
    return (
        "_typing" in sys.modules and type(value) is sys.modules["_typing"].TypeAliasType
    )


def _is_hashable(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def _join(given: Any, check: bool) -> Any:
    members: list[Any] = []
    for item in given:
        if check and not _can_be_joined(item):
            item = __import__("typing")._type_check(
                item, "Union[arg, ...]: each arg must be a type."
            )
        for member in (
            item.__args__
            if type(item) is Union
            else (type(None) if item is None else item,)
        ):
            if not any(
                member is known
                or _is_hashable(member) == _is_hashable(known)
                and member == known
                for known in members
            ):
                members.append(member)
    if not members:
        raise TypeError("Cannot take a Union of no types.")
    if len(members) == 1:
        return members[0]
    joined = object.__new__(Union)
    object.__setattr__(joined, "__args__", tuple(members))
    return joined


def union(left: Any, right: Any) -> Any:
    return (
        _join((left, right), False)
        if _can_be_joined(left) and _can_be_joined(right)
        else NotImplemented
    )


class Union:
    """One of several types, such as int | str."""

    __module__ = "typing"
    __slots__ = ("__args__", "__weakref__")
    __args__: Any

    def __new__(cls, *args: Any, **keywords: Any) -> Any:
        raise TypeError("cannot create 'typing.Union' instances")

    def __class_getitem__(cls, members: Any) -> Any:
        return _join(members if type(members) is tuple else (members,), True)

    def __getattr__(self, name: str) -> Any:
        if name in ("__name__", "__qualname__"):
            return "Union"
        raise AttributeError(f"'typing.Union' object has no attribute '{name}'")

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("readonly attribute")

    @property
    def __origin__(self) -> Any:
        return Union

    @property
    def __parameters__(self) -> tuple[Any, ...]:
        return _parameters_in(self.__args__)

    def __getitem__(self, given: Any) -> Any:
        return _join(_substitute(self, given), True)

    def __repr__(self) -> str:
        return " | ".join(map(_show, self.__args__))

    def __hash__(self) -> int:
        return hash(frozenset(self.__args__))

    def __eq__(self, other: Any) -> Any:
        if type(other) is not Union:
            return NotImplemented
        return len(self.__args__) == len(other.__args__) and all(
            member in other.__args__ for member in self.__args__
        )

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(instance, self.__args__)

    def __subclasscheck__(self, cls: Any) -> bool:
        return issubclass(cls, self.__args__)

    def __mro_entries__(self, bases: Any) -> Any:
        raise TypeError(f"Cannot subclass {self!r}")

    def __or__(self, other: Any) -> Any:
        return _join((self, other), True)

    def __ror__(self, other: Any) -> Any:
        return _join((other, self), True)


seal(GenericAlias, False)
seal(Union, True)
