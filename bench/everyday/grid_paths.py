"""Dijkstra and breadth-first search on a grid, with tuples as keys, members and heap entries."""

from __future__ import annotations

import heapq
from collections import deque
from collections.abc import Iterator

SIZE = 420


def neighbours(x: int, y: int) -> Iterator[tuple[int, int]]:
    for dx, dy in ((1, 0), (0, 1), (-1, 0), (0, -1)):
        if 0 <= x + dx < SIZE and 0 <= y + dy < SIZE:
            yield x + dx, y + dy


def cheapest(costs: dict[tuple[int, int], int]) -> int:
    best = {(0, 0): 0}
    frontier = [(0, (0, 0))]
    while frontier:
        total, cell = heapq.heappop(frontier)
        if total > best[cell]:
            continue
        for other in neighbours(*cell):
            through = total + costs[other]
            if other not in best or through < best[other]:
                best[other] = through
                heapq.heappush(frontier, (through, other))
    return best[SIZE - 1, SIZE - 1]


def reachable(costs: dict[tuple[int, int], int]) -> int:
    seen, queue = {(0, 0)}, deque([(0, 0)])
    while queue:
        x, y = queue.popleft()
        for other in neighbours(x, y):
            if other not in seen and costs[other] < 9:
                seen.add(other)
                queue.append(other)
    return len(seen)


def main() -> None:
    costs = {(x, y): (x * 31 + y * 17 + x * y) % 9 + 1 for x in range(SIZE) for y in range(SIZE)}
    print(cheapest(costs), reachable(costs))


main()
