"""`__iadd__` and `__rmul__` are entered like `__add__`, and the others are asked when they decline."""

TURNS = 600
asked = []


class Vector:
    def __init__(self, x):
        self.x = x

    def __repr__(self):
        return f"{type(self).__name__}({self.x})"

    def __iadd__(self, other):
        if not isinstance(other, Vector):
            asked.append("iadd")
            return NotImplemented
        self.x += other.x
        return self

    def __add__(self, other):
        if isinstance(other, int):
            return Vector(self.x + other)
        asked.append("add")
        return NotImplemented

    def __rmul__(self, factor):
        if factor == 13:
            asked.append("rmul")
            return NotImplemented
        return Vector(factor * self.x)

    def __rsub__(self, other):
        return 1 / (other - self.x)


class Stranger:
    def __radd__(self, other):
        asked.append("radd")
        return Vector(other.x + 1000)


class Scaled(float):
    def __rmul__(self, other):
        return "scaled"


def accumulate(terms):
    total = first = Vector(0)
    for term in terms:
        try:
            total += term
        except TypeError as error:
            print(error)
    return total, total is first


def scale(factors, vector):
    total = 0
    for factor in factors:
        try:
            factor *= vector
            total += factor.x if isinstance(factor, Vector) else len(factor)
        except TypeError as error:
            print(error)
    return total


def subtract():
    total = 0
    for number in range(-TURNS, 3):
        try:
            total += number - Vector(0)
        except ZeroDivisionError as error:
            print(number, error)
    return total


ones = [Vector(1)] * TURNS
for odd_one in (Vector(5), 7, Stranger(), None):
    print(accumulate([*ones, odd_one, *ones]), asked)
    asked.clear()

for odd_one in (2.5, True, 2**70, 13, 1j, "ab", None):
    print(scale([*[2] * TURNS, odd_one, 3], Vector(2)), asked)
    asked.clear()
print([2.0 * Scaled(2) for _ in range(TURNS)][-1])
print([2 * Scaled(2) for _ in range(TURNS)][-1], subtract())

Vector.__iadd__ = lambda self, other: Vector(self.x - other.x)
Vector.__rmul__ = lambda self, factor: Vector(-factor)
print(accumulate(ones), scale([2] * TURNS, Vector(2)))
del Vector.__iadd__
print(accumulate([1] * TURNS))
