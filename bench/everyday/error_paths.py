"""Exceptions and context managers in hot code."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress


class Invalid(Exception):
    pass


class Depth:
    def __init__(self) -> None:
        self.now = self.entries = 0

    def __enter__(self) -> Depth:
        self.now += 1
        self.entries += 1
        return self

    def __exit__(self, *details: object) -> None:
        self.now -= 1


@contextmanager
def counted(log: list[int]) -> Iterator[None]:
    try:
        yield
    finally:
        log[0] += 1


def checked(text: str) -> int:
    try:
        number = int(text)
    except ValueError:
        raise Invalid(text) from None
    if number % 5 == 0:
        raise Invalid(f"{number} is round")
    return number


def main() -> None:
    depth, log, total, failures = Depth(), [0], 0, 0
    known: dict[int, int] = {}
    for n in range(500_000):
        with depth:
            try:
                total += checked(str(n) if n % 7 else "seven")
            except Invalid:
                failures += 1
        try:
            known[n % 100_000] += 1
        except KeyError:
            known[n % 100_000] = 1
        if n % 4 == 0:
            with counted(log), suppress(ZeroDivisionError):
                total += 100 // (n % 3)
    print(total, failures, depth.entries, log, len(known))


main()
