"""Calls the natives of the core types with arguments that log, raise or mutate.

Each line is a digest of all that one operation's trials saw: the calls in order, the result, and
what became of the containers. Name operations on the command line to see their trials in full.
"""

import random
import sys
import zlib

TRIALS = 40


class Sprung(Exception):
    pass


class Trial:
    """At one of the calls that a native makes, it raises or changes a container."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.log = []
        self.containers = []
        self.is_armed = False
        self.countdown = self.random.choice([-1, -1, 0, 1, 2, 3, 5, 8])
        self.action = self.random.choice(["raise", "raise", "clear", "grow", "shrink"])

    def note(self, *event):
        if not self.is_armed:
            return
        self.log.append(event)
        self.countdown -= 1
        if self.countdown == -1:
            self.is_armed = False
            try:
                self.spring()
            finally:
                self.is_armed = True

    def spring(self):
        if self.action == "raise" or not self.containers:
            raise Sprung
        container = self.containers[0]
        if self.action == "clear":
            container.clear()
        elif self.action == "shrink" and container:
            container.popitem() if isinstance(container, dict) else container.pop()
        elif isinstance(container, dict):
            container[99] = 99
        elif isinstance(container, set):
            container.add(99)
        else:
            container.append(99)

    def item(self):
        return Item(self, self.random.randrange(6))

    def items(self):
        return [self.item() for _ in range(self.random.randrange(7))]

    def index(self):
        return Index(self, self.random.randrange(-4, 5))

    def stream(self, items=None):
        kind = self.random.choice([Stream, SizedStream, HintedStream, generated])
        return kind(self, self.items() if items is None else items)

    def pairs(self):
        return [(item, item.value) for item in self.items()]

    def watched(self, container):
        self.containers.append(container)
        return container

    def key(self, item):
        self.note("key", repr(item))
        return -int(item)


class Item:
    def __init__(self, trial, value):
        self.trial = trial
        self.value = value

    def __repr__(self):
        return f"i{self.value}"

    def __int__(self):
        return self.value

    def __hash__(self):
        self.trial.note("hash", self.value)
        return self.value

    def __eq__(self, other):
        self.trial.note("eq", self.value, repr(other))
        return isinstance(other, Item) and self.value == other.value

    def __lt__(self, other):
        self.trial.note("lt", self.value, repr(other))
        return self.value < int(other)

    def __gt__(self, other):
        self.trial.note("gt", self.value, repr(other))
        return self.value > int(other)

    def __bool__(self):
        self.trial.note("bool", self.value)
        return self.value > 1

    def __radd__(self, other):
        self.trial.note("radd", self.value, other)
        return other + self.value


class Index:
    def __init__(self, trial, value):
        self.trial = trial
        self.value = value

    def __index__(self):
        self.trial.note("index", self.value)
        return self.value


class Stream:
    def __init__(self, trial, items):
        self.trial = trial
        self.items = items

    def __iter__(self):
        self.trial.note("iter")
        return self

    def __next__(self):
        self.trial.note("next")
        if not self.items:
            raise StopIteration
        return self.items.pop(0)


class SizedStream(Stream):
    def __len__(self):
        self.trial.note("len")
        return len(self.items)


class HintedStream(Stream):
    def __length_hint__(self):
        self.trial.note("hint")
        return 3


def generated(trial, items):
    for item in items:
        trial.note("yield", [len(container) for container in trial.containers])
        yield item


class Mapping:
    def __init__(self, trial):
        self.trial = trial

    def keys(self):
        self.trial.note("keys")
        return self.trial.stream([1, 2, 3])

    def __getitem__(self, key):
        self.trial.note("getitem", key)
        return -key


ARGUMENTS = {
    "L": lambda trial: trial.watched(trial.items()),
    "T": lambda trial: tuple(trial.items()),
    "S": lambda trial: trial.watched(set(trial.items())),
    "F": lambda trial: frozenset(trial.items()),
    "D": lambda trial: trial.watched(dict(trial.pairs())),
    "M": Mapping,
    "x": Trial.item,
    "i": Trial.index,
    "s": Trial.stream,
    "p": lambda trial: trial.stream(trial.pairs()),
    "k": lambda trial: trial.key,
}

# The first letter of each variable says what kind of argument it is.
OPERATIONS = """
L.extend(s); L.__iadd__(s); L.__init__(s); L.index(x); L.index(x, i, i2); L.count(x); L.remove(x)
x in L; L.insert(i, x); L.pop(i); L[i]; L[i:i2]; L.__setitem__(i, x); L.__delitem__(i)
L.__setitem__(slice(i, i2), s); L.__setitem__(slice(None, None, 2), s); L.__delitem__(slice(i, i2))
L * i; L.__imul__(i); L == L2; L < L2; L != L2; L.sort(); L.sort(key=k); L.sort(key=k, reverse=True)
list(s); [*s, *s2]; tuple(s); T.index(x); T.count(x); x in T; T == T2; T < T2; hash(T) * 0; T[i:i2]
set(s); frozenset(s); {*s}; S.add(x); S.discard(x); S.remove(x); x in S; S.update(s, s2)
S.union(s); S.intersection(s); S.difference(s); S.symmetric_difference(s); S.intersection_update(s)
S.difference_update(s); S.symmetric_difference_update(s); S.issubset(s); S.issuperset(s)
S.isdisjoint(s); S | F; S & F; S - F; S ^ F; S <= F; S == F; S.copy(); set(D)
dict(p); dict(M); {**M}; dict.fromkeys(s); dict.fromkeys(D); dict.fromkeys(S); D.update(p); D.update(M)
D[x]; D.get(x); D.pop(x, 0); D.setdefault(x, 0); x in D; D.__setitem__(x, 0); D.__delitem__(x)
D == D2; D | D2; D.copy(); dict(D); (x, 1) in D.items(); D.keys() & s; D.keys() | s; D.keys() - s
D.keys().isdisjoint(s); D.keys() == F
sorted(s); sorted(L); sorted(s, key=k); min(s); max(s); min(L); max(L, key=k); max(s, key=k)
min(x, x2, x3); sum(s); sum(L); any(s); all(s); any(L); list(zip(s, s2)); list(zip(s, s2, strict=True))
list(map(k, s)); list(map(k, L)); list(filter(k, s)); list(filter(None, L)); list(enumerate(s, i))
sum(map(k, s)); list(reversed(L)); next(iter(s), 0); x in s; range(i, i2); range(9)[i:i2]
x in range(3); round(1.25, i); bytes(i); chr(i); (lambda *args: args)(*s); slice(i, i2).indices(i3)
"""


def show(value):
    if isinstance(value, (set, frozenset)):
        return sorted(map(repr, value))
    return repr(value)


def run(code, seed):
    trial = Trial(seed)
    names = [name for name in code.co_names if name.rstrip("23") in ARGUMENTS]
    arguments = {name: ARGUMENTS[name[0]](trial) for name in names}
    trial.is_armed = True
    try:
        result = eval(code, arguments)
    except Exception as error:
        result = type(error).__name__
    trial.is_armed = False
    containers = [show(container) for container in trial.containers]
    return f"{seed} {trial.action} {trial.log} -> {show(result)} {containers}"


for operation in OPERATIONS.strip().replace("\n", "; ").split("; "):
    code = compile(operation, "<operation>", "eval")
    reports = "\n".join(run(code, seed) for seed in range(TRIALS))
    print(f"{zlib.crc32(reports.encode()):08x} {operation}")
    if operation in sys.argv[1:] or "all" in sys.argv[1:]:
        print(reports)
