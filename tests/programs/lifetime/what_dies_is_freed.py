"""Classes, code, namespaces and what caches and traces have seen of them."""

import abc
import collections.abc
import dataclasses
import enum
import gc
import types
import weakref


class Base:
    def describe(self):
        return 1


def warm(thing):
    total = 0
    for _ in range(600):
        total += thing.describe() + isinstance(thing, collections.abc.Sized)
    return total


def report(name, make):
    reference = weakref.ref(make())
    gc.collect()
    print(name, reference() is None)


def with_super():
    class Child(Base):
        __slots__ = ("size",)

        def describe(self):
            self.size = 1
            return super().describe() + Child.__name__.count("C")

    warm(Child())
    return Child


def with_metaclass():
    class Meta(type):
        pass

    class Child(Base, metaclass=Meta):
        pass

    Child.only = Child()
    warm(Child.only)
    return Meta


def registered():
    class Interface(abc.ABC):  # noqa: B024
        pass

    Interface.register(Base)
    child = type("Child", (Base,), {})
    collections.abc.Sized.register(child)
    warm(child())
    child.interface = Interface
    assert isinstance(child(), Interface)
    return child


def made_by_the_library():
    point = dataclasses.make_dataclass("Point", ["x"], bases=(Base,))
    point.colour = enum.Enum("Colour", "RED GREEN")
    warm(point(point.colour.RED))
    return point.colour


def hot_code():
    names = {}
    exec("def spin():\n    for i in range(600):\n        abs(i)\nspin()", names)
    return names["spin"].__code__


def module_that_knows_itself():
    module = types.ModuleType("plugin")
    module.plugin = module
    module.size = 1
    exec("def spin():\n    for i in range(600):\n        plugin.size\nspin()", vars(module))
    return module


for maker in [
    with_super,
    with_metaclass,
    registered,
    made_by_the_library,
    hot_code,
    module_that_knows_itself,
]:
    report(maker.__name__, maker)
print(Base.__subclasses__())

# An instance is all that keeps these classes.
survivor = type("Survivor", (type("Parent", (Base,), {"size": 5}),), {})()
gc.collect()
print(survivor.size, [known.__name__ for known in type(survivor).__mro__])


# A finalizer brings a dead class back.
def resurrect():
    class Phoenix:
        def __del__(self):
            global risen
            risen = self

        def describe(self):
            return 7

    Phoenix.only = Phoenix()


resurrect()
gc.collect()
gc.collect()
print(warm(risen))  # noqa: F821

# Names are freed, and others take their addresses.
names = Base()
found = 0
for i in range(12000):
    found += hasattr(names, f"name{i}") + hasattr(names, "des" + "cribe"[: i % 6])
print(found)
