import functools
import inspect
import io
import math
import operator
import struct


def show(label, f):
    try:
        print(label, "->", f())
    except BaseException as e:
        print(label, "raises", type(e).__name__)
class Reader(io.BufferedReader):
    pass
for name, f in [("len", len), ("sorted", sorted), ("divmod", divmod), ("open", open), ("print", print),
                ("math.isclose", math.isclose), ("operator.add", operator.add), ("str.split", str.split),
                ("[].append", [].append), ("struct.unpack_from", struct.unpack_from), ("float", float),
                ("list", list), ("Reader", Reader), ("object.__init__", object.__init__),
                ("partial(round)", functools.partial(round, ndigits=2))]:
    show(name, lambda: inspect.signature(f))
