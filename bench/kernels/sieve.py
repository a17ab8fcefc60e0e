"""Counts primes with the sieve of Eratosthenes."""

LIMIT = 1_000_000
ROUNDS = 20


def count_primes(limit: int) -> int:
    is_composite = bytearray(limit)
    count = 0
    for n in range(2, limit):
        if not is_composite[n]:
            count += 1
            for multiple in range(n * n, limit, n):
                is_composite[multiple] = 1
    return count


print(sum(count_primes(LIMIT + extra) for extra in range(ROUNDS)))
