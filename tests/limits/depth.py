"""Endless recursion raises RecursionError by every route, and data or source of any depth is handled or refused."""
# The sources below use these imports.
# ruff: noqa: F401

import ast
import copy
import functools
import gc
import json
import marshal
import pickle
import re
import sys

DEEP = 100_000


class Endless:
    def __repr__(self): return repr([Endless()])
    def __getattr__(self, name): return self.other
    def __hash__(self): return hash((self,))
    def __eq__(self, other): return [self] == [Endless()]
    def __add__(self, other): return sum([other], self)
    def __iter__(self): return iter(list(self))
    def __format__(self, spec): return f"{self}"
    def plain(self): return self.plain() + 1
    def key(self): return sorted([self], key=Endless.key)
    def generate(self): yield from self.generate()
    def evaluate(self): return eval("self.evaluate()")


class Callable:
    pass


Callable.__call__ = Callable()
it = Endless()
for source in "repr(it) it.x hash(it) it==it it+1 [*it] f'{it}' it.plain() it.key() [*it.generate()] it.evaluate() Callable()()".split():
    try:
        eval(source)
    except RecursionError:
        print("RecursionError:", source)


def nest(wrap, inner=0):
    for _ in range(DEEP):
        inner = wrap(inner)
    return inner


def survives(name, action, refusals=RecursionError):
    try:
        action()
    except refusals:
        pass
    print("survived:", name, flush=True)


for name, wrap in [("lists", lambda x: [x]), ("tuples", lambda x: (x,)), ("dicts", lambda x: {"": x})]:
    a, b = nest(wrap), nest(wrap)
    gc.collect()
    for action in "repr a.__eq__ json.dumps pickle.dumps marshal.dumps copy.deepcopy".split():
        survives(f"{action} of {name}", lambda: eval(action)(b), (RecursionError, ValueError))
a = b = None

for name, wrap in [("closures", lambda x: lambda: x), ("partials", lambda x: functools.partial(id, x)), ("errors", KeyError)]:
    survives(f"freeing {name}", lambda: nest(wrap), ())
survives("classes in tuples", lambda: isinstance(0, nest(lambda x: (x,), str)))
survives("JSON text", lambda: json.loads("[" * DEEP))
survives("a pattern", lambda: re.compile("(" * DEEP + ")" * DEEP))
survives("a long match", lambda: re.match("(?:a|bc)*$", "a" * DEEP))

SOURCES = {
    "parentheses": "(" * DEEP + "1" + ")" * DEEP,
    "signs": "-" * DEEP + "1",
    "terms": "x" + "+x" * DEEP,
    "attributes": "x" + ".x" * DEEP,
    "calls": "x" + "()" * DEEP,
    "lambdas": "lambda:" * (DEEP // 10) + "1",
    "conditionals": "1 if x else " * (DEEP // 10) + "1",
    "blocks": "".join(" " * depth + "if x:\n" for depth in range(1000)) + " " * 1000 + "pass",
    "f-strings": "f'{" * 5000 + "1" + "}'" * 5000,
}
for name, source in SOURCES.items():
    survives(f"compiling {name}", lambda: compile(source, "", "exec"), (SyntaxError, RecursionError, MemoryError))
    survives(f"parsing {name}", lambda: ast.parse(source), (SyntaxError, RecursionError, MemoryError))


def depth(n):
    return depth(n - 1) + 1 if n else 0


sys.setrecursionlimit(10**6)
print(depth(500_000))
