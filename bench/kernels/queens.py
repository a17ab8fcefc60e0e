"""Counts the ways to place queens on a board, by backtracking."""

SIZE = 12


def count(
    row: int, columns: list[bool], rising: list[bool], falling: list[bool]
) -> int:
    if row == SIZE:
        return 1
    ways = 0
    for column in range(SIZE):
        up = row + column
        down = row - column + SIZE
        if columns[column] or rising[up] or falling[down]:
            continue
        columns[column] = rising[up] = falling[down] = True
        ways += count(row + 1, columns, rising, falling)
        columns[column] = rising[up] = falling[down] = False
    return ways


print(count(0, [False] * SIZE, [False] * (2 * SIZE), [False] * (2 * SIZE)))
