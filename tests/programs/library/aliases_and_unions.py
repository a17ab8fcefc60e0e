"""`list[int]` and `int | str`."""

import collections.abc
import copy
import pickle
import types
import typing


def show(action):
    try:
        print(ascii(action()))
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


T = typing.TypeVar("T")
type Named = int


class Box:
    __class_getitem__ = classmethod(types.GenericAlias)
    size = 3


class Unhashable(type):
    __hash__ = None


class Odd(metaclass=Unhashable):
    pass


for action in (
    lambda: (dict[str, list[T]], dict[str, list[T]][int], dict[T, T].__parameters__, tuple[()], type[int]),
    lambda: (*tuple[int, ...], next(iter(list[int])) == list[int], Box[[int, str], ...]),
    lambda: (Box[int].size, Box[int]().__orig_class__, list[int]("ab"), Box[int].__name__),
    lambda: (len({list[int], list[int], list[str]}), list[int] != list[int], "__origin__" in dir(list[int])),
    lambda: types.new_class("Child", (list[int],)).__bases__,
    lambda: collections.abc.Callable[[T], int][str],
    lambda: list[int][str],
    lambda: isinstance([], list[int]),
    lambda: list[int].__bases__,
    lambda: types.GenericAlias(list, int, extra=1),
    lambda: (int | None | str | int, None | list[int], int | int, Named | None, (int | list[T])[str]),
    lambda: (int | str == str | int, hash(int | str) == hash(str | int), typing.Optional[int] == int | None),
    lambda: (typing.Union[int, "Later"], typing.Union[int], typing.get_origin(int | str), (int | str).__name__),
    lambda: ((int | str).__module__, typing.Union.__module__, typing.Union.__name__),
    lambda: (isinstance(None, int | None), isinstance(1.5, int | str), issubclass(bool, int | str)),
    lambda: (Odd | int | Odd, Odd | int == int | Odd),
    lambda: hash(Odd | int),
    lambda: int | 3,
    lambda: iter(int | str),
    lambda: typing.Union[()],
    lambda: typing.Union(),
    lambda: types.new_class("Child", (int | str,)),
    lambda: [pickle.loads(pickle.dumps(alias)) for alias in (list[T], *tuple[int], int | str)],
    lambda: copy.deepcopy(dict[str, int | None]),
):
    show(action)

print(sum(isinstance(value, int | None) and list[int].__origin__ is list for value in [1, None, "a"] * 200))
