"""What generated programs can name. Each gets its own copy of those that it uses, so keep them short."""
# ruff: noqa: F401

import math
import sys
import weakref
from array import array
from collections import defaultdict

shared = 1

alive = 0


def clip(o):
    return o if not abs(o) > 2**66 else o % (2**64 + 13)


class Whole(int):
    def __add__(self, other):
        return 42


class Box:
    factor = 2

    def __init__(self, value, other=None):
        self.value = value
        self.other = other

    def __repr__(self):
        return f"Box({self.value})"

    def get(self):
        return self.value

    def bump(self):
        self.value += 1
        return self.value

    @property
    def doubled(self):
        return self.value * self.factor

    def __add__(self, other):
        return Box(self.value + other.value) if other.value % 5 else NotImplemented

    def __radd__(self, other):
        return Box(0) if other != 1 else self.value

    def __lt__(self, other):
        return self.value < other.value

    def __getitem__(self, key):
        return key - self.value


class Sub(Box):
    def get(self):
        return super().get() + 1


class Slotted:
    __slots__ = "value", "other"

    def __init__(self, value):
        self.other, self.value = None, value

    def __repr__(self):
        return f"Slotted({self.value})"

    get, bump, factor = Box.get, Box.bump, 3


class Pair(tuple):
    __slots__ = ()

    def __new__(cls, left, right):
        return tuple.__new__(cls, (left, right))

    @property
    def left(self):
        return self[0]


class Mortal:
    def __init__(self, value):
        global alive
        alive += 1
        self.value = value

    def __del__(self):
        global alive
        alive -= 1


class Manager:
    def __init__(self, log, swallows):
        self.log, self.swallows = log, swallows

    def __enter__(self):
        return self

    def __exit__(self, kind, error, trace):
        if kind:
            self.log.append(kind.__name__)
        return self.swallows


def helper(o):
    return o + 1


def scaled(o, by=3):
    return o * by


def rebind(value):
    global shared
    shared = value


def pick(condition, value=1, otherwise=2):
    return value if condition else otherwise


def swap(first, second):
    return second, first


def descend(depth, o):
    return o if depth <= 0 else descend(depth - 1, o) + depth


def total(first, *rest, extra=0):
    return first + rest[0] + extra


def adder(by):
    return lambda o: o + by


def counter():
    calls = 0

    def count():
        nonlocal calls
        calls += 1
        return calls

    return count


def peek():
    return sys._getframe(1).f_locals["i"]


def check(o, fails):
    if fails:
        raise ValueError(o)
    return o


def rescue(o, turn):
    try:
        return check(o, turn % 4 == 1)
    except ValueError as error:
        return error.args[0] + 1


def leak(log, value, escapes):
    made = Box(value)
    if escapes:
        log.append(made)
    return made.bump()


def each(*items):
    for item in items:
        yield item


def upto(stop):
    at = 0
    while at < stop:
        yield at
        at += 1
    return at


def relay(o):
    yield o
    yield (yield from upto(2))


def accumulate():
    so_far = 0
    while True:
        try:
            so_far += yield so_far
        except KeyError:
            so_far = 0


def started(generator):
    next(generator)
    return generator


def guarded(o):
    global alive
    alive += 1
    try:
        yield o
        yield 1
    finally:
        alive -= 1


async def ready(o):
    return o


async def waiting(o):
    return await ready(o) + await ready(1)


def drive(coroutine):
    try:
        coroutine.send(None)
    except StopIteration as stop:
        return stop.value
