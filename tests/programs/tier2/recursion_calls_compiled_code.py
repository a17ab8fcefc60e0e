"""Callers that wait for compiled code have no frames, until something needs them."""

import sys


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def walk(depth, weight, looks):
    half = weight / 2
    if depth == 0:
        if looks:
            frames = [sys._getframe(up) for up in range(1, 6)]
            print([(f.f_lineno, f.f_locals["depth"], f.f_locals["half"]) for f in frames])
        return 1 // (weight > 0)
    left = walk(depth - 1, half, False)
    return left + walk(depth - 1, half, looks)


def dive(n):
    return dive(n - 1) + 1 if n else 0


def deepest():
    low, high = 0, 2000
    while low + 1 < high:
        middle = (low + high) // 2
        try:
            dive(middle)
            low = middle
        except RecursionError:
            high = middle
    return low


print(fib(28), fib(18.5))
print(walk(19, 1.0, True))
try:
    walk(5, 0.0, False)
except ZeroDivisionError as error:
    entry, depths = error.__traceback__.tb_next, []
    while entry:
        depths.append(entry.tb_frame.f_locals["depth"])
        entry = entry.tb_next
    print(depths)

cold = deepest()
print(sum(dive(50) for _ in range(6000)))
print(deepest() == cold)
sys.setrecursionlimit(5000)
print(dive(4000))
