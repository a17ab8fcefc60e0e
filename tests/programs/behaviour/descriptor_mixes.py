"""Gets, sets, deletes and calls attributes under random mixes of descriptors.

Each mix has its own code, which runs cold, then with warm caches, and then compiled, while the
classes change under it. Each line is a digest of one mix. Name seeds to see theirs in full.
"""

import itertools
import random
import sys
import zlib

MIXES = 160
# Enough for the default threshold of tier 2.
HOT = 1200

log = []

ACCESSES = """
def exercise(objects, count):
    for number in range(count):
        target = objects[number % len(objects)]
        try:
            {}
        except (AttributeError, TypeError) as error:
            log.append(type(error).__name__)
"""

STATEMENTS = [
    "log.append(show(target.x))",
    "target.x = number; log.append(show(target.x))",
    "target.x = number; del target.x; log.append(show(target.x))",
    "log.append(show(target.x()))",
    "log.append(show(type(target).x))",
    "log.append(show(getattr(target, 'x', 'absent')))",
    "log.append(hasattr(target, 'x'))",
    "target.x = number; log.append(show(getattr(target, '__dict__', {}).get('x')))",
    "log.append(show(target.inherited()))",
]


def show(value):
    is_plain = isinstance(value, (int, str, type(None)))
    return value if is_plain else type(value).__name__


def get(self, instance, owner=None):
    log.append("get")
    return "from a class" if instance is None else "from an instance"


def put(self, instance, value):
    log.append("set")


def delete(self, instance):
    log.append("delete")


METHODS = {"__get__": get, "__set__": put, "__delete__": delete}


def descriptor_class(chooser):
    chosen = {
        name: method for name, method in METHODS.items() if chooser.random() < 0.5
    }
    return type("Descriptor", (), chosen)


def intercept(self, name):
    log.append("intercepted")
    return object.__getattribute__(self, name)


def missing(self):
    raise AttributeError("x")


def attribute(chooser):
    others = [
        7,
        lambda self: "method",
        classmethod(lambda cls: cls.__name__),
        staticmethod(lambda: "static"),
        property(lambda self: "property"),
        property(lambda self: "property", lambda self, value: log.append("setter")),
        property(missing),
    ]
    if chooser.random() < 0.5:
        return descriptor_class(chooser)()
    return chooser.choice(others)


def namespace(chooser, may_have_slot):
    names = {}
    choice = chooser.random()
    if choice < 0.6:
        names["x"] = attribute(chooser)
    if chooser.random() < 0.25:
        names["__slots__"] = ("x",) if may_have_slot and "x" not in names else ()
    if chooser.random() < 0.15:
        names["__getattr__"] = lambda self, name: "fallback"
    if chooser.random() < 0.1:
        names["__getattribute__"] = intercept
    return names


def family(chooser):
    meta_names = {"x": attribute(chooser)} if chooser.random() < 0.15 else {}
    meta = type("Meta", (type,), meta_names)
    base = meta("Base", (), namespace(chooser, True))
    derived = meta("Derived", (base,), namespace(chooser, False))
    base.inherited = lambda self: "base"
    derived.inherited = lambda self: super(derived, self).x
    return [base, derived]


def change(chooser, classes, objects):
    cls = chooser.choice(classes)
    target = chooser.choice(objects)
    found = vars(cls).get("x")
    is_custom = type(found).__name__ == "Descriptor"
    name = chooser.choice(list(METHODS))
    match chooser.randrange(8):
        case 0:
            cls.x = attribute(chooser)
        case 1:
            del cls.x
        case 2:
            vars(target)["x"] = "own"
        case 3 if is_custom:
            setattr(type(found), name, METHODS[name])
        case 4 if is_custom:
            delattr(type(found), name)
        case 5 if is_custom:
            found.__class__ = descriptor_class(chooser)
        case 6:
            hook = chooser.choice(["__getattr__", "__getattribute__"])
            setattr(cls, hook, intercept)
        case _:
            target.__class__ = cls


def run(seed):
    chooser = random.Random(seed)
    classes = family(chooser)
    objects = [chooser.choice(classes)() for _ in range(chooser.choice([1, 1, 2, 3]))]
    scope = {"log": log, "show": show}
    exec(ACCESSES.format(chooser.choice(STATEMENTS)), scope)

    report = []
    for count in [1, 3, 12, HOT, 12, HOT, 12]:
        log.clear()
        scope["exercise"](objects, count)
        runs = itertools.groupby(log, lambda entry: entry)
        summary = [(entry, len(list(same))) for entry, same in runs]
        report.append(f"{count} {summary[:8]} {zlib.crc32(repr(summary).encode())}")
        try:
            change(chooser, classes, objects)
        except (AttributeError, TypeError) as error:
            report.append(type(error).__name__)
    return "\n".join(report)


for seed in range(MIXES):
    report = run(seed)
    print(seed, f"{zlib.crc32(report.encode()):08x}")
    if str(seed) in sys.argv[1:]:
        print(report)
