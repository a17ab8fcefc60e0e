"""Dynamic programming over lists of lists."""

from __future__ import annotations


def common_length(a: str, b: str) -> int:
    table = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]
    for i, x in enumerate(a, 1):
        for j, y in enumerate(b, 1):
            table[i][j] = table[i - 1][j - 1] + 1 if x == y else max(table[i - 1][j], table[i][j - 1])
    return table[-1][-1]


def knapsack(items: list[tuple[int, int]], capacity: int) -> int:
    best = [0] * (capacity + 1)
    for weight, value in items:
        for room in range(capacity, weight - 1, -1):
            best[room] = max(best[room], best[room - weight] + value)
    return best[capacity]


def merge_sort(items: list[int]) -> list[int]:
    if len(items) <= 1:
        return items
    left, right = merge_sort(items[: len(items) // 2]), merge_sort(items[len(items) // 2 :])
    merged, i, j = [], 0, 0
    while i < len(left) and j < len(right):
        if left[i] <= right[j]:
            merged.append(left[i])
            i += 1
        else:
            merged.append(right[j])
            j += 1
    return merged + left[i:] + right[j:]


def main() -> None:
    a, b = ("".join("ACGT"[n * n // step % 4] for n in range(1400)) for step in (7, 11))
    print(common_length(a, b), knapsack([(n * 13 % 97 + 1, n * 29 % 89) for n in range(400)], 8000))
    print(merge_sort([n * 7919 % 100_003 for n in range(100_000)])[::25_000])


main()
