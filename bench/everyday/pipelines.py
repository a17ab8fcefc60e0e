"""Generators feeding one another, and itertools."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator


def readings(seed: int) -> Iterator[int]:
    while True:
        seed = (seed * 1103515245 + 12345) % 2**31
        yield seed >> 16


def smoothed(values: Iterable[int]) -> Iterator[int]:
    level = 0
    for value in values:
        level = (level * 3 + value) // 4
        yield level


def above(values: Iterable[int], floor: int) -> Iterator[int]:
    for value in values:
        if value > floor:
            yield value


def main() -> None:
    stream = above(smoothed(itertools.islice(readings(1), 1_200_000)), 9000)
    runs = (sum(1 for _ in group) for _, group in itertools.groupby(stream, key=lambda value: value // 4000))
    print(max(itertools.accumulate(runs)))
    print(sum(1 for a, b, c in itertools.combinations(range(150), 3) if (a + b + c) % 7 == 0))
    print(sum(a * b for a, b in itertools.chain.from_iterable(itertools.product(range(n), repeat=2) for n in range(120))))


main()
