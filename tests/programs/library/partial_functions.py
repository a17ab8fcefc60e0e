"""`functools.partial`: placeholders, keywords, nesting and state."""

import copy
import pickle
from functools import Placeholder, partial


def show(action):
    try:
        print(ascii(action()))
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


def echo(*args, **keywords):
    return args, keywords


class Holder:
    method = partial(echo, 1)

    def __repr__(self):
        return "holder"


class Doubling(partial):
    def __call__(self, *args):
        return super().__call__(*args, *args)


gapped = partial(echo, Placeholder, 2, Placeholder, 4, a=1, b=2)
named = partial(max, 0)
named.note = "kept"
changed = partial(echo, a=1)
changed.keywords["b"] = 2
recursive = partial(max)
recursive.__setstate__((max, (recursive,), None, None))

for action in (
    lambda: gapped(1, 3, 5, c=3, a=0),
    lambda: gapped(1),
    lambda: (partial(gapped, 1, b=0).args, partial(gapped, Placeholder, 3, 5)(1)),
    lambda: (partial(named, 1), partial(Doubling(echo), 1)(2), Doubling(max, 1)),
    lambda: (changed(), Holder().method(2), recursive),
    lambda: (pickle.loads(pickle.dumps(gapped))(1, 3), copy.copy(named).note, pickle.dumps(named, 2)),
    lambda: partial(echo, Placeholder),
    lambda: partial(echo, a=Placeholder),
    lambda: partial(1),
    lambda: named.__setstate__((max, [], None, None)),
):
    show(action)

items = []
for number in range(300):
    partial(items.append, number)()
    partial(items.insert, Placeholder, named(number - 200))(len(items))
print(len(items), sum(items))
