"""Floats as text, against exact arithmetic on integers."""

import math
import struct
import zlib
from random import Random

random = Random(2)


def some_float():
    return random.choice([
        lambda: struct.unpack("d", struct.pack("Q", random.randrange(1, 0x7FF << 52)))[0],
        lambda: random.randint(1, 10**5) / 2 ** random.randint(0, 8),  # These have ties.
        lambda: random.randint(1, 10**5) / 10 ** random.randint(0, 8),
        lambda: math.nextafter(10.0 ** random.randint(-8, 24), random.choice([0, math.inf])),
    ])()  # fmt: skip


def scaled(x, places):
    """`x * 10**places`, rounded half to even."""
    top, bottom = x.as_integer_ratio()
    top, bottom = top * 10 ** max(places, 0), bottom * 10 ** max(-places, 0)
    whole, rest = divmod(top, bottom)
    return whole + (2 * rest + whole % 2 > bottom)


def fixed(x, places):
    digits = str(scaled(x, places)).zfill(places + 1)
    return f"{digits[:-places]}.{digits[-places:]}" if places else digits


def scientific(x, places):
    exponent = math.floor(math.log10(x)) - 1
    while len(digits := str(scaled(x, places - exponent))) > places + 1:
        exponent += 1
    return f"{digits[0]}{'.' * bool(places)}{digits[1:]}e{exponent:+03}"


digest = 0
for _ in range(600):
    x, places = some_float(), random.choice([0, 1, 2, 3, 6, 15, 17, 25])
    assert format(x, f".{places}f") == "%.*f" % (places, x) == fixed(x, places), (x, places)
    assert format(-x, f".{places}e") == "-" + scientific(x, places), (x, places)
    assert float(format(x, f".{places + 1}g")) == float(scientific(x, places)), (x, places)
    assert round(x, places) == float(fixed(x, places)), (x, places)
    assert float(repr(x)) == x == float.fromhex(x.hex()), x
    significant = len(repr(x).split("e")[0].replace(".", "").strip("0"))
    assert significant == 1 or float(scientific(x, significant - 2)) != x, f"{x} has a shorter form"
    digest = zlib.crc32(f"{x} {x:.{places}g} {x:.{places}} {x:,.2f}".encode(), digest)
print(digest)
