"""A large graph of objects that refer to one another."""

from __future__ import annotations

from collections import OrderedDict


class Vertex:
    def __init__(self, number: int) -> None:
        self.number = number
        self.edges: list[Vertex] = []
        self.leader = self


def find(vertex: Vertex) -> Vertex:
    while vertex.leader is not vertex:
        vertex.leader = vertex.leader.leader
        vertex = vertex.leader
    return vertex


def cache_misses(vertices: list[Vertex], capacity: int) -> int:
    cache: OrderedDict[int, Vertex] = OrderedDict()
    misses = 0
    for vertex in vertices:
        for other in vertex.edges:
            if other.number // 50 in cache:
                cache.move_to_end(other.number // 50)
            else:
                misses += 1
                cache[other.number // 50] = other
                if len(cache) > capacity:
                    cache.popitem(last=False)
    return misses


def main() -> None:
    vertices = [Vertex(number) for number in range(400_000)]
    for number in range(0, len(vertices)):
        a, b = vertices[number * 7919 % 399_989], vertices[number * number % 399_983]
        a.edges.append(b)
        b.edges.append(a)
        find(a).leader = find(b)
    seen, pending = {vertices[0]}, [vertices[0]]
    while pending:
        for other in pending.pop().edges:
            if other not in seen:
                seen.add(other)
                pending.append(other)
    print(len({find(vertex).number for vertex in vertices}), len(seen), cache_misses(vertices, 4000))


main()
