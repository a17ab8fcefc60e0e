"""Attributes move between an object's words, its overflow and its dict, and nothing shows that."""

import copy
import gc
import random

random.seed(4)
NAMES = [f"n{i}" for i in range(40)]


class First:
    pass


class Second:
    pass


def touch(thing):
    thing.hot = 0
    for _ in range(70):
        thing.hot += 1
    del thing.hot


for _ in range(12):
    thing = First()
    model = {}
    identity = None
    for step in range(150):
        name = random.choice(NAMES)
        action = random.randrange(12)
        if action < 6:
            setattr(thing, name, step)
            model[name] = step
        elif action == 6 and name in model:
            delattr(thing, name)
            del model[name]
        elif action == 7:
            assert list(vars(thing).items()) == list(model.items())
            assert identity in (None, id(vars(thing)))
            identity = id(vars(thing))
        elif action == 8:
            thing.__dict__[name] = model[name] = -step
        elif action == 9:
            thing.__class__ = Second if type(thing) is First else First
        elif action == 10:
            touch(thing)
        assert getattr(thing, name, None) == model.get(name)
    print(len(model), vars(copy.copy(thing)) == model)

# A dict that is held goes on being the object's.
thing = First()
thing.size = 1
held = vars(thing)
for _ in range(5):
    touch(thing)
thing.size = 2
held["colour"] = "red"
print(held, thing.colour)

# So does one with a key that is no name.
thing = First()
thing.__dict__[1] = "one"
for _ in range(5):
    touch(thing)
print(vars(thing))


def total(things):
    result = 0
    for _ in range(100):
        for thing in things:
            thing.n39 += thing.n1
            result += thing.n39 + thing.n20
    return result


things = [First() for _ in range(20)]
for thing in things:
    for number, name in enumerate(NAMES):
        setattr(thing, name, number)
print(total(things), total([copy.copy(thing) for thing in things]))

marker = things[0].n30 = []
print(any(found is marker for found in gc.get_referents(things[0], vars(things[0]))))
