"""Compiled code answers questions about classes with constants, which must follow the classes."""

TURNS = 500
CHANGE_AT = 400


class Base(Exception):
    pass


class Other(Exception):
    pass


def with_new_bases(check):
    class Child(Base):
        pass

    namespace = {"Base": Base, "Other": Other, "Child": Child}
    exec(
        f"""
def hot(child):
    count = 0
    for i in range({TURNS}):
        {check}
        if i == {CHANGE_AT}:
            Child.__bases__ = (Other,)
    return count
""",
        namespace,
    )
    return namespace["hot"](Child())


print(with_new_bases("count += isinstance(child, Base)"))
print(with_new_bases("count += issubclass(Child, Base)"))
print(
    with_new_bases(
        """try:
            raise child
        except Base:
            count += 1
        except Other:
            child.__traceback__ = None"""
    )
)


def with_new_method(base, make, expression, name, method):
    derived = type("Derived", (base,), {})
    namespace = {"derived": derived, "make": make, "method": method}
    exec(
        f"""
def hot():
    total = 0
    for i in range({TURNS}):
        x = make(derived)
        total += {expression}
        if i == {CHANGE_AT}:
            derived.{name} = method
    return total
""",
        namespace,
    )
    print(base.__name__, expression, namespace["hot"]())


def of_items(derived):
    return derived([1, 2])


for base in list, tuple:
    with_new_method(base, of_items, "len(x)", "__len__", lambda self: 7)
    with_new_method(base, of_items, "(not x)", "__bool__", lambda self: False)
    with_new_method(base, of_items, "x[0]", "__getitem__", lambda self, key: 7)
    with_new_method(base, of_items, "[y for y in x][0]", "__iter__", lambda self: iter([7]))
with_new_method(enumerate, of_items, "next(iter(x))[0]", "__iter__", lambda self: iter([[7]]))
with_new_method(enumerate, of_items, "[y for y in x][0][0]", "__iter__", lambda self: iter([[7]]))
with_new_method(enumerate, of_items, "next(x)[0]", "__next__", lambda self: [7])
with_new_method(object, lambda derived: derived(), "(x == x)", "__eq__", lambda self, other: False)
with_new_method(object, lambda derived: derived(), "hasattr(x, 'y')", "__getattr__", lambda self, name: 7)
with_new_method(dict, lambda derived: derived(), "(not x)", "__len__", lambda self: 7)
