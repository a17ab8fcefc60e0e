"""Special methods that a trace enters, and each way in which their results can stop being usual."""

import enum
import functools


def outcome(action, *args):
    try:
        return action(*args)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


class Echo:
    def __init__(self, answer):
        self.answer = answer

    def give(self, *_):
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer


class Sized(Echo):
    def __len__(self):
        return self.give()


class Truthy(Sized):
    def __bool__(self):
        return self.give()


class Holder(Echo):
    def __contains__(self, item):
        return self.give(item)

    def __neg__(self):
        return self.give()


USES = [
    (Sized, lambda it: len(it)),
    (Sized, lambda it: 1 if it else 0),
    (Sized, lambda it: not it),
    (Truthy, lambda it: 1 if it else 0),
    (Truthy, lambda it: not it),
    (Truthy, lambda it: (it and 5) == 5),
    (Holder, lambda it: 1 in it),
    (Holder, lambda it: 1 not in it),
    (Holder, lambda it: "y" if 1 in it else "n"),
    (Holder, lambda it: "y" if 1 not in it else "n"),
    (Holder, lambda it: -it),
]
for kind, use in USES:
    usual = [True, False] if kind is not Sized else [3, 0]
    for answer in usual * 200:
        use(kind(answer))
    print([outcome(use, kind(answer)) for answer in [*usual, -1, 2**70, None, "", [0], 1.5, KeyError(1)]])


class Countdown:
    def __init__(self, left, end):
        self.left, self.end = left, end

    def __iter__(self):
        return self

    def __next__(self):
        self.left -= 1
        if self.left < 0:
            raise self.end
        return self.left


class Done(StopIteration):
    pass


def drain(left, end):
    total = 0
    for value in Countdown(left, end):
        total += value
    else:
        total += 1
    return total


print([outcome(drain, left, end) for left in (700, 0, 3) for end in (StopIteration, Done, KeyError)])
print(sum(drain(n % 4, StopIteration) for n in range(600)))


class Doubling:
    def __get__(self, owner, kind):
        return owner.raw * 2, kind.__name__

    def __set__(self, owner, value):
        owner.raw = value


class Gauge:
    value = Doubling()

    @functools.cached_property
    def first(self):
        return self.raw


def read(gauge):
    seen = []
    for n in range(600):
        gauge.value = n
        if n == 400:
            del gauge.first
        if n == 500:
            Doubling.__get__ = lambda self, owner, kind: (-owner.raw, "")
        seen.append((gauge.value, gauge.first))
    return seen[::99]


print(read(Gauge()))


class Level(enum.IntEnum):
    LOW, HIGH = 1, 2


class Contrary(int):
    def __gt__(self, other):
        return "contrary"


print({(a == b, a < b) for a in [Level.LOW, 2, 1.0] * 100 for b in [Level.HIGH, Level.LOW]} == {(0, 1), (1, 0), (0, 0)})
print([1 < other for other in [Level.HIGH] * 400 + [Contrary(0)]][-2:])
print([(min(a, b, c), max(a, b, c)) for a, b, c in [(n % 7, n % 5, -n) for n in range(400)] + [(1, True, 1.0), (2**70, 1, 0)]][-4:])
