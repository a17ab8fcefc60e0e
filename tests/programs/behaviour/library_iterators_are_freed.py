# Cycles through the library's iterators are collected, and deep nests of them raise rather than crash.
import collections
import gc
import itertools
import operator
import weakref


class Holder:
    def __call__(self, *args):
        return True


MAKERS = {
    "accumulate": lambda it: itertools.accumulate([it], it),
    "batched": lambda it: itertools.batched([it, it], 1),
    "chain": lambda it: itertools.chain([it, it], [it]),
    "combinations": lambda it: itertools.combinations([it, it], 1),
    "multisets": lambda it: itertools.combinations_with_replacement([it, it], 1),
    "compress": lambda it: itertools.compress([it], [it]),
    "cycle": lambda it: itertools.cycle([it]),
    "dropwhile": lambda it: itertools.dropwhile(it, [it]),
    "filterfalse": lambda it: itertools.filterfalse(it, [it]),
    "groupby": lambda it: itertools.groupby([it], it),
    "group": lambda it: next(itertools.groupby([it, it]))[1],
    "islice": lambda it: itertools.islice([it, it], 2),
    "pairwise": lambda it: itertools.pairwise([it, it]),
    "permutations": lambda it: itertools.permutations([it, it]),
    "product": lambda it: itertools.product([it, it]),
    "repeat": itertools.repeat,
    "starmap": lambda it: itertools.starmap(it, [[it]]),
    "takewhile": lambda it: itertools.takewhile(it, [it]),
    "tee": lambda it: itertools.tee([it, it])[0],
    "zip_longest": lambda it: itertools.zip_longest([it], fillvalue=it),
    "deque": lambda it: reversed(collections.deque([it])),
    "ordered": lambda it: iter(collections.OrderedDict(a=it, b=it).values()),
}


def tie(make):
    holder = Holder()
    holder.iterator = make(holder)
    next(holder.iterator, None)
    return weakref.ref(holder)


references = {name: tie(make) for name, make in MAKERS.items()}
gc.collect()
print("kept by a cycle:", [name for name, reference in references.items() if reference()])


def exhaust(make):
    source = (item for item in "abc")
    iterator = make(source)
    collections.deque(iterator, 0)
    return iterator, weakref.ref(source)


for make in (itertools.chain, itertools.pairwise, lambda it: itertools.islice(it, 1), lambda it: itertools.batched(it, 2)):
    iterator, source = exhaust(make)
    gc.collect()
    print(type(iterator).__name__, "has let go:", source() is None)

nest = iter([1])
for _ in range(2000):
    nest = itertools.chain(itertools.islice(nest, None))
print(list(nest))


class Calls:
    def __iter__(self):
        return itertools.chain.from_iterable(map(operator.call, [lambda: list(self)]))


try:
    list(Calls())
except RecursionError:
    print("RecursionError")
