"""An exception that a hot loop catches by name, or makes with its own __init__, has its whole traceback whenever that is read."""

import sys
import traceback


class Coded(Exception):
    def __init__(self, code, *, detail=None):
        super().__init__(f"code {code % 3}")
        self.code = code
        self.detail = detail


class Quiet(KeyError):
    def __init__(self, code):
        self.code = code


class Registered(Exception):
    last = None

    def __init__(self, code):
        Registered.last = self
        self.code = code


def fail(kind, n):
    twice = n * 2
    if n % 2:
        raise kind(n)
    return twice


def story(error):
    frames = [
        (frame.f_code.co_name, line, frame.f_locals.get("twice"))
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    return repr(error), error.__context__, frames


def caught_by_name(kind):
    total, kept, last = 0, [], None
    for n in range(3000):
        try:
            total += fail(kind, n)
        except Exception as error:
            total += len(error.args)
            last = error
            if n == 2501:
                kept.append(error)
            if n == 2701:
                print(error.__traceback__.tb_frame is sys._getframe())
    return total, kept[0], last


def raised_again():
    last = None
    for n in range(3000):
        try:
            try:
                fail(Coded, n)
            except Coded as error:
                if n > 2990:
                    raise error  # noqa: TRY201
                last = error
        except Coded as error:
            last = error
    return last


def one_instance():
    error = Coded(1, detail="shared")
    for n in range(3000):
        try:
            raise error
        except Coded:
            if n < 2998:
                error.__traceback__ = None
    return error


def never_named():
    def attempt(n):
        try:
            return fail(Registered, n)
        except Registered:
            return 0

    return sum(attempt(n) for n in range(3000))


for kind in ValueError, Coded, Quiet:
    total, kept, last = caught_by_name(kind)
    print(total, story(kept), story(last), last.__traceback__.tb_frame.f_locals["n"])
print(story(raised_again()))
print(story(one_instance()))
print(never_named(), story(Registered.last))
