"""Hot arithmetic whose integers cross every size, and then stop being integers."""

from fractions import Fraction


class Odd(int):
    def __add__(self, other):
        return "odd"

    def bit_length(self):
        return -1


SIZES = [0, 1, 2, 31, 61, 62, 63, 64, 65, 127, 128, 129, 300]
INTS = [
    sign * (2**size + nudge) for size in SIZES for nudge in (-1, 0) for sign in (1, -1)
]


def mix(a, b):
    total = a
    total += b
    quotient = (a // b, a % b) if b else None
    return total, a - b, a * b, quotient, a < b, a >= b


def bits(a, b):
    return a & b, a | b, a ^ b, a << (b & 127), a >> (b & 127)


for function in (mix, bits):
    print(hash(tuple(repr(function(a, b)).count("1") for a in INTS for b in INTS)))
    print(sum(function(a, b)[2] % 1_000_003 for a in INTS for b in INTS))
for other in (True, 0.5, Fraction(1, 3), Odd(7)):
    print(mix(other, 2**200), mix(2**200, other))


def lengths(numbers):
    return [number.bit_length() for number in numbers]


print(sum(lengths(range(-3000, 3000))))
print(lengths([*INTS, True, False, Odd(5)]))


def pick(sides):
    return "".join("no"[side] + ["a", "b"][side] + ("x", "y")[side] for side in sides)


print(pick([number % 3 == 0 for number in range(900)] + [0, 1, -1])[-24:])
