"""Plain recursion, and recursion through `lru_cache`."""

from __future__ import annotations

import sys
from functools import lru_cache

FIRST, SECOND = "kitten sitting on a mitten " * 17, "a written bulletin is fitting " * 16


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@lru_cache(maxsize=None)
def distance(i: int, j: int) -> int:
    if i == 0 or j == 0:
        return i + j
    return min(distance(i - 1, j) + 1, distance(i, j - 1) + 1, distance(i - 1, j - 1) + (FIRST[i - 1] != SECOND[j - 1]))


@lru_cache(maxsize=50_000)
def collatz(n: int) -> int:
    return 0 if n == 1 else 1 + collatz(3 * n + 1 if n % 2 else n // 2)


def main() -> None:
    sys.setrecursionlimit(10_000)
    print(fibonacci(32), distance(len(FIRST), len(SECOND)), max(map(collatz, range(1, 100_000))))


main()
