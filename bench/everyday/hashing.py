"""64-bit hashes and rotations, kept in range by masks."""

from __future__ import annotations

MASK = (1 << 64) - 1


def rotate(word: int, count: int) -> int:
    return ((word << count) | (word >> (64 - count))) & MASK


def fnv(data: bytes) -> int:
    state = 0xCBF29CE484222325
    for byte in data:
        state = ((state ^ byte) * 0x100000001B3) & MASK
    return state


class Generator:
    def __init__(self, seed: int) -> None:
        self.state = seed

    def draw(self) -> int:
        self.state = (self.state + 0x9E3779B97F4A7C15) & MASK
        word = self.state
        word = ((word ^ (word >> 30)) * 0xBF58476D1CE4E5B9) & MASK
        word = ((word ^ (word >> 27)) * 0x94D049BB133111EB) & MASK
        return word ^ (word >> 31)


def main() -> None:
    generator, mixed = Generator(1), 0
    for _ in range(700_000):
        mixed = rotate(mixed ^ generator.draw(), 13)
    print(mixed, fnv(bytes(range(256)) * 8000))


main()
