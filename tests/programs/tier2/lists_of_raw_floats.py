"""A long list of floats that a hot loop indexes is a list like any other, whatever is done to it next."""

import bisect
import copy
import gc
import heapq
import json
import math
import pickle
import zlib


def floats(count=40):
    return [n * 0.25 - 3 for n in range(count)]


def warm(row):
    total = 0.0
    for _ in range(30):
        for n in range(len(row)):
            row[n] = row[n] * 1.0
            total += row[n]
    return row


def stored(value):
    def store(row):
        for n in range(400):
            row[n % 40] = value if n == 390 else n * 0.5
        return row[30] is value or row[30] == value

    return store


def grown_in_loop(row):
    for n in range(400):
        row[n % 40] += 1.0
        if n > 380:
            row.append(row[n % 40] / 2)


def shrunk_while_iterated(row):
    return [row.pop() + item for item in row]


def searched_through_alias(row):
    alias, found = row, 0
    for n in range(400):
        row[n % 40] = row[(n + 1) % 40] + 0.5
        found += n > 390 and 2.0 in alias
        found += row[3] > 0
    return found


USES = {
    "sum": sum,
    "sum from": lambda row: sum(row, 0.1),
    "extremes": lambda row: (min(row), max(row)),
    "slices": lambda row: (row[:], row[3:9], row[::-3], row[50:]),
    "ends": lambda row: (row[0], row[-1], len(row), bool(row)),
    "past the end": lambda row: row[40],
    "stored past the end": lambda row: row.__setitem__(40, 1.0),
    "reversed": lambda row: list(reversed(row)),
    "zipped": lambda row: [a * b for a, b in zip(row, row[1:], strict=False)],
    "unpacked": lambda row: (lambda first, *rest: (first, rest[-1]))(*row),
    "compared": lambda row: (row == floats(), floats() < row),
    "joined": lambda row: (row + row)[38:42],
    "extended": lambda row: row.extend(row),
    "sorted": lambda row: row.sort(reverse=True),
    "overwritten": lambda row: row.__setitem__(slice(0, 40), warm(floats())[::-1]),
    "deleted": lambda row: row.__delitem__(slice(5, 30)),
    "heap": lambda row: heapq.heappop(row),
    "bisected": lambda row: bisect.bisect(row, 1.1),
    "copied": lambda row: (row.copy(), copy.deepcopy(row)),
    "serialized": lambda row: (json.dumps(row), pickle.dumps(row)),
    "collected": lambda row: (gc.collect() * 0, sorted(gc.get_referents(row))),
    "grown in a loop": grown_in_loop,
    "shrunk while iterated": shrunk_while_iterated,
    "searched through an alias": searched_through_alias,
}
for value in (1, True, None, "text", math.nan, math.inf, -0.0, 5e-324, 1e300):
    USES[f"holding {value!r}"] = stored(value)

for name, use in USES.items():
    row = warm(floats())
    try:
        result = use(row)
    except IndexError as error:
        result = error
    print(name, zlib.crc32(repr((result, row, sum(row[:3]))).encode()))


def product(a, b):
    size = len(a)
    c = [[0.0] * size for _ in range(size)]
    for i in range(size):
        for j in range(size):
            for k in range(size):
                c[i][j] += a[i][k] * b[k][j]
    return c


matrix = [[math.sin(i * 33 + j) for j in range(33)] for i in range(33)]
matrix[20][5] = 1
matrix[21][6] = 1e-200
print(sum(map(sum, product(matrix, product(matrix, matrix)))))

# Lists that are turned back again and again are in the end left alone, while others are still raw.
kept = [warm(floats()) for _ in range(5)]
row, total = floats(2000), 0.0
for n in range(20_000):
    total += row[n % 2000] + kept[n % 5][n % 40]
    if n % 100 == 0:
        row.reverse()
print(total)
