"""`==` and `in` between objects of every pair of kinds, before and after a class gets `__eq__`."""

from collections import namedtuple


class Plain:
    pass


class Never:
    def __eq__(self, other):
        return False


nan = float("nan")
Pair = namedtuple("Pair", "left right")
plain = Plain()
THINGS = [
    None, ..., True, 1, 1.0, 1e300, 2**70, -(2**70), float(2**70), nan, "1", b"1", (), (1, 2), (nan,), Pair(1, 2),
    [1, 2], [nan], {1}, frozenset({1}), plain, Plain(), (plain,), Never(), Plain, len,
]  # fmt: skip


def row(a):
    digits = ""
    for b in THINGS:
        jumps = (1 if a == b else 0) + (2 if a != b else 0)
        assert jumps == (a == b) + 2 * (a != b)
        digits += str(jumps + 4 * (a in [0.5, b]))
    return digits


def table():
    for a in THINGS:
        print(*{row(a) for _ in range(30)})


table()
Plain.__eq__ = lambda self, other: other is None or other == 1
table()
