"""Layouts for `struct`, on data and on values that may not suit them."""

import math
import struct

from fuzzing import fuzz, mutate

PIECES = [
    *"xcbB?hHiIlLqQnNefdspP@=<>! 0é\0",
    "3",
    "9223372036854775807",
    "99999999999999999999",
]
ODD = [
    -1,
    128,
    256,
    2**15,
    2**31,
    2**63,
    -(2**63) - 1,
    2**64,
    1e39,
    65520.0,
    math.nan,
    b"",
    b"abc",
    "a",
    None,
]


def make(random):
    fields = [
        random.choice(["", "", "0", "2", "5"]) + random.choice("xcbB?hHiIlLqQefdsp")
        for _ in range(random.randint(0, 4))
    ]
    layout = mutate(random, random.choice(["", *"@=<>!"]) + "".join(fields), PIECES)
    return (
        layout,
        random.randbytes(48),
        random.randint(-50, 50) * (random.random() < 0.2),
        random.choices(ODD, k=random.randint(0, 1)),
    )


def attempt(layout, data, offset, odd):
    values = struct.unpack_from(layout, data, offset)
    # The payload of a NaN is not kept in the same way everywhere.
    packed = struct.pack(
        layout,
        *odd,
        *[math.nan if value != value else value for value in values[len(odd) :]],
    )
    return struct.calcsize(layout), values, packed


fuzz(make, attempt, (struct.error, OverflowError, UnicodeError), 4000)
