# The library's natives give CPython's results and messages at their edges.
import cmath
import collections
import copy
import heapq
import marshal
import math
import operator
import os
import pickle
import random
import struct
import sys
import time
import types
import zlib


def show(*calls):
    for call in calls:
        try:
            print(ascii(call()))
        except BaseException as error:
            print(f"{type(error).__name__}: {error}")


def digest(values):
    return f"{zlib.crc32(repr(values).encode()):08x}"


def attempt(function, *args):
    try:
        # The C library's last digits vary with its version.
        return format(function(*args), ".13g")
    except (ValueError, OverflowError) as error:
        return type(error).__name__


generator = random.Random(1)
floats = [generator.uniform(-1, 1) * 10.0 ** generator.choice([-310, -5, 0, 0, 1, 2, 300]) for _ in range(120)]
print("hypot", digest([math.hypot(*floats[at : at + 3]) for at in range(120)]))
print("sumprod", digest([math.sumprod([7, *floats[at : at + 3]], [9, 2, 0.1, True]) for at in range(117)]))
print("gamma", digest([(attempt(math.gamma, x), attempt(math.lgamma, x)) for x in floats]))
print("log", digest([math.log(3**power + 1) for power in range(640, 700)]), math.log2(2**1024 - 1))
show(lambda: math.perm(-1), lambda: math.comb(10**30, 10**20), lambda: math.comb(60, 30), lambda: math.perm(40, 21))

SPECIAL = [-math.inf, -2.5, -0.0, 0.0, 1.0, 800.0, 1e308, math.inf, math.nan]
points = [complex(x, y) for x in SPECIAL for y in SPECIAL] + list(map(complex, floats[:40], floats[40:]))
for name in "sqrt exp log log10 sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh".split():
    print(name, digest([attempt(getattr(cmath, name), point) for point in points]))
print("rect", digest([attempt(cmath.rect, point.real, point.imag) for point in points]))


class Compared(int):
    def __lt__(self, other):
        order.append(int(self))
        return int.__lt__(self, other)


order = []
heapq.heapify([Compared(generator.randrange(99)) for _ in range(2600)])
print("heapify", digest(order))

loop = ([], {})
loop[0].append(loop)
loop[1][0] = loop
copied = marshal.loads(marshal.dumps(loop))
print(copied[0][0] is copied, copied[1][0] is copied)
for version in range(marshal.version + 1):
    value = [1.5, "é\udc80", 2j, {3, 1}, frozenset("a"), (-(2**70),), {"k": b"v"}, ..., StopIteration]
    print(marshal.loads(marshal.dumps(value, version)) == value, end=" ")
print(marshal.dumps([0.1, 2**40, "a", {3, 1}], 1), marshal.loads(marshal.dumps(slice(1, "a"))))
for data in (b"", b"0", b"i1", b"[\1\0\0\0" + b"0", b"l\1\0\0\0\0\0", b"r\1\0\0\0", b"?", b"[\1\0\0\0" * 2001):
    show(lambda data=data: marshal.loads(data))

show(
    lambda: struct.unpack("<FD", struct.pack("<FD", 1 + 2j, 3)),
    lambda: struct.pack("2s", memoryview(b"ab")),
    lambda: struct.Struct.__new__(struct.Struct).pack(),
    lambda: operator.length_hint(struct.iter_unpack("h", b"abcd")),
    lambda: type("Holder", (), {"size": operator.abs})().size(-1),
    lambda: collections.deque([1])[1:],
    lambda: collections.deque("abc", 4) * 10**9,
    lambda: list(type(reversed(collections.deque()))(collections.deque("abc"), 1)),
    lambda: pickle.loads(pickle.dumps(next(iter(tuple[int])))),
    lambda: sys.exit((4,)),
    lambda: sys.intern(type("Name", (str,), {})()),
    lambda: sys.intern(fresh := " ".join("never seen")) is fresh,
    lambda: sys.set_coroutine_origin_tracking_depth(-1),
    lambda: sys.getsizeof(1, default=0) > 0,
    lambda: sys.set_asyncgen_hooks(1),
    lambda: {"version_info", "flags", "executable"} <= set(dir(sys)),
    lambda: copy.replace(time.gmtime(0), tm_year=5, tm_zone="Z")[0],
    lambda: pickle.loads(pickle.dumps(time.gmtime(0))).tm_gmtoff,
    lambda: os.stat_result(range(10)).st_mtime,
    lambda: os.stat_result(range(10)),
    lambda: (os.stat_result.n_unnamed_fields, os.stat_result.__match_args__),
)
exec("from sys import *", starred := {})
print("version_info" in starred)

nested = types.SimpleNamespace(a=1)
nested.inner = nested
print(nested)


class Counted(collections.Counter, collections.OrderedDict):
    pass


print(Counted("abca"))
