"""Natives that call a function for each item, and attributes that traces read without a lookup."""

import functools
import math
import sys
import traceback


def outcome(action, *args, **keywords):
    try:
        return action(*args, **keywords)
    except Exception as error:
        return repr(error), [frame.name for frame in traceback.extract_tb(error.__traceback__)]


def failing_at(bad, error):
    def check(*values):
        if values[-1] == bad:
            raise error
        return values[-1] % 7

    return check


for size in (0, 3, 600):
    for error in (KeyError, StopIteration):
        check, items = failing_at(size - 2, error), list(range(size))
        source = map(check, items)
        print(outcome(sum, source), list(source), outcome(lambda: len(list(map(check, filter(check, items))))))
        print(outcome(max, items, key=check), outcome(sorted, items, key=check), outcome(functools.reduce, check, items))
items = [n * 37 % 101 for n in range(600)]
print(max(enumerate(items), key=lambda pair: pair[1]), min(*items[:9], key=lambda n: n % 2), min(iter([]), key=lambda n: n, default=0))
source = map(lambda n: n > 99, items)
print(any(source), len(list(source)), max(map(lambda n: sys._getframe(1).f_code.co_name, items)))
print(functools.reduce(lambda a, b: a * 3 % 1009 + b, items, 5), sorted(items, key=lambda n: -n % 10)[::150])

for terms in ([0.1] * 700 + [1e100, 1.0, -1e100], [1 / n for n in range(1, 700)], [0.5] * 400 + [1.7e308] * 2, [0.5] * 400 + [math.nan]):
    print(sum(term for term in terms), sum(term for term in [*terms, 3]))


class Plain:
    pass


class Other:
    pass


def survey():
    seen, subject = [], Plain()
    for n in range(900):
        if n == 400:
            subject.mark = "own"
        elif n == 500:
            del subject.mark
        elif n == 600:
            Plain.mark = "shared"
        elif n == 700:
            subject.__class__ = Other
        elif n == 800:
            Other.__getattr__, Other.__name__ = lambda self, name: "made", "Renamed"
        seen.append((hasattr(subject, "mark"), getattr(subject, "mark", None), subject.__class__.__name__))
    return seen[350::100]


print(survey())
