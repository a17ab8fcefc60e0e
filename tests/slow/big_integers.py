import time


def checksum(items):
    state = 1
    for _ in items:
        state = state * 1_000_003  # big_integers: `state` has outgrown a machine word, so this is big-integer arithmetic
    return state % 2**32


while time.process_time() < 0.5:
    checksum(range(10_000))
