"""Sorting, for each type of key that has a path of its own, against a plain merge sort."""

from random import Random

random = Random(5)


class Ranked:
    def __init__(self, rank):
        self.rank = rank

    def __lt__(self, other):
        return self.rank < other.rank


KEY_MAKERS = [
    int,
    lambda n: n * 2**58,
    lambda n: n / 4 or random.choice([0.0, -0.0]),
    lambda n: n * 1e300,
    lambda n: random.choice([int, float])(n) if n != 1 else True,
    lambda n: f"common prefix {n}",
    lambda n: chr(0xFFF0 + n % 32) * (n % 3),
    lambda n: (n % 3, str(n)),
    lambda n: (n // 4, n / 2)[: n % 3],
    lambda n: [n % 2, n],
    Ranked,
]


def merge_sort(positions, precedes):
    if len(positions) < 2:
        return positions
    left, right = (merge_sort(half, precedes) for half in (positions[: len(positions) // 2], positions[len(positions) // 2 :]))
    merged = []
    while left and right:
        merged.append((right if precedes(right[0], left[0]) else left).pop(0))
    return merged + left + right


digest = 0
for make in KEY_MAKERS:
    for length in 0, 1, 2, 5, 21, 63, 64, 65, 200:
        spread, slope, reverse = random.choice([1, 20, 1000]), random.choice([0, 0, 1, -1]), random.random() < 0.5
        keys = [make(slope * at + random.randint(-spread, spread)) for at in range(length)]
        expected = merge_sort([*range(length)], lambda a, b: keys[b] < keys[a] if reverse else keys[a] < keys[b])
        assert sorted(range(length), key=keys.__getitem__, reverse=reverse) == expected, keys
        # Equal keys that can be told apart stay in their order too.
        assert [*map(repr, sorted(keys, reverse=reverse))] == [repr(keys[at]) for at in expected], keys
        digest = hash((digest, *expected))
print(digest)
