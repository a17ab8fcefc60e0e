import abc
import contextlib
import enum
import functools
import types
import weakref
from fractions import Fraction
from typing import Generic, List, Optional, TypeVar


class Shape(abc.ABC):
    @abc.abstractmethod
    def area(self): ...


class Colour(enum.IntFlag):
    RED = enum.auto()
    BLUE = enum.auto()


@functools.total_ordering
class Square(Shape):
    def __init__(self, side):
        self.side = side

    @functools.cached_property
    def area(self):
        return self.side**2

    def __lt__(self, other):
        return self.area < other.area


@functools.lru_cache(maxsize=100)
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@contextlib.contextmanager
def announced(name):
    print("start", name)
    try:
        yield
    except TypeError as error:
        print(error)


with announced("abstract"):
    Shape()
print(Square(3) >= Square(2), fibonacci(80), fibonacci.cache_info(), functools.partial(pow, 2)(5), functools.reduce(max, [1, 3, 2]))
print(repr(Colour.RED | Colour.BLUE), list(Colour), Colour(2).name, Fraction(1, 3) + Fraction("0.25"), types.SimpleNamespace(a=1))

square = Square(1)
reference, table = weakref.ref(square, lambda _: print("gone")), weakref.WeakValueDictionary(key=square)
print(reference() is square, len(table))
del square
print(reference(), len(table))

T = TypeVar("T")
type Pair[K] = tuple[K, K]


class Stack(Generic[T]):
    pass


class Queue[Item: int]:
    pass


print(Stack[int], Queue.__type_params__[0].__bound__, Pair.__value__, Optional[List[T]], dict[str, int | None], isinstance(1, int | str))
print((1 + 2j) * (3 - 1j) / 2, (-8) ** 0.5, abs(3 + 4j), "é".encode(), bytes([104, 105]).decode(), (258).to_bytes(2, "little"))


async def ticks():
    yield 1
    yield 2


async def gather():
    print([tick async for tick in ticks()])


with contextlib.suppress(StopIteration):
    gather().send(None)
