import sys
import traceback

log = []


class Odd:
    def __init__(self, value):
        self.value = value

    def __radd__(self, other):
        log.append(sys._getframe(1).f_code.co_name)
        return other + self.value

    def __bool__(self):
        raise KeyError(self.value)


def guarded(items):
    for item in items:
        try:
            yield item
        except Exception:
            log.append("caught inside")


def delegating(items):
    yield from guarded(items)
    return "result"


def attempt(function, items):
    try:
        return function(items)
    except Exception as error:
        return repr(error), [frame.name for frame in traceback.extract_tb(error.__traceback__)]


FOLDS = ["sum(g)", "any(g)", "all(g)", "min(g)", "max(g)", "list(g)", "tuple(g)", "set(g)", "frozenset(g)", "next(g)"]
FOLDS += ["next(g, 0)", "sorted(g, reverse=True)", "''.join(g)", "[*g]", "sum(g, 0.5)"]
INPUTS = [[], [0] * 9, [3, 1, 2], [0.1] * 10, [1, 2.5, 2**70, 1e100, -1e100], [2**62 - 1] * 5, ["a", "a"], [0, [], 1], [True, 1.0]]
for fold in FOLDS:
    function = eval(f"lambda g: ({fold}, list(g))")
    for make in (guarded, delegating):
        rounds = [[attempt(function, make(items)) for items in INPUTS] for _ in range(40)]
        print(fold, all(repr(row) == repr(rounds[0]) for row in rounds), rounds[-1] if make is delegating else "")


def total(items):
    return sum(item for item in items)


print([total([1, Odd(2), 3]) for _ in range(100)][-1], set(log))
print([attempt(lambda g: any(g), guarded([0, Odd(5)])) for _ in range(100)][-1], set(log))


def walk(depth):
    if depth:
        received = yield from walk(depth - 1)
        yield received
        yield from walk(depth - 1)
    return (yield depth)


walker = walk(7)
print(next(walker), sum(walker.send(index) or 0 for index in range(300)), attempt(walker.throw, ValueError("deep"))[0])
