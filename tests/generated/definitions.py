"""What generated programs can name. Each gets its own copy of those that it uses, so keep them short."""
# ruff: noqa: F401

import gc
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


class Vector:
    def __init__(self, count, size):
        self.count = count
        self.size = size

    def __repr__(self):
        return f"Vector({self.count}, {self.size})"

    def __add__(self, other):
        return Vector((self.count + other.count) % 1009, self.size + other.size / 2)


def weighed(vector, turns):
    weight = 0.5
    for turn in range(turns):
        weight *= 1.5
        if turn != 1:
            vector = vector + Vector(turn, weight)
    return vector


def looped(o, turns):
    while turns:
        turns -= 1
        if o & 1:
            odd = o
            o = odd * 3 + 1
        o //= 2
    return o


def found(items, o):
    for index, item in enumerate(items):
        if item > o:
            return index
    return -1


def dot(first, second):
    total = 0.0
    for index in range(3):
        total += first[index] * second[index]
    return total


def fibonacci(n, o):
    if n < 2:
        return o
    before = fibonacci(n - 1, o)
    return before + fibonacci(n - 2, o) * n


def tree(depth, o):
    return (tree(depth - 1, o), o, tree(depth - 1, depth)) if depth else None


def size(node):
    if node is None:
        return 0
    count = node[1] % 7
    for child in node[::2]:
        count += size(child)
    return count


def climb(steps, o, looks, log):
    held = Box(o)
    if steps:
        o = climb(steps - 1, o + steps, looks, log)
    elif looks:
        log.append(sys._getframe(1).f_locals.get("steps"))
    return o + held.value


def is_even(n):
    return n == 0 or is_odd(n - 1)


def is_odd(n):
    return n != 0 and is_even(n - 1)


def paths(depth, path):
    if not depth:
        return [path]
    return [found for step in (1, 2) for found in paths(depth - 1, [step, path])]


class Refusal(Exception):
    pass


class Coded(Refusal):
    def __init__(self, code):
        super().__init__(code + 1, "coded")
        self.code = code


def refuse(o, fails):
    doubled = o * 2
    if fails:
        raise Refusal(doubled)
    return o


def shielded(o, fails):
    try:
        return refuse(o, fails)
    except Refusal:
        if o % 5 == 0:
            raise KeyError(o)  # noqa: B904
        return -1


class Countdown:
    def __init__(self, count):
        self.count = count

    def __iter__(self):
        return self

    def __next__(self):
        if not self.count:
            raise StopIteration
        self.count -= 1
        return self.count


def story(error):
    if error is None:
        return None
    entries, entry = [], error.__traceback__
    while entry:
        entries.append((entry.tb_lineno, entry.tb_frame.f_locals.get("doubled")))
        entry = entry.tb_next
    return repr(error), entries, story(error.__context__)


def made_class(k):
    class Made(Box):
        def get(self):
            return self.value + k

    return Made


def made_function(k, operand="self"):
    space = {"k": k}
    exec(f"def made(self): return {operand} + k", space)
    return space["made"]


SCALING = compile("k * o", "scaling", "eval")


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
