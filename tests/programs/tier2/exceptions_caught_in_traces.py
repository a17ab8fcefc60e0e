"""An exception that a trace raises and catches has its whole traceback, if anything asks."""

import sys


class Odd(Exception):
    pass


def story(error):
    entries, entry = [], error.__traceback__
    while entry:
        frame = entry.tb_frame
        entries.append((frame.f_code.co_name, entry.tb_lineno, frame.f_locals.get("twice")))
        entry = entry.tb_next
    return repr(error), entries, error.__context__ and story(error.__context__)


def half(n, table):
    twice = 2 * n
    if n % 3 == 1:
        raise Odd(twice)
    if n % 3 == 2:
        return table[n]
    return [n][n % 2]


def through(n):
    return half(n, {})


def handled(turns):
    count = 0
    for i in range(turns):
        try:
            count += through(i)
        except Exception:
            if i > turns - 7:
                print(story(sys.exception()))
    return count


def leaves(i, turns):
    try:
        return through(i)
    except Odd:
        if i > turns - 4:
            raise
        if i > turns - 7:
            return 1 // 0
    except LookupError:
        pass
    finally:
        turns += 1
    return 0


def escaping(turns):
    for i in range(turns):
        try:
            leaves(i, turns)
        except Exception as error:
            print(story(error))


def suspended(turns):
    for i in range(turns):
        try:
            through(3 * i + 1)
        except Odd:
            yield i


class Three:
    def __init__(self):
        self.left = 3

    def __iter__(self):
        return self

    def __next__(self):
        if not self.left:
            raise StopIteration
        self.left -= 1
        return self.left


print(handled(9000))
escaping(9000)
generator = suspended(2000)
for _ in range(1500):
    next(generator)
try:
    generator.throw(ValueError)
except ValueError as error:
    print(story(error))
print(sum(item for _ in range(6000) for item in Three()), sys.exception())
