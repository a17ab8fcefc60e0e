"""What the fuzzers share.

Without arguments, a fuzzer runs its first cases and prints a digest after every 500. Given a first
seed and a count, it prints every case, and then its outcome, so that a crash or a `diff` names one.
"""

import sys
import warnings
import zlib
from random import Random


def mutate(random, original, pieces):
    """Makes a few edits to a string, bytes or a list. `pieces` are of the same type."""
    for _ in range(random.choice([0, 1, 1, 1, 2, 4])):
        start = random.randint(0, len(original))
        end = start + random.choice([0, 0, 1, 1, 3])
        elsewhere = original[random.randint(0, len(original)) :][
            : random.randint(1, 12)
        ]
        original = (
            original[:start]
            + random.choice([random.choice(pieces)] * 3 + [original[:0], elsewhere])
            + original[end:]
        )
    return (
        original[: random.randint(0, len(original))]
        if random.random() < 0.05
        else original
    )


def fuzz(make, attempt, refusals, count, compared=True):
    """Gives `attempt` the arguments that `make` draws. It may raise only `refusals`, and some cases must, but not all.

    A case often has several faults, so which refusal it meets is no part of its outcome. Unless
    outcomes are `compared`, CPython is no judge of them, and they are not printed.
    """
    warnings.simplefilter("ignore")
    first, count = map(int, sys.argv[1:] or (0, count))
    digest = refused = 0
    for seed in range(first, first + count):
        case = make(Random(seed))
        if sys.argv[1:]:
            print(seed, ascii(case), end=" -> ", flush=True)
        try:
            outcome = ascii(attempt(*case))
        except refusals:
            outcome, refused = "refused", refused + 1
        digest = zlib.crc32(outcome.encode(), digest)
        if sys.argv[1:]:
            print(outcome * compared)
        elif compared and seed % 500 == 499:
            print(seed + 1, f"{digest:08x}")
    assert count < 100 or not refusals or count // 20 < refused < count - count // 20, (
        refused
    )
