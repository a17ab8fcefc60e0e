"""`getattr`, `hasattr` and `setattr` remember their answers, absences too, until something changes."""

import types

NAME = "colour"


def ask(thing, name):
    answers = {
        (hasattr(thing, name), repr(getattr(thing, name, "none"))) for _ in range(400)
    }
    print(name, *answers)


def story(has_dict_out):
    class Base:
        pass

    class Leaf(Base):
        def method(self):
            pass

    leaf = Leaf()
    held = vars(leaf) if has_dict_out else None
    ask(leaf, NAME)
    Base.colour = "red"
    ask(leaf, NAME)
    for number in range(400):
        setattr(leaf, NAME, number)
    ask(leaf, NAME)
    Base.colour = property(
        lambda self: "fixed", lambda self, value: print("set", value)
    )
    ask(leaf, NAME)
    setattr(leaf, NAME, "blue")
    del Base.colour, leaf.colour
    ask(leaf, NAME)
    Base.__getattr__ = lambda self, name: name.upper()
    ask(leaf, NAME)
    del Base.__getattr__
    ask(leaf, NAME)
    Base.__getattribute__ = lambda self, name: "always"
    ask(leaf, NAME)
    del Base.__getattribute__

    ask(leaf.method, "mark")
    Leaf.method.mark = 1
    ask(leaf.method, "mark")
    print([getattr(leaf, name) for name in ["method"]] == [leaf.method])
    Base.__setattr__ = lambda self, name, value: print("hook", name)
    setattr(leaf, NAME, 0)
    print(held)


story(has_dict_out=False)
story(has_dict_out=True)


class Slotted:
    __slots__ = ("size",)


slotted = Slotted()
ask(slotted, "size")
setattr(slotted, *Slotted.__slots__, 3)
ask(slotted, "size")

module = types.ModuleType("made")
ask(module, "late")
module.__getattr__ = len
ask(module, "late")
module.late = "here"
ask(module, "late")
