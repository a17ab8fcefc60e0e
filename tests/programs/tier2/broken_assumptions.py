"""Each case breaks one kind of assumption halfway through a hot loop.

`tests/assumptions.rs` runs them one at a time, and checks that `bystander` keeps its trace.
"""

import abc
import builtins
import gc
import sys
import types

TURNS = 2000
SCALE = 3


class Base:
    def weight(self):
        return 2


class Bystander(Base):
    def __init__(self):
        self.size = 1


def bystander():
    total = 0
    for i in range(TURNS):
        total += Bystander().size * SCALE + Bystander().weight() + abs(i)
    return total


def hot(read, change):
    total = 0
    for i in range(TURNS):
        if i == TURNS // 2:
            change()
        total += read()
    return total


def global_reassigned():
    globals()["rate"] = 1
    return hot(lambda: rate, lambda: globals().update(rate=5))  # noqa: F821


def global_deleted():
    globals()["round"] = lambda x: 100
    return hot(lambda: round(2.2), lambda: globals().pop("round"))


def builtin_shadowed():
    return hot(lambda: len("abc"), lambda: globals().update(len=lambda text: 50))


def builtin_replaced():
    builtins.answer = 42
    return hot(lambda: answer, lambda: setattr(builtins, "answer", 7))  # noqa: F821


def namespace_grown():
    names = {}
    exec("n = 0\ndef bump():\n    global n\n    n += 1\n    return n", names)
    return hot(names["bump"], lambda: names.update({f"v{i}": i for i in range(100)}))


def code_given_other_globals():
    first = eval("lambda: k", {"k": 1})
    current = [first]

    def move():
        current[0] = types.FunctionType(first.__code__, {"k": 9})

    return hot(lambda: current[0](), move)


def module_attribute_reassigned():
    globals()["settings"] = types.ModuleType("settings")
    settings.level = 1  # noqa: F821
    return hot(lambda: settings.level, lambda: setattr(settings, "level", 4))  # noqa: F821


def method_replaced():
    class Parent(Base):
        def area(self):
            return 1

    class Child(Parent):
        pass

    child = Child()
    return hot(lambda: child.area(), lambda: setattr(Parent, "area", lambda self: 6))


def method_overridden():
    class Child(Base):
        pass

    child = Child()
    return hot(lambda: child.weight(), lambda: setattr(Child, "weight", lambda self: 8))


def class_attribute_reassigned():
    class Counter(Base):
        step = 1

    return hot(lambda: Counter.step, lambda: setattr(Counter, "step", 3))


def field_hidden_by_property():
    class Box(Base):
        def __init__(self):
            self.size = 1

    box = Box()
    return hot(lambda: box.size, lambda: setattr(Box, "size", property(lambda self: 20)))


def special_method_added():
    class Bag(Base):
        pass

    bag = Bag()
    return hot(lambda: 1 if bag else 10, lambda: setattr(Bag, "__len__", lambda self: 0))


def attribute_becomes_descriptor():
    class Plain:
        value = 1

    class Holder(Base):
        item = Plain()

    class Other:
        value = 30

    holder = Holder()
    return hot(lambda: holder.item.value, lambda: setattr(Plain, "__get__", lambda *_: Other))


def attribute_given_another_class():
    class Plain:
        value = 1

    class Getter:
        value = 40

        def __get__(self, *_):
            return Getter

    class Holder(Base):
        item = Plain()

    holder = Holder()
    return hot(lambda: holder.item.value, lambda: setattr(Holder.item, "__class__", Getter))


def bases_assigned():
    class Heavy(Base):
        def weight(self):
            return 90

    class Light(Base):
        pass

    class Parcel(Light):
        pass

    parcel = Parcel()
    return hot(lambda: parcel.weight(), lambda: setattr(Parcel, "__bases__", (Heavy,)))


def metaclass_assigned():
    class Old(type):
        pass

    class New(type):
        limit = property(lambda cls: 70)

    class Thing(metaclass=Old):
        limit = 1

    return hot(lambda: Thing.limit, lambda: setattr(Thing, "__class__", New))


def class_made_abstract():
    class Shape(abc.ABC):  # noqa: B024
        def __init__(self):
            self.sides = 4

    def sides():
        try:
            return Shape().sides
        except TypeError:
            return 0

    return hot(sides, lambda: setattr(Shape, "__abstractmethods__", frozenset(["area"])))


def code_replaced():
    class Clock(Base):
        def now(self):
            return 1

    clock = Clock()
    later = (lambda self: 11).__code__
    return hot(lambda: clock.now(), lambda: setattr(Clock.now, "__code__", later))


def wrapper_initialized_again():
    class Gauge(Base):
        level = staticmethod(lambda: 1)

    gauge = Gauge()
    return hot(lambda: gauge.level(), lambda: vars(Gauge)["level"].__init__(lambda: 12))


def class_freed():
    def make(first, second):
        made = type("Record", (Base,), {})()
        setattr(made, first, 1)
        setattr(made, second, 100)
        return made

    current = [make("a", "b")]

    def replace():
        current.clear()
        gc.collect()
        # It may get the id of the dead one's shape.
        current.append(make("b", "a"))

    return hot(lambda: current[0].a, replace)


def code_freed():
    current = [eval("lambda: 1")]

    def replace():
        current.clear()
        gc.collect()
        current.append(eval("lambda: 13"))

    return hot(lambda: current[0](), replace)


CASES = [
    global_reassigned,
    global_deleted,
    builtin_shadowed,
    builtin_replaced,
    namespace_grown,
    code_given_other_globals,
    module_attribute_reassigned,
    method_replaced,
    method_overridden,
    class_attribute_reassigned,
    field_hidden_by_property,
    special_method_added,
    attribute_becomes_descriptor,
    attribute_given_another_class,
    bases_assigned,
    metaclass_assigned,
    class_made_abstract,
    code_replaced,
    wrapper_initialized_again,
    class_freed,
    code_freed,
]

for case in CASES:
    if case.__name__ in sys.argv[1:] or not sys.argv[1:]:
        print(case.__name__, bystander(), case(), bystander())
