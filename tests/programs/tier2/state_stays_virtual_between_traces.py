"""Frames, objects and numbers that outlast a trace must be there when something looks."""

import sys


class Vector:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)


def branchy(turns):
    p, step, seen = Vector(0.0, 0), Vector(0.25, 1), []
    twin = p
    for i in range(turns):
        p = p + step
        if i * i % 7 > 2:
            twin = p
        if i % 4999 == 4998:
            seen.append((p.x, p.y, twin is p))
    return seen


def inner(n, looks):
    total = 0.5
    for k in range(n):
        total += k
        if looks and k == 2:
            return sorted(sys._getframe(1).f_locals.items()), locals()["total"]
    return total


def outer(turns):
    weight = 1.0
    for i in range(turns):
        weight *= 1.0001
        result = inner(4, i == turns - 1)
    return result


def power(turns):
    result = 1
    for _ in range(turns):
        result *= 3
    return result


def two_calls(turns):
    first = second = 0
    for i in range(turns):
        first += power(1)
        second += power(i % 2 + 1)
    return first, second


def shared_nan(turns):
    hits = 0
    infinity = float("inf")
    for i in range(turns):
        x = infinity * (i % 3)
        y = x
        for _ in range(2):
            hits += x in [y]
    return hits


def unrolled(turns):
    total = 0
    for i in range(turns):
        items = [i, 1, 2]
        for item in items:
            total += item
            if item == 1 and i % 1001 == 0:
                items[2] = 100
                items.append(7)
    return total


def folded(turns):
    values, results = [0.1, 0.2, 0.3], []
    for i in range(turns):
        if i == turns - 2:
            values.append(1e308)
        result = (
            sum(x * 2 for x in values),
            any(x * i > 1000 for x in values),
            max(x - i for x in values),
            tuple(i // (k + turns - 1 - i) for k in range(1, 3)),
        )
        if i >= turns - 3:
            results.append(result)
    return results


print(branchy(30_000))
print(outer(12_000))
print(two_calls(30_000))
print(shared_nan(12_000))
print(unrolled(25_000))
print(folded(12_000))
