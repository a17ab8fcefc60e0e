"""Compiled code looks in dicts and sets by itself. It must find what they would, whatever becomes of them."""

from collections import Counter, defaultdict


class Node:
    pass


class Alias:
    """Equal to a number, with the same hash."""

    def __init__(self, number):
        self.number = number

    def __hash__(self):
        return hash(self.number)

    def __eq__(self, other):
        return self.number == other


NODES = [Node() for _ in range(40)]
KEYS = {
    "int": lambda n: n - 20,
    "colliding": lambda n: n << 20,
    "huge": lambda n: n + 2**61 - 20,
    "text": lambda n: "key" + str(n),
    "pair": lambda n: (n % 5 - 2, n // 5 - 2),
    "nested": lambda n: (str(n % 3), (n, NODES[n])),
    "object": lambda n: NODES[n],
    "mixed": lambda n: (n // 4, float(n // 4), Alias(n // 4), n // 4 == 1)[n % 4],
}
EXERCISE = """
def exercise(key, table, members, size):
    total = 0
    for i in range(500):
        n = i * 7 % size
        if key(n) in table:
            table[key(n)] += i
            total += table[key(n)]
        else:
            table[key(n)] = 1
        total += table.get(key(i % size), -1) + (key(i * 3 % size) in members)
        members.add(key(n))
        if i % 13 == 0:
            del table[key(n)]
            members.discard(key(n))
            total += key(n) in table or key(n) in members
        if i % 29 == 0 and table:
            table.popitem()
        if i == 400:
            table.clear()
            members.clear()
    return total, len(table), len(members)
"""

for name, key in KEYS.items():
    names = {}
    exec(EXERCISE, names)
    exercise = names["exercise"]
    print(name, [exercise(key, table, set(), size) for size in (6, 40) for table in ({}, defaultdict(int), Counter())])


def value_outlives_its_entry():
    table = {0: [0]}
    total = 0
    for i in range(1, 400):
        old = table[0]
        if i % 2:
            table[0] = [i]
        else:
            table.pop(0)
            table[0] = [-i]
        total += old[0] * i + [i, i][0]
    return total


def namespace_is_read_afresh(table):
    global seen
    total = 0
    for i in range(400):
        total += table["seen"]
        seen = i
        total += table["seen"]
    return total


seen = 0
print(value_outlives_its_entry(), namespace_is_read_afresh({"seen": 1}), namespace_is_read_afresh(globals()))
