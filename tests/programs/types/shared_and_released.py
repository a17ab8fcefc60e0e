"""What is shared to save a copy stays apart, and what is no longer needed is let go of."""

import collections
import gc
import io
import itertools
import mmap
import re
import weakref


class Items(list):
    pass


class Text(str):
    pass


class Holder:
    pass


def is_released(make_iterator, drain):
    item = Holder()
    reference = weakref.ref(item)
    iterator = make_iterator(item)
    del item
    drain(iterator)
    return reference() is None and next(iterator, None) is None


def loop(iterator):
    for _ in iterator:
        pass


MAKERS = {
    "list": lambda item: iter([item]),
    "subclass": lambda item: iter(Items([item])),
    "tuple": lambda item: iter((item,)),
    "dict": lambda item: iter({0: item}.values()),
    "set": lambda item: iter({item}),
    "chain": lambda item: itertools.chain([item]),
    "islice": lambda item: itertools.islice([0, item], 1),
    "map": lambda item: map(id, [item]),
}
for name, maker in MAKERS.items():
    drains = loop, list, set, lambda it: collections.deque(it, 0)
    print(name, [is_released(maker, drain) for drain in drains])


def is_released_by_a_long_loop():
    items = Items(range(3000))
    reference = weakref.ref(items)
    iterator = iter(items)
    del items
    for _ in iterator:
        pass
    return reference() is None


print(all([is_released_by_a_long_loop() for _ in range(150)]))

for hold in re.compile("a").match, itertools.tee, iter:
    text = Text("a")
    text.held = hold(text)
    reference = weakref.ref(text)
    del text
    gc.collect()
    print(reference())

original = b"abcdef" * 2
stream = io.BytesIO(original)
stream.write(b"X")
first = stream.getvalue()
stream.write(b"Y")
second = stream.getvalue()
stream.getbuffer()[2] = ord("Z")
print(original, first, second, stream.getvalue())

with mmap.mmap(-1, 4) as mapped:
    print(io.BytesIO(original).readinto(mapped), mapped[:])


class Shrinking:
    def __buffer__(self, flags):
        stream.truncate(2)
        return memoryview(bytearray(8))


stream.seek(0)
print(stream.readinto(Shrinking()))
