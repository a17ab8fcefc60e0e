"""Backtracking with sets."""

from __future__ import annotations

PUZZLE = "000000907000420180000705026100904000050000040000507009920108000034059000507000000"


def candidates(grid: list[list[int]], row: int, column: int) -> list[int]:
    top, left = row // 3 * 3, column // 3 * 3
    used = set(grid[row]) | {grid[r][column] for r in range(9)}
    used |= {grid[r][c] for r in range(top, top + 3) for c in range(left, left + 3)}
    return [digit for digit in range(1, 10) if digit not in used]


def solve(grid: list[list[int]], position: int) -> bool:
    if position == 81:
        return True
    row, column = divmod(position, 9)
    if grid[row][column]:
        return solve(grid, position + 1)
    for digit in candidates(grid, row, column):
        grid[row][column] = digit
        if solve(grid, position + 1):
            return True
    grid[row][column] = 0
    return False


def main() -> None:
    for shift in range(9):
        digits = [int(digit) and (int(digit) + shift) % 9 + 1 for digit in PUZZLE]
        grid = [digits[start : start + 9] for start in range(0, 81, 9)]
        print(solve(grid, 0), grid[0])


main()
