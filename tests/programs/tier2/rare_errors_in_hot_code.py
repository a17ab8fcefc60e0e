"""A site that has been compiled for the usual case still raises, warns or looks again in the rare one."""

import collections
import warnings

TURNS = 300


def report(function, *arguments):
    try:
        print(function.__name__, function(*arguments))
    except Exception as error:
        print(function.__name__, type(error).__name__, error)


def walk(container, iterable, change):
    count = 0
    for _ in iterable:
        count += 1
        if count == TURNS:
            change(container)
    return count


def replace_first_key(table):
    del table[0]
    table[-1] = 0


for view in dict.keys, dict.values, dict.items:
    for change in dict.popitem, replace_first_key:
        table = dict.fromkeys(range(TURNS + 20))
        report(walk, table, view(table), change)
members = set(range(TURNS + 20))
report(walk, members, members, set.pop)
queue = collections.deque(range(TURNS + 20))
report(walk, queue, queue, collections.deque.rotate)


class Pause:
    def __await__(self):
        yield


async def pause():
    await Pause()


async def await_each(coroutines):
    for coroutine in coroutines:
        await coroutine


def await_a_busy_coroutine():
    busy = pause()
    busy.send(None)
    driver = await_each([*(pause() for _ in range(TURNS)), busy])
    while True:
        driver.send(None)


report(await_a_busy_coroutine)


def invert(values):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return sum([~value for value in values]), len(caught)


report(invert, [1] * TURNS + [True] * TURNS)


class Disguised:
    pass


def count_integers(value):
    count = 0
    for i in range(2 * TURNS):
        count += isinstance(value, int)
        if i == TURNS:
            Disguised.__getattribute__ = lambda self, name: int
    return count


report(count_integers, Disguised())


class Point:
    def __init__(self):
        self.x = 1


def write_through_dict():
    total = 0
    for i in range(TURNS):
        point = Point()
        total += point.x
        point.__dict__["x"] = i
        total += point.x
    return total


report(write_through_dict)


def change_globals():
    global counter
    namespace = globals()
    total = 0
    for i in range(TURNS):
        counter = i
        namespace.update(counter=1)
        total += counter
        namespace["counter"] = 2
        total += counter
        namespace |= {"counter": 3}
        total += counter
    return total


report(change_globals)


def sizes_after_changes():
    table = {}
    members = set()
    total = 0
    for i in range(TURNS):
        table[i] = table.setdefault(-1, 0)
        total += len(table)
        table.pop(-1)
        total += len(table) + len(members)
        members.add(i)
        total += len(members)
    return total


report(sizes_after_changes)
