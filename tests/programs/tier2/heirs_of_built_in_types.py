"""A class that derives from a built-in one is served as that, for just as long as it changes nothing."""

import collections
import enum

TURNS = 400


def last(function):
    for _ in range(TURNS):
        try:
            result = function()
        except Exception as error:
            result = f"{type(error).__name__}: {error}"
    return result


# A built-in method that is kept under another's name does its own work.
class Lenient(dict):
    __getitem__ = dict.get


class Counting(list):
    __getitem__ = list.count
    __iter__ = list.__reversed__


class Short(tuple):
    __hash__ = tuple.__len__
    __contains__ = tuple.count


class Backward(int):
    __lt__ = int.__gt__
    __hash__ = int.__neg__
    __add__ = int.__sub__


class Unequal:
    __eq__ = object.__ne__
    __ne__ = object.__eq__
    __hash__ = None


class Misfit(dict):
    __len__ = list.__len__


lenient, counting, short, backward = (
    Lenient(a=1),
    Counting([1, 1, 2]),
    Short((1, 2)),
    Backward(3),
)
print(last(lambda: (lenient["a"], lenient["b"])))
print(last(lambda: (counting[1], list(counting), [*counting], tuple(counting))))
print(last(lambda: (hash(short), 1 in short, 5 in short)))
print(
    last(
        lambda: (backward < 5, 5 > backward, hash(backward), backward + 1, 1 + backward)
    )
)
print(last(lambda: (lambda same: same != same)(Unequal())))
print(last(lambda: len(Misfit())).partition(":")[0])


# Each method is replaced in turn, and put back.
class Items(list):
    pass


class Table(dict):
    pass


class Word(str):
    pass


class Number(int):
    pass


class Real(float):
    pass


Pair = collections.namedtuple("Pair", "x y")


def unpacked(pair):
    first, second = pair
    return first, second


def stored(container, key):
    container[key] = 7
    return repr(container)


for owner, name, replacement, use in [
    (
        Items,
        "__getitem__",
        lambda *_: "item",
        lambda: (Items([1, 2])[1], Items([1, 2])[:1]),
    ),
    (Items, "__setitem__", lambda *_: None, lambda: stored(Items([1]), 0)),
    (Items, "__len__", lambda _: 9, lambda: len(Items([1]))),
    (Items, "__contains__", lambda *_: True, lambda: 3 in Items([1])),
    (
        Items,
        "__iter__",
        lambda _: iter("ab"),
        lambda: (unpacked(Items([1, 2])), [*Items([1])]),
    ),
    (Pair, "__iter__", lambda _: iter("abc"), lambda: unpacked(Pair(1, 2))),
    (Table, "__getitem__", lambda *_: "item", lambda: Table(a=1)["a"]),
    (Table, "__missing__", lambda _, key: key * 2, lambda: Table()["b"]),
    (Table, "__missing__", dict.setdefault, lambda: Table()["b"]),
    (Table, "__setitem__", lambda *_: None, lambda: stored(Table(), "a")),
    (Table, "__len__", lambda _: 9, lambda: len(Table(a=1))),
    (Table, "__contains__", lambda *_: True, lambda: "b" in Table(a=1)),
    (Word, "__getitem__", lambda *_: "item", lambda: Word("ab")[-1]),
    (Word, "__contains__", lambda *_: True, lambda: "c" in Word("ab")),
    (Word, "__gt__", lambda *_: "asked", lambda: "a" < Word("b")),
    (Number, "__radd__", lambda *_: "asked", lambda: (1 + Number(2), 1.5 + Number(2))),
    (
        Number,
        "__and__",
        lambda *_: "asked",
        lambda: (Number(3) & True, True & Number(3)),
    ),
    (Number, "__rlshift__", lambda *_: "asked", lambda: 1 << Number(70)),
    (Real, "__rmul__", lambda *_: "asked", lambda: (2 * Real(1.5), 2.0 * Real(1.5))),
    (Real, "__ror__", lambda *_: "asked", lambda: 2 | Real(1.5)),
]:
    before = last(use)
    setattr(owner, name, replacement)
    changed = last(use)
    delattr(owner, name)
    print(owner.__name__, name, before, changed, last(use) == before)

Level = enum.IntEnum("Level", "LOW HIGH")
print(
    last(
        lambda: [
            (level + 1, 2**level, level / 2, 1 < level, level + 0) for level in Level
        ]
    )
)
print(
    last(
        lambda: (type(Number(5) + 0), type(Real(5) * 1), Number(1) + 2j, 2 * Word("ab"))
    )
)
print(
    last(lambda: Number(1) // 0),
    last(lambda: 1 + Word("a")),
    last(lambda: Number(2) * None),
)
print(last(lambda: unpacked(Items([1, 2, 3]))), last(lambda: unpacked(Items([1]))))


# The subclass is asked first, and the items can tell.
class Side:
    def __init__(self, name):
        self.name = name

    def __eq__(self, other):
        asked.append(self.name)
        return True


asked = []
print((Side("left"), 1) == Pair(Side("right"), 1), asked)

print(last(lambda: list(map(pow, [2, 3, 4], iter([3, 2])))))
print(last(lambda: list(map(pow, [2, 3, 4], [3, 2], strict=True))))
print(last(lambda: [a * b for a, b in zip([1, 2], [3, 4], strict=True)]))
print(last(lambda: [a * b for a, b in zip([1, 2], {3: 0}, strict=True)]))
