"""Hot arithmetic gives the same bits as cold arithmetic, for both zeros and both NaNs."""

import math
import struct

VALUES = [math.nan, -math.nan, 0.0, -0.0, math.inf, -math.inf, 1.5, -1.5, 0, -3]
EXPRESSIONS = [
    "-x",
    "-(-x)",
    "+x",
    "abs(x)",
    "float(x)",
    "0 - x",
    "x + 0",
    "x * 1",
    "x * -1",
    "x / -2",
    "x ** 1",
    "x ** 2",
    "min(x, 0.0)",
    "max(-0.0, x)",
    "sum(y for y in (x, x))",
]

for expression in EXPRESSIONS:
    namespace = {}
    exec(f"def hot(x):\n    return [{expression} for _ in range(220)]", namespace)
    shown = []
    for value in VALUES:
        results = {struct.pack(">d", result) for result in namespace["hot"](value)}
        shown += sorted(result[:2].hex() for result in results)
    print(expression, *shown)
