"""A finalizer runs at the statement that ends its object, also where that is rare and the loop is compiled."""

import weakref
import zlib

log = []


class Plain:
    def __init__(self, number):
        self.number = number


class Noisy(Plain):
    def __del__(self):
        log.append(-self.number)


def mostly_plain():
    return [(Noisy if n % 701 == 700 else Plain)(n) for n in range(1, 3000)]


def wrapped():
    return [(n, [it]) for n, it in enumerate(mostly_plain())]


def popped():
    items = wrapped()
    while items:
        log.append(1)
        items.pop()
        log.append(2)


def overwritten_item():
    items = wrapped()
    for n in range(len(items)):
        items[n] = n
        log.append(n)


def overwritten_local():
    items = wrapped()
    while items:
        item = items.pop()
        log.append(1)
        item = len(items)
        log.append(item)


def overwritten_attribute():
    holder, items = Plain(0), wrapped()
    while items:
        holder.number = items.pop()
        log.append(len(items))


def loop_variable():
    def taken(items):
        while items:
            yield items.pop()

    for item in taken(wrapped()):
        log.append(item[0])


def unpacked():
    items = wrapped()
    while items:
        number, _ = items.pop()
        log.append(number)


def only_read():
    items = wrapped()
    while items:
        number = items.pop()[0]
        log.append(number)


def only_tested():
    items = wrapped()
    while items:
        if items.pop() is not None:
            log.append(1)
        if items and not items.pop():
            log.append(2)
        log.append(3)


def parameter():
    def take(item):
        log.append(1)
        return 2

    items = wrapped()
    while items:
        number = take(items.pop())
        log.append(number)


def deleted_key():
    table = dict(wrapped())
    for n in range(len(table)):
        del table[n]
        log.append(n)


def in_temporary_tuple():
    items = wrapped()
    while items:
        pair = items.pop(), 1
        log.append(pair[1])
        pair = None
        log.append(2)


def with_callback():
    items = [(n, Plain(n)) for n in range(3000)]
    references = [weakref.ref(it, lambda _: log.append(-1)) for _, it in items[::701]]
    while items:
        items.pop()
        log.append(len(references))


def abandoned_generator():
    def guarded(n):
        try:
            yield n
            yield n
        finally:
            log.append(-n)

    for n in range(1, 3000):
        for item in guarded(n):
            if item % 3:
                break
        log.append(n)


for case in (
    popped,
    overwritten_item,
    overwritten_local,
    overwritten_attribute,
    loop_variable,
    unpacked,
    only_read,
    only_tested,
    parameter,
    deleted_key,
    in_temporary_tuple,
    with_callback,
    abandoned_generator,
):
    case()
    deaths = [at for at, entry in enumerate(log) if entry < 0]
    print(case.__name__, deaths[:5], zlib.crc32(str(log).encode()))
    log.clear()
