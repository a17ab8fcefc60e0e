"""Generates hot loops from seeds, runs them, and prints a digest of each. Takes FIRST and LAST seeds.

The loops mix integer edges, special floats, aliasing, changing types, rebound globals and methods,
exceptions, generators and objects that escape. With one seed, the program is printed too.
"""

import sys

PRELUDE = """
import math
live = 0
class Box:
    factor = 2
    def __init__(self, value, other=None):
        self.value = value
        self.other = other
    def get(self): return self.value
    def __add__(self, other): return Box(other) if not isinstance(other, Box) else NotImplemented
    def __radd__(self, other): return self.value
    def __getitem__(self, key): return key
    def __repr__(self): return "Box"
    @property
    def first(self): return self.value
class Sub(Box):
    def get(self): return (super().get(), 1)[0]
class Counted(Box):
    def __init__(self, value):
        global live
        live += 1
        self.value = self.other = value
    def __del__(self):
        global live
        live -= 1
def pick(a, b=1, c=2.5): return b if a else c
def swap(a, b): return b, a
def fold(n, a): return a if n <= 0 else fold(n - 1, a) if n % 2 else pick(n, fold(n - 2, a))
def each(*items):
    for item in items:
        yield item
def nested(a):
    yield from each(a, 1)
    return a
def relay(a):
    yield (yield from nested(a))
def tame(v):
    if isinstance(v, int) and abs(v) > 2**70: return v % (2**64 + 13)
    if isinstance(v, (list, tuple, str)) and len(v) > 6: return v[:2]
    return v
shared = 1
"""
NUMBERS = "0 1 -1 2 3 7 -5 64 2**31 2**53+1 2**62-1 -2**62 2**63 0.5 -0.0 1e300 1e-200 math.inf math.nan True".split()
NAMES = "abcde"


class Generator:
    def __init__(self, seed):
        self.state = seed * 2654435761 + 1

    def below(self, limit):
        self.state = (self.state * 6364136223846793005 + 1442695040888963407) % 2**64
        return (self.state >> 33) % limit

    def choose(self, options):
        return options[self.below(len(options))]

    def fill(self, template, depth):
        pieces = template.split("$")
        text = pieces[0] + "".join(self.expression(depth) + piece for piece in pieces[1:])
        while "@" in text:
            text = text.replace("@", self.choose(NAMES), 1)
        return text.replace("?", str(2 + self.below(9)))

    def expression(self, depth):
        if depth == 0 or self.below(5) == 0:
            return self.choose([self.choose(NAMES), self.choose(NAMES), "i", "shared", f"({self.choose(NUMBERS)})", str(self.below(9))])
        operator = self.choose("+ + - - * // % / & | ^ < <= == != >".split())
        forms = [f"($ {operator} $)"] * 12 + [
            "($ >> i % 70)", "($ << i % ?)", "(-$)", "(not $)", "abs($)", "min($, $)", "max($, $)", "int($)", "float($)",
            "($ if i % ? else $)", "($ and $)", "($ < $ <= $)", "pick($)", "pick($, c=$)", "fold(i % 5, $)", "swap($, $)[i % 2]",
            "box.value", "alias.get()", "box.first", "Box($).get()", "(Box($) + $).value", "($ + Sub($))", "box[$]", "Box.factor",
            "items[i % 3]", "items[-1]", "items[i % ?]", "len(items)", "table.get(i % ?, $)", "(lambda: @)()", "math.sqrt($)",
            "sum(x * 2 for x in ($, $))", "[x for x in relay($)][i % 3]", "Counted($).get()", "len(f'{i}:{$!s}')",
        ]  # fmt: skip
        return self.fill(self.choose(forms), depth - 1)

    def block(self, depth, indent):
        lines = []
        for _ in range(1 + self.below(4)):
            if depth and self.below(3) == 0:
                header = self.choose([
                    "if $:", "if i % ? == 0:", "if i > ?0:", "for @ in range(i % 3):", "for @ in each($, $):",
                    "for @, @ in enumerate(items[:2]):", "for @ in ($, $):", "for @, @ in zip(items, 'ab' and range(2)):",
                ])  # fmt: skip
                lines += [indent + self.fill(header, 1)] + self.block(depth - 1, indent + " ")
                continue
            statement = self.choose([
                "@ = tame($)", "@ = tame($)", "@ = $ % 1000", "@ += 1", "@, @ = @, @", "@, @ = swap(@, tame($))", "box.value = tame($)",
                "alias.value = @", "items[i % 3] = tame($)", "table[i % ?] = @", "shared = tame($)", "box = Sub(@, box.value)",
                "alias = box", "box = Box(@); box.other = box", "items.append(@); items.pop(0)", "kept = Counted(@)",
                "if i == ?0: Box.factor = $", "if i == ?0: Box.get = lambda self: 3", "if i % ? == 0: log.append((@, $))",
            ])  # fmt: skip
            lines += [indent + "try:", indent + " " + self.fill(statement, 2), indent + "except (ArithmeticError, ValueError, TypeError, IndexError) as error:"]
            lines += [indent + " log.append(type(error).__name__)"]
        return lines

    def program(self):
        start = [f" {name} = {self.choose(NUMBERS)}" for name in NAMES]
        setup = [" global shared", " box = alias = Box(1); items = [1, 2.0, 3]; table = {}; log = []", " for i in range(130):", "  try:"]
        end = ["  except (ArithmeticError, ValueError, TypeError, IndexError): log.append(i)", "  log.append((a, b, c, d, e))"]
        return "\n".join(["def run():", *start, *setup, *self.block(2, "   "), *end, " return log, items, table, box.value, shared"])


first, last = [int(argument) for argument in sys.argv[1:]] or [0, 150]
for seed in range(first, last + 1):
    source, names = Generator(seed).program(), {}
    exec(PRELUDE + source, names)
    text = repr(names["run"]())
    print(seed, len(text), sum(ord(c) * (i % 251) for i, c in enumerate(text)), *[source, text] * (first == last))
