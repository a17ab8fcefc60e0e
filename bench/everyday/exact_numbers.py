"""Big integers and fractions."""

from __future__ import annotations

from fractions import Fraction
from math import isqrt


def bernoulli(n: int) -> Fraction:
    row = [Fraction(0)] * (n + 1)
    for m in range(n + 1):
        row[m] = Fraction(1, m + 1)
        for j in range(m, 0, -1):
            row[j - 1] = j * (row[j - 1] - row[j])
    return row[0]


def main() -> None:
    print(bernoulli(360).denominator)
    print(sum(Fraction(n % 7, n % 12 + 1) * Fraction(2, 3) for n in range(100_000)))
    a, b = 0, 1
    for _ in range(100_000):
        a, b = b, a + b
    print(a % 10**20, sum(sum(map(int, str(isqrt(n * 10**2000)))) for n in range(600)))


main()
