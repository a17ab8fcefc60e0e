"""A write through `f_locals` changes later reads of a variable, and not those already made."""

import sys


def poke(when=True, **values):
    if when:
        sys._getframe(1).f_locals.update(values)
    return 1


def fail():
    sys._getframe(1).f_locals["t"] = 7
    raise KeyError


def nested(t):
    return t + (poke(t=100) + t) + poke(t=1000), t


def stored(items, i):
    first = items
    items[i] += poke(items=[0, 0], i=1)
    return first, items, i


def abandoned(t):
    for step in (fail, lambda: 0):
        try:
            print(t + step())
        except KeyError:
            print("raised with", t)


def hot():
    total = 0
    t = 1
    for n in range(3000):
        total += t * poke(n % 1000 == 999, t=n)
    return total


def traced(t):
    return t + abs(0)


def tracer(frame, event, arg):
    if event == "line":
        frame.f_locals["t"] = 50
    return tracer


print(nested(5), stored([10, 20], 0), hot())
abandoned(5)
sys.settrace(tracer)
result = traced(5)
sys.settrace(None)
print(result)
