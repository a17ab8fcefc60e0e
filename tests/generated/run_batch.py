"""Runs the programs on standard input, which form feeds separate, and prints a line for each.

The line starts with 1 if the program entered compiled code and 0 if not, and goes on with what it
printed. A process that dies has printed the lines before the program that killed it.
"""

import sys

if sys.implementation.name == "minipy":
    from _runtime import compiled_runs
else:
    compiled_runs = int

# Compiled afresh for each program, so that these lines are never hot themselves.
MEASURED = "before = compiled_runs(); exec(code, names); ran_compiled = compiled_runs() > before"

for source in sys.stdin.read().split("\f"):
    printed = []
    names = {
        "__name__": "__main__",
        "print": lambda *values, printed=printed: printed.append(repr(values)),
    }
    scope = {
        "compiled_runs": compiled_runs,
        "code": source,
        "names": names,
        "ran_compiled": False,
    }
    try:
        exec(MEASURED, scope)
    except Exception as error:
        printed.append(f"uncaught {error!r}")
    print(int(scope["ran_compiled"]), *printed, flush=True)
    names.clear()
