"""What is in the files beside this one. Run with a name, it writes such files."""

import array
import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import functools
import marshal
import operator
import os
import pathlib
import pickle
import random
import re
import sys
import time
import types
import typing
import uuid

FOLDER = pathlib.Path(__file__).parent

Pair = collections.namedtuple("Pair", "left right")
Colour = enum.Enum("Colour", "RED GREEN")


@dataclasses.dataclass
class Record:
    name: str


@dataclasses.dataclass(slots=True)
class Slotted:
    size: int


class Deadline(datetime.datetime):
    pass


def advanced(iterable):
    iterator = iter(iterable)
    next(iterator)
    return iterator


def plain():
    shared = [1]
    cycle = ([],)
    cycle[0].append(cycle)
    numbers = [0, -1, 2**31, -(2**100), 1.5, float("inf"), 2 - 3j]
    texts = ["", "é\ud800\U0001f600", b"\0\xff"]
    return [None, True, ..., numbers, texts, {1: (2,)}, {3}, frozenset([4]), shared, shared, cycle]


def objects():
    zone = datetime.timezone(datetime.timedelta(hours=-3), "west")
    return [
        datetime.datetime(2024, 5, 6, 7, 8, 9, 10, datetime.UTC),
        [datetime.time(1, 2, tzinfo=zone), datetime.date.max, datetime.timedelta(-1, 2, 3)],
        [Deadline(2020, 1, 2, tzinfo=zone), time.gmtime(0), os.terminal_size((80, 24))],
        [decimal.Decimal("-1.50E+7"), decimal.Decimal("NaN12"), decimal.Decimal(5).as_tuple()],
        decimal.Context(prec=5, traps=[decimal.Inexact], flags=[decimal.Rounded]),
        [fractions.Fraction(1, 3), uuid.UUID(int=5), pathlib.PurePosixPath("a/b"), re.compile("a+", re.I)],
        [Pair(1, 2), Colour.GREEN, Record("r"), Slotted(3), types.SimpleNamespace(a=1)],
        [collections.OrderedDict(a=1), collections.defaultdict(list, a=[]), collections.Counter("aab")],
        [collections.deque([1], 3), array.array("h", [1, -2]), bytearray(b"ab"), range(5), slice(1, 2)],
        [KeyError("k"), OSError(2, "gone", "file"), pickle.PicklingError("no"), NotImplemented],
        [list[int], *tuple[int, ...], int | None, typing.Callable[[int], str]],
        [len, str.upper, functools.partial(max, 1), operator.itemgetter(1), operator.attrgetter("a.b")],
        *map(advanced, ([1, 2], (1, 2), "ab", range(3), {1: 2, 3: 4}, {5, 6}, collections.deque("ab"))),
        *map(advanced, (enumerate("ab"), zip("ab", "cd"), map(abs, [1, -2]), filter(None, [1, 2]), reversed([1, 2]))),
        random.Random(7),
    ]


if __name__ == "__main__":
    import values

    with open(FOLDER / f"{sys.argv[1]}.pickle", "wb") as file:
        for protocol in (2, 5):
            pickle.dump((values.plain(), values.objects()), file, protocol)
    (FOLDER / f"{sys.argv[1]}.marshal").write_bytes(marshal.dumps(values.plain()))
