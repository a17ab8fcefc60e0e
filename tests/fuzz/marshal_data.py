"""Damaged `marshal` data. The bytes differ from CPython's, so only the way that they fail is checked."""

import marshal

from fuzzing import fuzz, mutate

ATOMS = [
    None,
    True,
    ...,
    0,
    -5,
    2**31,
    -(2**70),
    1.5,
    2j,
    "",
    "é\ud800",
    b"\0\xff",
    frozenset([1]),
    (lambda x: x + 1).__code__,
]
PIECES = [
    bytes([tag | shared]) for tag in b"0NiglsuaZz)([{<>rc?" for shared in (0, 0x80)
]
PIECES += [
    b"\xff\xff\xff\xff",
    b"\0\0\0\0",
    b"\xff\xff\x00\x00",
    b"\0\0\0\x80",
    b"r\0\0\0\0",
    b")\x01" * 3000,
]


def value(random, depth):
    if depth == 0 or random.random() < 0.3:
        return random.choice(ATOMS)
    items = [value(random, depth - 1) for _ in range(random.randint(0, 3))]
    return random.choice([items, tuple(items), dict(enumerate(items)), [items, items]])


def make(random):
    original = value(random, 3)
    whole = marshal.dumps(original)
    assert marshal.loads(whole) == original
    return (mutate(random, whole, PIECES),)


fuzz(
    make,
    lambda data: type(marshal.loads(data)),
    (ValueError, EOFError, TypeError),
    1500,
    compared=False,
)
