"""The functions and tests of numbers that compiled code does by itself, at their edges."""

import math
import zlib

INTS = [0, 1, -1, 2, 7, -8, 62, 63, True, 2**31, 2**62 - 1, -(2**62)]
FLOATS = [0.0, -0.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.49999999999999994, -3.0, 2.0**51 + 0.5, 1e300]
FLOATS += [math.inf, -math.inf, math.nan]
EXPRESSIONS = """
    abs(a); min(a, b); max(a, b); min(b, 1, a); round(a); math.floor(a); math.ceil(a); math.fabs(a)
    a % b; a // b; a ** 3; 2 ** (b % 70); not a; (a > 0) & (b > 0); math.log(a); math.log2(a)
    math.atan2(a, b); math.acos(a); math.pow(a, 2); a in range(8); a not in range(-1, 63, 2)
    a in (2, 7, -1); (a, 1) == (b, 1); (a, b) != (1, 2); max(x for x in (a, b, 1.0))
"""


def outcome(function, a, b):
    try:
        return repr(function(a, b))
    except (ArithmeticError, ValueError) as error:
        return type(error).__name__


for line in EXPRESSIONS.strip().splitlines():
    for expression in line.strip().split("; "):
        checksum = 0
        for usual in (3, 0.75):
            function = eval(f"lambda a, b: {expression}")
            for _ in range(200):
                outcome(function, usual, usual)
            for a in INTS + FLOATS:
                outcomes = [outcome(function, a, b) for b in INTS + FLOATS]
                checksum = zlib.crc32(" ".join(outcomes).encode(), checksum)
        print(expression, checksum)
