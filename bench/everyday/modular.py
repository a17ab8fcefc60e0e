"""Arithmetic modulo primes."""

from __future__ import annotations

PRIME, MERSENNE = 10**9 + 7, 2**61 - 1
Matrix = list[list[int]]


def product(a: Matrix, b: Matrix) -> Matrix:
    size = len(a)
    return [[sum(a[i][k] * b[k][j] % PRIME for k in range(size)) % PRIME for j in range(size)] for i in range(size)]


def main() -> None:
    factorials = [1]
    for n in range(1, 500_000):
        factorials.append(factorials[-1] * n % PRIME)
    print(sum(pow(factorial, PRIME - 2, PRIME) for factorial in factorials[::10]) % PRIME)
    matrix = [[i * j + 1 for j in range(40)] for i in range(40)]
    for _ in range(25):
        matrix = product(matrix, matrix)
    rolling = 0
    for n in range(1_500_000):
        rolling = (rolling * 972663749183 + n) % MERSENNE
    print(matrix[3][5], rolling)


main()
