"""Pickles of random values, whole and damaged. Both the bytes and what becomes of them must be CPython's."""

import collections
import io
import pickle
import re

from fuzzing import fuzz, mutate

ATOMS = [None, True, 0, 255, 65536, -5, 2**31, -(2**70), 1.5, 2j, "", "é\ud800\n"]
ATOMS += [b"", b"\0\xff", bytearray(b"ab"), frozenset([1]), {2, 3}, range(3)]
# No piece asks for a huge place in the memo, for which CPython would fill gigabytes.
PIECES = [
    bytes([opcode])
    for opcode in b"(.012NRabdel}]ost)u\x81\x85\x86\x87\x8f\x90\x91\x92\x93\x94\x97\x98"
]
PIECES += [
    b"h\0",
    b"h\x01",
    b"q\x02",
    b"K\x07",
    b"I01\n",
    b"L7L\n",
    b"F1e3\n",
    b"S'a\\n'\n",
    b"U\x01a",
    b"Vb\n",
]
PIECES += [
    b"\x8a\x01\xff",
    b"\x8c\x01x",
    b"\x80\x06",
    b"\x95\x02\0\0\0\0\0\0\0",
    b"T\xff\xff\xff\xff",
]


class Point:
    def __repr__(self):
        return f"Point{sorted(vars(self).items(), key=ascii)}"


class Slotted:
    __slots__ = ("x",)

    def __repr__(self):
        return f"Slotted({getattr(self, 'x', None)})"


class Restricted(pickle.Unpickler):
    """Damage must not lead to a call of just anything."""

    KNOWN = {
        "Point",
        "Slotted",
        "OrderedDict",
        "complex",
        "set",
        "frozenset",
        "range",
        "xrange",
    }
    KNOWN |= {"bytes", "bytearray", "encode", "object", "_reconstructor"}
    MODULES = {
        "__main__",
        "builtins",
        "__builtin__",
        "collections",
        "_codecs",
        "copy_reg",
    }

    def find_class(self, module, name):
        if module not in self.MODULES or name not in self.KNOWN:
            raise pickle.UnpicklingError(name)
        return super().find_class(module, name)


def value(random, depth, protocol):
    if depth == 0 or random.random() < 0.3:
        return random.choice(ATOMS)
    items = [value(random, depth - 1, protocol) for _ in range(random.randint(0, 4))]
    holder = Slotted() if protocol >= 2 and random.random() < 0.5 else Point()
    holder.x = items
    ordered = collections.OrderedDict(enumerate(items))
    cycle = list(items)
    cycle.append((cycle,))
    return random.choice(
        [
            items,
            tuple(items),
            dict(enumerate(items)),
            [items, items],
            holder,
            ordered,
            cycle,
        ]
    )


def make(random):
    protocol = random.randint(0, pickle.HIGHEST_PROTOCOL)
    whole = pickle.dumps(value(random, 3, protocol), protocol)
    return (mutate(random, whole, PIECES),)


def attempt(data):
    loaded = Restricted(io.BytesIO(data)).load()
    shown = re.sub("0x[0-9a-f]+", "", ascii(loaded))
    # The order of a set depends on the hashes of its strings.
    return data, re.sub("{[^{}:]*}", lambda members: "".join(sorted(members[0])), shown)


REFUSALS = (
    pickle.UnpicklingError,
    EOFError,
    ValueError,
    TypeError,
    AttributeError,
    LookupError,
    OverflowError,
)
fuzz(make, attempt, (*REFUSALS, MemoryError), 2000)
