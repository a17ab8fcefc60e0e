"""Calls with `*` and `**`, whose lengths and names change after they are hot."""

import collections
import functools

kept = []


def target(a, b=2, *rest, c=3, **others):
    if a == 450:
        kept.append(others)
        others["seen"] = True
    return a, b, rest, c, others


def forward(*args, **keywords):
    return target(*args, **keywords)


def attempt(args, keywords):
    try:
        return target(*args, **keywords)
    except TypeError as error:
        return str(error)


print([forward(n) for n in range(500)][449:452], [forward(n, c=n, d=1) for n in range(500)][449:452], kept)
usual = {"b": 1, "c": 2}
for _ in range(400):
    attempt([1], usual)
holed = {"x": 0, "b": 1, "c": 2}
del holed["x"]
for keywords in [{"c": 1, "b": 2}, {"b": 1}, {}, holed, {"b": 1, "a": 2}, {1: 2, "c": 2}, collections.UserDict(b=7), 5]:
    print(attempt([1], keywords), attempt((1, 2, 3), keywords))
print(usual, attempt([], usual), attempt(5, usual), attempt(5, 5))
bound = functools.partial(target, 1, c=4)
print([bound(n, **({"c": n} if n > 497 else {})) for n in range(500)][-3:], [max(*[n, 3, 450]) for n in range(500)][-1])


def total(table, change):
    result = 0
    for key, value in table.items():
        result += key * value
        if key == 450:
            change(table)
    return result


for change in [len, lambda table: table.update({460: 0}), lambda table: table.pop(3), dict.clear]:
    try:
        print(total({n: n + 1 for n in range(500)}, change))
    except RuntimeError as error:
        print(error)


def split(items):
    try:
        first, *middle, before, last = items
    except ValueError as error:
        return str(error)
    return first, middle, before, last


print([split(kind(range(n % 6))) for kind in (list, tuple) for n in range(420)][-7:], split("abcd"))
