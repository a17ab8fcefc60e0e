"""A loop of independent, unpredictable branches. An argument sets how many; the default is 20."""

import sys


def main(count: int) -> None:
    lines = ["def run():", "    state = total = 1", "    for _ in range(200_000):"]
    for branch in range(count):
        lines.append("        state = state * 48271 % 2147483647")
        lines.append(f"        if state & 256:\n            total += {branch}\n        else:\n            total ^= {branch}")
    exec("\n".join([*lines, "    return total", "print(run())"]), {})


main(int(sys.argv[1]) if sys.argv[1:] else 20)
