"""`list[int]` and `int | str`."""

import sys

from _runtime import seal

from _minipy.type_arguments import is_class, parameters_in, show, substitute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# An alias takes all its other attributes from its origin.
_OWN_ATTRIBUTES = frozenset(
    {
        "__args__",
        "__class__",
        "__mro_entries__",
        "__origin__",
        "__parameters__",
        "__reduce__",
        "__reduce_ex__",
        "__typing_unpacked_tuple_args__",
        "__unpacked__",
    }
)
# With these, an alias would pass for a class, or be copied as its origin's instances are.
_WITHHELD_ATTRIBUTES = frozenset({"__bases__", "__copy__", "__deepcopy__"})

_initialize = object.__setattr__


def _make_alias(cls: Any, origin: Any, arguments: Any, is_unpacked: bool) -> Any:
    alias = object.__new__(cls)
    _initialize(alias, "__origin__", origin)
    _initialize(alias, "__args__", arguments)
    _initialize(alias, "__unpacked__", is_unpacked)
    return alias


def _show_argument(argument: Any) -> str:
    if type(argument) is not list:
        return show(argument)
    # If showing an item shortens the list, that is an IndexError, as in CPython.
    items = [show(argument[index]) for index in range(len(argument))]
    return f"[{', '.join(items)}]"


class GenericAlias:
    """A generic class with its type arguments, such as list[int]."""

    __module__ = "types"
    __slots__ = ("__origin__", "__args__", "__unpacked__", "__weakref__")
    __origin__: Any
    __args__: Any
    __unpacked__: bool

    def __new__(cls, origin: Any, arguments: Any, /) -> Any:
        if not isinstance(arguments, tuple):
            arguments = (arguments,)
        return _make_alias(cls, origin, arguments, False)

    def __getattribute__(self, name: str) -> Any:
        if name in _OWN_ATTRIBUTES or name in _WITHHELD_ATTRIBUTES:
            return object.__getattribute__(self, name)
        return getattr(object.__getattribute__(self, "__origin__"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _OWN_ATTRIBUTES:
            raise AttributeError("readonly attribute")
        object.__setattr__(self, name, value)

    def __dir__(self) -> list[str]:
        return list(_OWN_ATTRIBUTES.union(dir(self.__origin__)))

    @property
    def __parameters__(self) -> tuple[Any, ...]:
        return parameters_in(self.__args__)

    @property
    def __typing_unpacked_tuple_args__(self) -> Any:
        return self.__args__ if self.__unpacked__ and self.__origin__ is tuple else None

    def __getitem__(self, given: Any) -> Any:
        arguments = substitute(self, given)
        return _make_alias(GenericAlias, self.__origin__, arguments, self.__unpacked__)

    def __repr__(self) -> str:
        star = "*" if self.__unpacked__ else ""
        origin = show(self.__origin__)
        arguments = ", ".join(map(_show_argument, self.__args__)) or "()"
        return f"{star}{origin}[{arguments}]"

    def __hash__(self) -> int:
        return hash(self.__origin__) ^ hash(self.__args__)

    def __eq__(self, other: Any) -> Any:
        if not issubclass(type(other), GenericAlias):
            return NotImplemented
        ours = self.__unpacked__, self.__origin__, self.__args__
        return ours == (other.__unpacked__, other.__origin__, other.__args__)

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

    def __iter__(self) -> Any:
        return _Unpacking(self)

    def __or__(self, other: Any) -> Any:
        return union(self, other)

    def __ror__(self, other: Any) -> Any:
        return union(other, self)


class _Unpacking:
    """Gives one item: the alias with a star."""

    __slots__ = ("_alias",)

    def __init__(self, alias: GenericAlias) -> None:
        self._alias: GenericAlias | None = alias

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        alias = self._alias
        if alias is None:
            raise StopIteration
        self._alias = None
        return _make_alias(GenericAlias, alias.__origin__, alias.__args__, True)

    def __reduce__(self) -> Any:
        return iter, (() if self._alias is None else self._alias,)


def _can_be_joined(value: Any) -> bool:
    if value is None or is_class(value):
        return True
    if issubclass(type(value), (GenericAlias, Union)):
        return True
    typing = sys.modules.get("_typing")
    return typing is not None and type(value) is typing.TypeAliasType


def _checked(member: Any) -> Any:
    if _can_be_joined(member):
        return member
    complaint = "Union[arg, ...]: each arg must be a type."
    return __import__("typing")._type_check(member, complaint)


class _Members:
    """The members of a union that is being made, in order and without repeats."""

    def __init__(self) -> None:
        self.all: list[Any] = []
        self.hashable: set[Any] = set()
        self.unhashable: list[Any] = []

    def add(self, member: Any) -> None:
        if type(member) is Union:
            for inner in member.__args__:
                self.add(inner)
        elif member is None:
            self.add(type(None))
        elif self._note(member):
            self.all.append(member)

    def _note(self, member: Any) -> bool:
        """Tells whether it is new."""
        try:
            hash(member)
        except Exception:
            if member in self.unhashable:
                return False
            self.unhashable.append(member)
        else:
            if member in self.hashable:
                return False
            self.hashable.add(member)
        return True


def _join(given: Any) -> Any:
    members = _Members()
    for member in given:
        members.add(_checked(member))
    if not members.all:
        raise TypeError("Cannot take a Union of no types.")
    if len(members.all) == 1:
        return members.all[0]

    joined = object.__new__(Union)
    _initialize(joined, "__args__", tuple(members.all))
    _initialize(joined, "_hashable", frozenset(members.hashable))
    _initialize(joined, "_unhashable", tuple(members.unhashable))
    return joined


def union(left: Any, right: Any) -> Any:
    """`left | right`, for classes and aliases."""
    if not (_can_be_joined(left) and _can_be_joined(right)):
        return NotImplemented
    return _join((left, right))


class Union:
    """One of several types, such as int | str."""

    __module__ = "typing"
    __slots__ = ("__args__", "_hashable", "_unhashable", "__weakref__")
    __args__: tuple[Any, ...]
    _hashable: frozenset[Any]
    _unhashable: tuple[Any, ...]

    def __new__(cls, *args: Any, **keywords: Any) -> Any:
        raise TypeError("cannot create 'typing.Union' instances")

    def __class_getitem__(cls, members: Any) -> Any:
        return _join(members if type(members) is tuple else (members,))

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
        return parameters_in(self.__args__)

    def __getitem__(self, given: Any) -> Any:
        return _join(substitute(self, given))

    def __repr__(self) -> str:
        return " | ".join(map(show, self.__args__))

    def __hash__(self) -> int:
        if self._unhashable:
            # This raises the member's own error, unless it has become hashable since.
            hash(self._unhashable)
            count = len(self._unhashable)
            raise TypeError(f"union contains {count} unhashable elements")
        return hash(self._hashable)

    def __eq__(self, other: Any) -> Any:
        if type(other) is not Union:
            return NotImplemented
        return (
            self._hashable == other._hashable
            and len(self._unhashable) == len(other._unhashable)
            and all(member in other._unhashable for member in self._unhashable)
        )

    def __instancecheck__(self, instance: Any) -> bool:
        return isinstance(instance, self.__args__)

    def __subclasscheck__(self, cls: Any) -> bool:
        return issubclass(cls, self.__args__)

    def __mro_entries__(self, bases: Any) -> Any:
        raise TypeError(f"Cannot subclass {self!r}")

    def __or__(self, other: Any) -> Any:
        return _join((self, other))

    def __ror__(self, other: Any) -> Any:
        return _join((other, self))


seal(GenericAlias, False)
seal(Union, True)
