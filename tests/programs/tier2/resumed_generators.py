"""A trace follows a generator that it resumes, and goes on in the caller after the `yield`."""

import builtins


def fresh(count):
    for n in range(count):
        item = [n, str(n) * 3]
        yield item


def first_of_dying(n):
    for item in fresh(n + 1):
        return item, [[0, ""] for _ in range(3)]


def sent_to_dying():
    return next(fresh(2)), [[1, "x"] for _ in range(3)]


print({repr(first_of_dying(n)) for n in range(500)}, {repr(sent_to_dying()) for _ in range(500)})


def evens(source):
    for value in source:
        if value % 2 == 0:
            yield value


def shifting(count):
    for n in range(count):
        yield n if n < 450 else n / 2


print(sum([value * 3 for value in evens(evens(shifting(900)))]))


def running(limit):
    total = 0
    while total < limit:
        total += yield total
    return total


def feed(limit, start):
    generator, seen = running(limit), []
    try:
        generator.send(start)
        for n in range(1000):
            seen.append(generator.send(n))
    except (StopIteration, TypeError) as stop:
        return seen[-2:], repr(stop), next(generator, "over")


print([feed(limit, None) for limit in (100_000, 10, 0)], [feed(5, None) for _ in range(300)][-1], feed(5, 1))
print([builtins.next(evens(range(1, n % 4)), "none") for n in range(400)][-4:])


def reentrant():
    for n in range(500):
        yield next(selfish) if n == 450 else n


selfish = reentrant()
try:
    while True:
        next(selfish)
except ValueError as error:
    print(error, next(selfish, "finished"))

for fold in [sum, any, all, min, max, list, tuple, sorted, lambda it: sorted(frozenset(it))]:
    print([fold(n % (k + 1) for k in range(n % 4 + 1)) for n in range(400)][-4:])
