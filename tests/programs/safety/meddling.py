"""Containers that are changed in the middle of an operation on them, from every method that it may call.

Python leaves most of these outcomes open. But each operation must end, with a result or an
ordinary exception, and leave a container that agrees with itself.
"""

import bisect
import heapq
import json
import operator
from collections import deque

victims, plan = [], []


def meddle():
    """Does the last step of the plan. Most steps are to wait."""
    if plan and (change := plan.pop()):
        rest, plan[:] = plan[:], []
        for victim in victims:
            change(victim)
        plan[:] = rest


def meddling(answer):
    return lambda self, *others: meddle() or answer(self, *others)


class Key:
    def __init__(self, number):
        self.number = number

    __hash__ = meddling(lambda self: self.number % 2)
    __eq__ = meddling(lambda self, other: isinstance(other, Key) and self.number == other.number)
    __lt__ = __gt__ = meddling(lambda self, other: self.number % 3 == 0)
    __index__ = meddling(lambda self: self.number)
    __repr__ = meddling(lambda self: "key")
    __del__ = meddling(lambda self: None)


def add(victim, item):
    if isinstance(victim, dict):
        victim[item] = Key(0)
    else:
        victim.add(item) if isinstance(victim, set) else victim.append(item)


def shrink(victim):
    if victim:
        victim.popitem() if isinstance(victim, dict) else victim.pop()


def grow(victim):
    for number in range(40):
        add(victim, number + 100)


def refill(victim):
    victim.clear()
    for number in range(20, 26):
        add(victim, Key(number))


CHANGES = [lambda victim: victim.clear(), shrink, grow, refill, lambda victim: add(victim, Key(50))]
ANY = "Key(5) in a; a == b; repr(a); max(a); sorted(a); a.copy(); a.clear(); [it == Key(1) for it in a]"
ORDERED = "a < b; a.index(Key(5)); a.count(Key(5)); a.remove(Key(4)); a[Key(4)]; setitem(a, Key(4), 0); delitem(a, Key(4)); a * Key(2)"
KEYED = """a[Key(5)]; a.pop(Key(4)); a.setdefault(Key(9)); setitem(a, Key(3), 0); a.update(b); a | b; a.items() ^ b.items();
    a.keys() & b; dict.fromkeys(a); (Key(5), Key(5)) in a.items(); json.dumps(a, skipkeys=True, sort_keys=True, default=repr)"""
OPERATIONS = {
    list: f"""{ANY}; {ORDERED}; a.sort(); a.sort(key=hash); a[Key(1):Key(5)]; setitem(a, slice(Key(1), Key(5)), map(hash, b));
        setitem(a, slice(0, 6, 2), map(hash, b[:3])); delitem(a, slice(Key(5), None, -2)); a.insert(Key(5), 0); a.pop(Key(5));
        heapq.heapify(a); heapq.heappush(a, Key(3)); heapq.heappop(a); heapq.heapreplace(a, Key(1)); bisect.insort(a, Key(2));
        json.dumps(a, default=repr); bytes(a); '%r%r' % (a, b)""",
    deque: f"{ANY}; {ORDERED}; a.rotate(Key(3)); a.extend(map(hash, b)); a.insert(Key(5), 0)",
    dict: f"{ANY}; {KEYED}",
    set: f"""{ANY}; a.add(Key(8)); a.discard(Key(4)); a | b; a & b; a - b; a ^ b; a <= b; a.isdisjoint(b); a.update(b);
        a.intersection_update(b); a.difference_update(b); a.symmetric_difference_update(b)""",
}
names = {"Key": Key, "heapq": heapq, "bisect": bisect, "json": json, "setitem": operator.setitem, "delitem": operator.delitem}


def is_sound(container):
    items = list(container)
    if len(items) != len(container) or not all(item in container for item in items):
        return False
    for _ in items:
        shrink(container)
    return not container


for kind, sources in OPERATIONS.items():
    unsound, trials = set(), 0
    for source in map(str.strip, sources.split(";")):
        operation = eval("lambda a, b: " + source, names)
        for change in CHANGES:
            for wait in 0, 1, 3:
                victims[:] = kind(), kind()
                for number in range(14):
                    add(victims[number % 2], Key(number // 2))
                # That leaves a hole in a hash table.
                shrink(victims[0])
                plan[:] = [change] + [None] * wait
                try:
                    operation(*victims)
                except (RuntimeError, LookupError, ValueError, TypeError):
                    pass
                trials += 1
                plan.clear()
                if not all(map(is_sound, victims)):
                    unsound.add(source)
    print(kind.__name__, trials, sorted(unsound))
