"""Which classes sequence and mapping patterns look into, also once that changes."""

import collections
from collections.abc import Mapping, MutableSequence, Sequence


def describe(subject):
    match subject:
        case [first, *rest]:
            return "sequence", first, rest
        case {"a": a, "b": b}:
            return "mapping", a, b
        case {}:
            return "other mapping"
        case _:
            return "neither"


def often(subject):
    return [describe(subject) for _ in range(300)][-1]


class Both:
    def __len__(self):
        return 2

    def __getitem__(self, key):
        return [10, 20][key]

    def get(self, key, default):
        return key.upper()


class Row(Both):
    pass


class Record(Both):
    pass


class LaterRow(Row):
    pass


class Number(int, Row):
    pass


class Text(str):
    pass


subjects = [
    Both(),
    Row(),
    Record(),
    LaterRow(),
    Number(),
    Text("ab"),
    "ab",
    b"ab",
    bytearray(2),
]
print([often(subject) for subject in subjects])
MutableSequence.register(Row)
Mapping.register(Record)
Sequence.register(Text)
print([often(subject) for subject in subjects])

absent = collections.defaultdict(int, a=1, c=2)
print(often(absent), dict(absent))
print(often(collections.UserDict(a=1, b=2)), often(collections.UserList([1, 2])))
print(
    often(collections.deque([1])),
    often(range(3)),
    often(collections.ChainMap({"a": 1}, {"b": 2})),
)


class Keys:
    first = "a"
    second = "a"
    listed = ()


try:
    match {"a": 1, "b": 2}:
        case {Keys.first: _, Keys.second: _}:
            pass
except ValueError as error:
    print(error)
