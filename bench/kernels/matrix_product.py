"""Multiplies square matrices that are lists of rows."""

SIZE = 200
ROUNDS = 8

Matrix = list[list[float]]


def matrix(seed: int) -> Matrix:
    return [[(i * seed + j) % 17 / 16 for j in range(SIZE)] for i in range(SIZE)]


def product(a: Matrix, b: Matrix) -> Matrix:
    result = []
    for row in a:
        sums = []
        for j in range(SIZE):
            total = 0.0
            for k in range(SIZE):
                total += row[k] * b[k][j]
            sums.append(total)
        result.append(sums)
    return result


def main() -> None:
    trace = 0.0
    for seed in range(ROUNDS):
        c = product(matrix(seed + 2), matrix(seed + 3))
        for i in range(SIZE):
            trace += c[i][i]
    print(f"{trace:.6f}")


main()
