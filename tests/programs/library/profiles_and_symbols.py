# The tools that look at code: cProfile, symtable and dis.
import cProfile
import dis
import io
import pstats
import symtable


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def numbers():
    yield from range(3)


def work():
    found = []
    for _ in numbers():
        found.append(len(str(fib(6))))


with cProfile.Profile() as profile:
    work()
    try:
        cProfile.Profile().enable()
    except ValueError as error:
        print(error)
stats = pstats.Stats(profile, stream=io.StringIO()).stats
for (_, _, name), (outermost, calls, own, whole, callers) in sorted(stats.items()):
    if name in ("fib", "numbers", "work") or "len" in name or "append" in name:
        print(name, outermost, calls, 0 <= own <= whole + 1e-9, sorted((key[2], it[0]) for key, it in callers.items()))

SOURCE = """
import os
def outer(a, b=1):
    global g
    c = g = a
    def inner():
        nonlocal c
        return c + b + len(os.sep)
class Box[T]:
    size: int = 0
    def get(self): return (item for item in self)
"""
TRAITS = "parameter global local free nonlocal imported assigned referenced annotated namespace".split()


def describe(table, indent=""):
    print(f"{indent}{table.get_type()} {table.get_name()} {table.get_lineno()}")
    for symbol in sorted(table.get_symbols(), key=lambda symbol: symbol.get_name()):
        if symbol.get_name()[0].isalpha():
            print(f"{indent}- {symbol.get_name()}:", *[it for it in TRAITS if getattr(symbol, "is_" + it)()])
    for child in table.get_children():
        describe(child, indent + "  ")


describe(symtable.symtable(SOURCE, "sample.py", "exec"))

print([it.argval for it in dis.get_instructions(work) if it.opname == "LOAD_GLOBAL"])
print([it.argval for it in dis.Bytecode(compile("x = y = 1", "", "exec")) if it.opname == "STORE_NAME"])
print(sorted({line - fib.__code__.co_firstlineno for _, line in dis.findlinestarts(fib.__code__) if line}))
listing = io.StringIO()
dis.dis(work, file=listing)
print(all(word in listing.getvalue() for word in ("numbers", "found", "append")))
