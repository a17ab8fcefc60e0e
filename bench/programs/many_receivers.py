"""One call site with many receiver classes. An argument sets how many; the default is 50."""

import sys
from typing import Any


def main(count: int) -> None:
    classes: dict[str, Any] = {}
    for number in range(count):
        exec(f"class Kind{number}:\n    def apply(self, x):\n        return (x + {number}) % 1009", classes)
    receivers = [classes[f"Kind{index * index // 7 % count}"]() for index in range(1000)]
    total = 0
    for _ in range(4000):
        for receiver in receivers:
            total = receiver.apply(total)
    print(total)


main(int(sys.argv[1]) if sys.argv[1:] else 50)
