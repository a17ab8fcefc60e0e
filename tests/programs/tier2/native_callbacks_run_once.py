"""A native that is given another native to call makes each call once, and compiled code sees its effect."""

import collections
import functools
import re

STATEMENTS = [
    "pattern.sub(log.append, 'aba')",
    "max([1], key=log.append)",
    "max([1, 2], key=log.append)",
    "sorted([1, 2], key=log.append)",
    "[1, 2].sort(key=log.append)",
    "list(map(log.append, [1, 2]))",
    "any(map(log.append, [1, 2]))",
    "sum(map(log.append, [1, 2]))",
    "list(filter(log.append, [1, 2]))",
    "next(iter(log.pop, 0))",
    "collections.defaultdict(log.pop)[0]",
    "functools.reduce(log.insert, [0, 1, 2])",
    "functools.partial(log.append, 1)()",
    "log.extend(map(abs, [1, None if i % 2 else 2]))",
    "log.extend([*map(abs, [1, None if i > 180 else 2])])",
]
TEMPLATE = """
def hot():
    total = 0
    for i in range(200):
        log = [1, 1]
        total += len(log)
        try:
            {}
        except TypeError:
            total += 100
        total += len(log)
    return total
"""

for statement in STATEMENTS:
    namespace = {"collections": collections, "functools": functools, "pattern": re.compile("a")}
    exec(TEMPLATE.format(statement), namespace)
    print(statement, namespace["hot"]())
