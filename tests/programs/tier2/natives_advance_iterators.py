"""A native that takes from an iterator does so once, and compiled code sees how far it got."""

import collections
import math

STATEMENTS = [
    "sum(it)",
    "min(it)",
    "max(it)",
    "any(it)",
    "all(it)",
    "sorted(it)",
    "3 in it",
    "tuple(it)",
    "[*it]",
    "bytes(it)",
    "[].extend(it)",
    "set().update(it)",
    "{1}.union(it)",
    "{2}.intersection(it)",
    "{2}.difference(it)",
    "{3}.isdisjoint(it)",
    "{3}.issubset(it)",
    "{2}.issuperset(it)",
    "{}.update(zip(it, 'ab'))",
    "dict.fromkeys(it)",
    "''.join(map(str, it))",
    "collections.deque().extend(it)",
    "collections.deque().extendleft(it)",
    "math.fsum(it)",
    "int.from_bytes(it)",
]
TEMPLATE = """
def hot():
    total = 0
    for _ in range(200):
        it = iter([1, 2, 3, 4, 5])
        next(it)
        {}
        total += next(it, 100)
    return total
"""

for statement in STATEMENTS:
    namespace = {"collections": collections, "math": math}
    exec(TEMPLATE.format(statement), namespace)
    print(statement, namespace["hot"]())
