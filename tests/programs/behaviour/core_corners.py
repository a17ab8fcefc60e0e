"""Frames as they end, generators as they are thrown into, and other corners of the core types."""

import gc
import sys
import time
import warnings


def attempt(action):
    try:
        print(repr(action()))
    except BaseException as error:
        print(type(error).__name__, error)


def last_line(function):
    try:
        function()
    except ZeroDivisionError as error:
        frame = error.__traceback__.tb_next.tb_frame
        return frame.f_lineno - frame.f_code.co_firstlineno


def through_finally():
    try:
        return 1 / 0
    finally:
        pass


def raised_again():
    try:
        return 1 / 0
    except ZeroDivisionError:
        raise
        pass


print(last_line(through_finally), last_line(raised_again))


def counting(start):
    following = start + 1
    yield following


generator = counting(1)
next(generator)
frame = generator.gi_frame
print(frame.f_generator is generator)
del generator
gc.collect()
print(dict(frame.f_locals), frame.f_back, frame.f_generator)
frame.clear()
print(dict(frame.f_locals))


def proxied(a):
    variables = sys._getframe().f_locals
    variables["a"] = 2
    variables["extra"] = 3
    print(a, locals()["extra"], variables.pop("extra"), variables.get("extra"))
    attempt(lambda: variables.pop("a"))
    attempt(lambda: variables["absent"])
    attempt(lambda: variables.update([]))
    match variables:
        case {"a": found}:
            print(found)


proxied(1)


class Unmakeable(Exception):
    def __new__(cls):
        return 1


generator = counting(1)
next(generator)
attempt(lambda: generator.throw(Unmakeable))
attempt(lambda: next(generator))


def context_of_thrown():
    try:
        yield
    except KeyError as error:
        yield error.__context__


generator = context_of_thrown()
next(generator)
try:
    raise ValueError
except ValueError:
    print(repr(generator.throw(KeyError)))


async def ticking():
    yield 1


with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    ticking().asend(None)
    gc.collect()
print([str(warning.message) for warning in caught])


class OnlyAsync:
    async def __aenter__(self): ...
    async def __aexit__(self, *details): ...


def enter():
    with OnlyAsync():
        pass


attempt(enter)

members = [ValueError(1)]
group = ExceptionGroup("group", members)
members.clear()
print(repr(group))
attempt(lambda: ImportError(invalid=1))
attempt(lambda: KeyError(invalid=1))
attempt(lambda: OSError(2, "gone", "here", None, "there").__reduce__())
attempt(lambda: sum([2**70, 1e-3, 1e5, -(2**70), 0.1, 0.2, 0.3]))
attempt(lambda: setattr(time.gmtime(0), "tm_zone", "X"))
attempt(lambda: complex("\N{EM SPACE}(\N{EN SPACE}1+1j ) "))
attempt(lambda: sum([0.1j] * 10))


class Shared:
    def name(self):
        return "shared"


def derive(base):
    class Derived(base):
        def name(self):
            return super().name() + "+"

    return Derived


first = derive(Shared)
second = derive(first)
print(
    {cls().name() for _ in range(50) for cls in (first, second)}
    == {"shared+", "shared++"}
)


def read(module):
    return module.value


seen = set()
for number in range(50):
    module = type(sys)("temporary")
    module.value = number
    seen.add((read(module), read(module), read(module)) == (number,) * 3)
    del module
print(seen)
