def show(call):
    try:
        print(call())
    except Exception as error:
        print(type(error).__name__, error)


def every(a, b=2, /, c=3, *rest, d, e=5, **others):
    return a, b, c, rest, d, e, others


def two(a, b):
    "Takes two."
    return a - b


show(lambda: every(1, d=4))
show(lambda: every(1, 2, 3, 4, 5, d=6, a=7))
show(lambda: every(*[1, 2], *(3,), **{"d": 1}, z=2))
show(lambda: every())
show(lambda: every(1))
show(lambda: two(1, 2, 3))
show(lambda: two(1, a=2))
show(lambda: two(b=1, a=3))
show(lambda: two(1, 2, c=3))
show(lambda: two(*1))
show(lambda: two(a=1, **{"a": 2}))
print(two.__name__, two.__doc__, every.__defaults__, every.__kwdefaults__)


def counter():
    count = 0

    def bump(by=1):
        nonlocal count
        count += by
        return count

    return bump


bump = counter()
print(bump(), bump(5), bump.__qualname__)
print([f() for f in [lambda: i for i in range(3)]], [f() for f in [lambda i=i: i for i in range(3)]])


def unbound(flag):
    if flag:
        x = 1
    return x


def annotated(a: int, *b: str) -> float:
    return (y := a + 1) + y


show(lambda: unbound(False))
print(annotated(1), annotated.__annotations__)
first, *middle, (x, y) = 1, 2, 3, "ab"
print(first, middle, x, y, 1 < first + 1 < 3, 0 or "" or None, 1 and [])
show(lambda: [a for a, b in [(1, 2, 3)]])
show(lambda: [a for a, b in [1]])
print({k: v for k, v in zip("ab", range(2))}, {n % 3 for n in range(9)}, [(i, j) for i in range(3) for j in range(i)])


def endless(n):
    return endless(n + 1)


show(lambda: endless(0))
print(eval("x + y"), eval("a * 2", {"a": 4}))
