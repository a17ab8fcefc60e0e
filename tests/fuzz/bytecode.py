"""Damaged code objects. The verifier refuses them, or else they run without harm to the process."""

import signal
import types
from contextlib import suppress

from fuzzing import fuzz

CALLS = 3
TIME_LIMIT_S = 0.01


def collections(a, b=2, *rest, **more):
    first, *others = [a, b, *rest]
    table = {key: f"{key!r:>{b}}" for key in {first, *others}}
    del table[a]
    return sorted((*table, *more), key=abs)[::-1], dict(**more, x=table)


def handlers(a, b=2):
    for divisor in (0, b):
        try:
            with suppress(KeyError):
                a = a // divisor
        except ZeroDivisionError as error:
            a += len(error.args)
        finally:
            b = None
    try:
        raise ExceptionGroup("", [KeyError(a)])
    except* KeyError:
        pass


def closures(a, b=2):
    def inner(c=a, *, d=b):
        nonlocal a
        a += c
        return lambda: d

    class Local:
        size: int = a

        def method(self):
            return super().__repr__()

    return inner()(), Local().method()


def patterns(a, b=2):
    match [a, {"k": b}]:
        case [int(x), {"k": y, **rest}] if x < y:
            return rest


def generators(a, b=2):
    sent = yield a
    try:
        yield from (item for item in (b, sent))
    finally:
        yield 0


SAMPLES = [collections, handlers, closures, patterns, generators]
CONSTANTS = [None, 3, "text", (), ("a", "b"), patterns.__code__]


class OutOfTime(BaseException):
    pass


def interrupt(number, frame):
    if frame.f_code.co_name != "attempt":
        raise OutOfTime


def nudge(random, encoded):
    """A register, an index and an instruction's kind each take about a byte."""
    edited = bytearray(encoded)
    if edited:
        index = random.randrange(len(edited) // 4, len(edited))
        edited[index] = (edited[index] + random.choice([-4, -2, -1, 1, 2, 4])) % 128
    return bytes(edited)


def make(random):
    sample = random.randrange(len(SAMPLES))
    code = SAMPLES[sample].__code__
    constants = list(code.co_consts)
    constants[random.randrange(len(constants))] = random.choice(CONSTANTS)
    edits = [{"co_code": nudge(random, code.co_code)}] * 5 + [
        {"co_exceptiontable": nudge(random, code.co_exceptiontable)},
        {"co_linetable": nudge(random, code.co_linetable)},
        {"co_consts": tuple(constants)},
        {"co_flags": code.co_flags ^ 1 << random.randrange(10)},
        {"co_argcount": random.randrange(5)},
    ]
    return sample, random.choice(edits)


def attempt(sample, edits):
    code = SAMPLES[sample].__code__.replace(**edits)
    function = types.FunctionType(code, {"suppress": suppress})
    # An edit can make a loop endless.
    signal.setitimer(signal.ITIMER_VIRTUAL, TIME_LIMIT_S, TIME_LIMIT_S)
    for _ in range(CALLS):
        try:
            list(function(1, 2) or ())
        except BaseException:
            pass
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)


signal.signal(signal.SIGVTALRM, interrupt)
fuzz(make, attempt, ValueError, 2000, compared=False)
