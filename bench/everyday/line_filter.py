"""Printing a million lines and reading them from standard input, by way of a temporary file."""

from __future__ import annotations

import sys
import tempfile


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        with open(f"{folder}/numbers", "w") as sys.stdout:
            for n in range(1_000_000):
                print(n, n * 7 % 1000)
        sys.stdout = sys.__stdout__
        with open(f"{folder}/numbers") as sys.stdin:
            total = sum(int(input().split()[1]) for _ in range(200_000))
            for line in sys.stdin:
                a, b = map(int, line.split())
                total += a ^ b
    print(total)


main()
