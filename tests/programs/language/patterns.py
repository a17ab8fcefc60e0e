from collections import namedtuple

Pair = namedtuple("Pair", "left right")


def describe(subject):
    match subject:
        case None | True:
            return "singleton"
        case int(number) if number < 0:
            return f"negative {number}"
        case Pair(left, right=0):
            return f"half a pair {left}"
        case [first, *_, last]:
            return f"from {first} to {last}"
        case [_] | []:
            return "short"
        case {"kind": "move", "by": (x, y), **rest}:
            return f"move {x} {y} {rest}"
        case str() as text:
            return f"text {text}"
        case _:
            return "other"


for subject in [None, True, 1, -1, Pair(1, 0), Pair(1, 2), range(10**9), [7], "ab", b"ab", {"kind": "move"}]:
    print(describe(subject))
print(describe({"kind": "move", "by": [1, 2], "fast": True}))

for source in ["case _: pass\n case 1: pass", "case [a, a]: pass", "case [a] | [b]: pass", "case {1: _, 1: _}: pass"]:
    try:
        compile(f"match x:\n {source}", "patterns", "exec")
    except SyntaxError as error:
        print(error.msg)

try:
    try:
        raise ExceptionGroup("all", [KeyError(1), ExceptionGroup("inner", [ValueError(2), KeyError(3)])])
    except* KeyError as group:
        print(repr(group))
except ExceptionGroup as rest:
    print(repr(rest))


def first[T: int, *Rest](items: list[T], later: Undefined) -> T: ...  # noqa: F821


Undefined = str
print(first.__type_params__, first.__annotations__)
width = 5
print([part if isinstance(part, str) else (part.value, part.format_spec) for part in t"a{width + 1:>{width}}b"])
