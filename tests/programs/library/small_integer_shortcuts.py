"""`pow`, `isqrt` and `bisect` give the same on their short ways as on their long ones."""

import bisect
import math

EDGES = [-(2**62), -(2**61), -7, -1, 0, 1, 2, 97, 2**32 + 1, 2**61, 2**62 - 1, 2**62, 2**70]


def outcome(function, *args):
    try:
        return function(*args)
    except (ValueError, IndexError, TypeError) as error:
        return type(error).__name__


for base in EDGES:
    print([outcome(pow, base, exponent, modulus) for exponent in (-1, 0, 5) for modulus in EDGES])
print([outcome(math.isqrt, number) for number in (*EDGES, True, 2.0)])

nan = float("nan")
for items in ([1, 2, 2.0, 2, 5], (0.5, nan, 3), ["a", "b", "b"], [(1, "a"), (2, "b")], []):
    for search in (bisect.bisect_left, bisect.bisect_right):
        bounds = [(), (1,), (0, 2), (2, 1), (0, 9), (7,), (0, -2)]
        wanted = [2, nan, "b", (2,)]
        print([outcome(search, items, item, *bound) for item in wanted for bound in bounds])
