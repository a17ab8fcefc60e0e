# Hands the library's natives arguments that log each call. Each case runs undisturbed, and then again with one
# seeded call that raises, stops, or changes the receiver. The log, the result and what is left must be CPython's.
# Run it with a case's name to see those in full.
#
# Not watched:
# - How often an OrderedDict hashes and compares a key. CPython looks each up in two tables, and again in loops.
# - How often a bounded lru_cache compares a new key with one of equal hash. CPython searches once more.
import abc
import bisect
import functools
import heapq
import itertools
import math
import operator
import random
import struct
import sys
import weakref
import zlib
from collections import Counter, OrderedDict, defaultdict, deque

CASES = {}
# When an iterator is advanced from inside itself, CPython may go on using what it has just released.
KEPT_ALIVE = []


class Failure(Exception):
    pass


class Run:
    def __init__(self, moment=None, trouble=None):
        self.moment = moment
        self.trouble = trouble
        self.log = []
        self.look = lambda: None
        self.meddle = lambda: None
        self.is_quiet = False

    def note(self, *event):
        if self.is_quiet:
            return
        self.log.append(f"{event} {self.quietly(self.look)}")
        if len(self.log) == self.moment:
            if self.trouble == "meddle":
                self.log.append(outcome(self.meddle))
            else:
                raise self.trouble

    def quietly(self, action):
        self.is_quiet = True
        try:
            return repr(action())
        finally:
            self.is_quiet = False


def outcome(action):
    try:
        result = action()
    except Exception as error:
        return type(error).__name__
    return run.quietly(lambda: result)


def plain(value):
    return value.value if isinstance(value, Item) else value


def logged(name, result):
    def method(self, *others):
        run.note(name, self, *others)
        return result(self.value, *map(plain, others))

    return method


class Item:
    def __init__(self, value):
        self.value = value
        KEPT_ALIVE.append(self)

    def __repr__(self):
        return f"<{self.value}>"

    __eq__ = logged("==", operator.eq)
    __ne__ = logged("!=", operator.ne)
    __lt__ = logged("<", operator.lt)
    __gt__ = logged(">", operator.gt)
    __le__ = logged("<=", operator.le)
    __ge__ = logged(">=", operator.ge)
    __hash__ = logged("hash", hash)
    __bool__ = logged("bool", bool)
    __index__ = logged("index", int)
    __float__ = logged("float", float)
    __add__ = logged("+", lambda a, b: Item(a + b))
    __radd__ = logged("r+", lambda a, b: Item(a + b))
    __mul__ = logged("*", lambda a, b: Item(a * b))
    __rmul__ = logged("r*", lambda a, b: Item(a * b))


def items(*values):
    return [Item(value) for value in values]


class Source:
    """An iterator that starts again after its end, to show who asks once more."""

    def __init__(self, values):
        self.values = list(values)
        self.taken = 0
        KEPT_ALIVE.append(self)

    def __iter__(self):
        run.note("iter")
        return self

    def __next__(self):
        run.note("next", self.taken)
        self.taken += 1
        place = self.taken % (len(self.values) + 1)
        if place == 0:
            raise StopIteration
        return self.values[place - 1]

    def __length_hint__(self):
        run.note("hint")
        return 2

    def __repr__(self):
        return f"Source({self.values})"


def source(*values):
    return Source(items(*values))


def callback(function):
    def call(*args, **keywords):
        run.note("call", *args, *keywords.items())
        return function(*map(plain, args), **keywords)

    return call


def watching(base, *names):
    """A subclass that logs these methods."""

    def wrap(name):
        def method(self, *args):
            run.note(name, *args)
            return getattr(base, name)(self, *args)

        return method

    return type("Watching", (base,), {name: wrap(name) for name in names})


class Mapping:
    def keys(self):
        run.note("keys")
        return Source("xay")

    def __getitem__(self, key):
        run.note("getitem", key)
        return key.upper()


def receive(receiver, meddle, look=repr):
    run.look = lambda: look(receiver)
    run.meddle = lambda: meddle(receiver)
    return receiver


def cases(prefix, prepare, **actions):
    for name, action in actions.items():
        CASES[f"{prefix}.{name}"] = lambda action=action: action(prepare())


def quiet(make):
    run.is_quiet = True
    made = make()
    run.is_quiet = False
    return made


for limit in (None, 4):
    cases(
        f"deque{limit or ''}",
        lambda limit=limit: receive(deque(items(1, 2, 3, 2), limit), deque.popleft),
        init=lambda it: it.__init__(source(5, 6, 7), 2),
        extend=lambda it: it.extend(source(5, 6, 7)),
        extendleft=lambda it: it.extendleft(source(5, 6, 7)),
        iadd=lambda it: it.__iadd__(source(5, 6)),
        own_items=lambda it: it.extend(len(it) for _ in Source("abc")),
        own_loop=lambda it: it.extend(iter(it)),
        contains=lambda it: Item(3) in it,
        count=lambda it: it.count(Item(2)),
        index=lambda it: it.index(Item(2), Item(2), Item(9)),
        remove=lambda it: it.remove(Item(3)),
        equal=lambda it: it == deque(items(1, 2, 4, 2)),
        unequal=lambda it: it != deque(items(1, 2, 3, 2)),
        greater=lambda it: it > deque(items(1, 2, 0)),
        at_most=lambda it: it <= deque(items(1, 2, 3, 2, 1)),
        getitem=lambda it: it[Item(3)],
        delitem=lambda it: it.__delitem__(Item(-4)),
        insert=lambda it: it.insert(Item(3), 9),
        rotate=lambda it: it.rotate(Item(5)),
        repeat=lambda it: (it * Item(2), it.__rmul__(Item(2)), it.__imul__(Item(3))),
        loop=lambda it: [run.note(item) for item in it],
        reversed=lambda it: [run.note(item) for item in reversed(it)],
    )

WatchingOrdered = watching(OrderedDict, "__setitem__", "__getitem__", "__delitem__", "__contains__")
MEDDLING = {
    "move": lambda it: it.move_to_end("b"),
    "stay": lambda it: it.move_to_end("c"),
    "swap": lambda it: (OrderedDict.pop(it, "c"), OrderedDict.__setitem__(it, "c", 0)),
}
for kind, meddle in MEDDLING.items():
    cases(
        f"ordered_{kind}",
        lambda meddle=meddle: receive(quiet(lambda: WatchingOrdered(a=1, b=2, c=3)), meddle),
        loop=lambda it: [run.note(key) for key in it],
        values=lambda it: [run.note(value) for value in it.values()],
        reversed=lambda it: [run.note(item) for item in reversed(it.items())],
        copy=lambda it: it.copy(),
    )
cases(
    "ordered",
    lambda: receive(quiet(lambda: WatchingOrdered(a=1, b=2, c=3)), OrderedDict.popitem),
    init=lambda it: it.__init__(Source([("x", 1), Source("ab"), ("y", 2)]), z=3),
    update=lambda it: it.update(Mapping(), z=3),
    long_pair=lambda it: it.update([Source("xy"), Source("abc")]),
    union=lambda it: it | {"x": 1},
    reflected_union=lambda it: {"x": 1} | it,
    in_place_union=lambda it: it.__ior__(Mapping()),
    fromkeys=lambda it: it.fromkeys(Source("xy")),
    setdefault=lambda it: (it.setdefault("c"), it.setdefault("x")),
    pop=lambda it: (it.pop("a"), it.popitem(Item(0))),
    repr=repr,
    to_dict=dict,
)

WatchingDefault = watching(defaultdict, "__setitem__")
cases(
    "defaultdict",
    lambda: receive(WatchingDefault(callback(list)), lambda it: dict.update(it, a=5), dict.copy),
    missing=lambda it: (it["a"], it["b"]),
    init=lambda it: it.__init__(None, Source([("a", 1), ("b", 2)]), c=3),
)
for kind in (Counter, watching(Counter, "get", "__setitem__")):
    cases(
        kind.__name__ + "_counts",
        lambda kind=kind: receive(quiet(lambda: kind({7: Item(1)})), lambda it: dict.pop(it, 7), dict.copy),
        plain_keys=lambda it: it.update(Source([1, 7, 1, 7])),
    )
cases("counts", lambda: receive(Counter(), len, dict.copy), keys=lambda it: it.update(source(1, 2, 1)))


def drain(make):
    """Goes on after the end and after a failure. Meddling advances the iterator from inside itself."""
    iterator = make()
    run.meddle = lambda: next(iterator)
    return [outcome(lambda: next(iterator)) for _ in range(7)]


def groups():
    found = itertools.groupby(source(1, 3, 2, 4, 6, 5), callback(lambda value: Item(value % 2)))
    run.meddle = lambda: next(found)[0]
    seen = []
    for count in (3, 1, 0, 2):
        key, group = next(found)
        seen.append((key, [outcome(group.__next__) for _ in range(count)]))
    return seen


def copies():
    first, second = itertools.tee(source(1, 2, 3))
    run.meddle = lambda: next(second)
    return [outcome(copy.__next__) for copy in (first, first, second, first, first, second, second, second)]


is_small = callback(lambda value: Item(value < 3))
for name, make in dict(
    accumulate=lambda: itertools.accumulate(source(1, 2, 3)),
    accumulate_by=lambda: itertools.accumulate(source(1, 2, 3), callback(max), initial=2),
    batched=lambda: itertools.batched(source(1, 2, 3), Item(2)),
    batched_strictly=lambda: itertools.batched(source(1, 2, 3), 2, strict=Item(1)),
    chain=lambda: itertools.chain(source(1, 2), source(), source(3)),
    from_iterable=lambda: itertools.chain.from_iterable(Source([source(1), source(2), 3, source(4)])),
    combinations=lambda: itertools.combinations(source(1, 2, 3), Item(2)),
    multisets=lambda: itertools.combinations_with_replacement(source(1, 2), Item(2)),
    compress=lambda: itertools.compress(source(1, 2, 3), source(1, 0)),
    count=lambda: itertools.count(Item(1), Item(2)),
    cycle=lambda: itertools.cycle(source(1, 2, 3)),
    dropwhile=lambda: itertools.dropwhile(is_small, source(1, 2, 3, 1)),
    filterfalse=lambda: itertools.filterfalse(is_small, source(1, 3, 2, 4)),
    false_items=lambda: itertools.filterfalse(None, source(1, 0, 0)),
    islice=lambda: itertools.islice(source(*range(9)), Item(1), Item(6), Item(2)),
    short_islice=lambda: itertools.islice(source(1, 2, 3), 1, None),
    pairwise=lambda: itertools.pairwise(source(1, 2, 3)),
    permutations=lambda: itertools.permutations(source(1, 2, 3), 2),
    product=lambda: itertools.product(source(1, 2), source(3), repeat=Item(2)),
    no_product=lambda: itertools.product(source(1, 2), repeat=0),
    repeat=lambda: itertools.repeat(1, Item(2)),
    starmap=lambda: itertools.starmap(callback(max), Source([source(1, 2), (4, 3)])),
    takewhile=lambda: itertools.takewhile(is_small, source(1, 2, 3, 1)),
    zip_longest=lambda: itertools.zip_longest(source(1), source(2, 3, 4), source(5, 6)),
).items():
    CASES[f"itertools.{name}"] = functools.partial(drain, make)
CASES["itertools.groupby"] = groups
CASES["itertools.tee"] = copies

for limit in (None, 0, 2):
    cases(
        f"lru_cache_{limit}",
        lambda limit=limit: receive(
            functools.lru_cache(limit)(callback(lambda value, extra=0: value + extra)),
            lambda it: it(2),
            lambda it: it.cache_info(),
        ),
        numbers=lambda it: [outcome(lambda value=value: it(value)) for value in (1, 2, 1, 3, 2, 1)],
        items=lambda it: [it(item, extra=1) for item in items(1, 2, 1, 3)],
    )

for suffix in ("", "_max"):
    for name in ("heappush", "heappop", "heapreplace", "heappushpop", "heapify"):
        function = getattr(heapq, name + suffix)
        extra = () if name in ("heappop", "heapify") else (Item(4),)
        for kind, meddle in (("shrink", list.pop), ("reverse", list.reverse)):
            CASES[f"{name}{suffix}.{kind}"] = lambda function=function, extra=extra, meddle=meddle: function(
                receive(items(3, 5, 4, 8, 6, 9, 7), meddle), *extra
            )

WatchingList = watching(list, "__len__", "__getitem__", "insert")
cases(
    "bisect",
    lambda: receive(WatchingList(items(1, 2, 2, 3, 5)), list.pop),
    left=lambda it: bisect.bisect_left(it, Item(2)),
    right=lambda it: bisect.bisect_right(it, Item(2), Item(1), Item(5)),
    insort_left=lambda it: bisect.insort_left(it, Item(4), key=callback(Item)),
    insort_right=lambda it: bisect.insort_right(it, Item(2), key=callback(Item)),
)
cases(
    "live",
    lambda: receive(items(1, 2, 3, 2, 5), list.pop),
    reduce=lambda it: functools.reduce(callback(max), it),
    count=lambda it: operator.countOf(it, Item(2)),
    index=lambda it: operator.indexOf(it, Item(5)),
    getter=lambda it: operator.itemgetter(Item(0), Item(4))(it),
    fsum=math.fsum,
    prod=math.prod,
    sumprod=lambda it: math.sumprod(it, it),
    dist=lambda it: math.dist(it, it),
)
cases(
    "pack",
    lambda: receive(bytearray(b"........"), lambda it: it.append(0)),
    into=lambda it: struct.pack_into("bxhf", it, Item(0), *items(1, 2, 3)),
    loop=lambda it: [run.note(it.__setitem__(-1, 0), row) for row in struct.iter_unpack("h", it)],
)


class Plain:
    pass


def abstract_check():
    class Meta(abc.ABCMeta):
        def __subclasscheck__(cls, other):
            run.note("check", cls.__name__, other.__name__)
            return super().__subclasscheck__(other)

    class Base(metaclass=Meta):
        @classmethod
        def __subclasshook__(cls, other):
            run.note("hook", cls.__name__, other.__name__)
            return NotImplemented

    class Heir(Base):
        pass

    class Pretender:
        __class__ = Plain

    # The registry is weak, so a class that nothing held would be logged only until the next collection.
    _registered = Base.register(Meta("Registered", (), {}))
    run.meddle = lambda: Heir.register(Plain)
    checked = Base.register(kept := Meta("Kept", (), {})), Pretender(), Plain()
    Base._abc_registry_clear()
    return [outcome(lambda it=it: isinstance(it, Base)) for it in checked * 2], kept.__name__


def proxies():
    target = WatchingList([1])
    proxy = weakref.proxy(target)
    proxy[0] = proxy
    return type(target.pop()).__name__, len(proxy)


def seeded():
    generator = random.Random.__base__(Item(5))
    return generator.getrandbits(Item(70))


compare = functools.cmp_to_key(callback(lambda a, b: Item(a - b)))
CASES.update(
    reduce=lambda: functools.reduce(callback(operator.add), source(1, 2, 3), 9),
    cmp_to_key=lambda: (compare(1) < compare(2), compare(1) >= compare(2), compare(1) != compare(1)),
    count_of=lambda: operator.countOf(source(1, 2, 1), Item(1)),
    index_of=lambda: operator.indexOf(source(1, 2, 3), Item(2)),
    length_hint=lambda: operator.length_hint(source(), Item(3)),
    fsum=lambda: math.fsum(source(1, 1e308, 1e308, 2)),
    prod=lambda: math.prod(Source([2, 1.5, Item(2), "x", 3])),
    sumprod=lambda: math.sumprod(Source([1, 0.1, 2, Item(2), 3]), Source([2, 0.3, 0.7, 4, 5])),
    uneven_sumprod=lambda: math.sumprod(source(1, 2, 3), source(1)),
    dist=lambda: math.dist(source(1, 2), source(4, 6)),
    hypot=lambda: math.hypot(*items(3, 4)),
    integers=lambda: (math.gcd(*items(1, 4, 6)), math.lcm(*items(0, 4, 6)), math.comb(*items(5, 2))),
    struct=lambda: struct.pack("i?dD", *items(1, 2, 3, 4)),
    abstract_check=abstract_check,
    proxies=proxies,
    seeded=seeded,
)


def transcript(case, moment=None, trouble=None):
    global run
    run = Run(moment, trouble)
    result = outcome(case)
    return [*run.log, f"{result}, leaving {run.quietly(run.look)}"]


for name in sys.argv[1:] or CASES:
    lines = transcript(CASES[name])
    calls = len(lines) - 1
    summary = f"{name}: {calls} calls, {lines[-1][:100]}"
    for trouble in (Failure, StopIteration, "meddle"):
        for moment in random.Random(f"{name}{trouble}").sample(range(1, calls + 1), min(calls, 4)):
            lines += [f"-- {trouble} at {moment}", *transcript(CASES[name], moment, trouble)]
    text = "\n".join(lines)
    print(text if sys.argv[1:] else f"{summary} #{zlib.crc32(text.encode()):08x}")
