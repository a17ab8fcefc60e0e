"""Random syntax, sensible or not and sometimes damaged: whether it compiles, and what running it does."""

import re

from fuzzing import fuzz, mutate

FORMS = {
    "n": ["a", "b", "c"],
    "e": ["$n", "$n", "1", "'s'", "()", "None", "note($e)", "note($e)", "($e, *$e)", "[$e, $e]", "{$e: $e, **{}}", "($e + $e)",
          "(not $e)", "($e and $e)", "($e or $e)", "($e < $e <= $e)", "($e if $e else $e)", "($n := $e)", "$e[$e:$e]",
          "(lambda $n=$e: $e)()", "[$e for $t in $i if $e]", "[*($e for $t in $i for $n in $i)]", "{$n: $e for $n in $i}",
          "f'{$e!r:>{2}}'", "(yield $e)", "(await $e)", "note(*$i, key=$e)", "[$e async for $n in $e]", "(yield from $i)"],
    "i": ["(1, 2)", "[(3, 4)]", "()", "[$e]"],
    "t": ["$n", "$n", "$n", "($n, $n)", "[$n, *$n]", "log[$e:0]"],
    "p": ["$n", "_", "1", "[$p, *$n]", "($p | $p)", "{1: $p, **$n}", "int($p)", "($p as $n)", "None"],
    "s": ["note($e)", "note($e)", "$t = $e", "$t = $t = $e", "$n += $e", "$n: int = $e", "del $n", "return $e", "raise KeyError",
          "break", "continue", "global $n", "nonlocal $n", "assert $e, $e", "type $n[T] = $e", "import math as $n", "raise"],
    "b": ["if $e:\n$B\nelif $e:\n$B", "for $t in $i:\n$B\nelse:\n$B", "for $n in $i:\n$B", "while more():\n$B", "with Quiet() as $t:\n$B",
          "try:\n$B\nexcept Exception as $n:\n$B", "try:\n$B\nfinally:\n$B", "try:\n$B\nexcept* KeyError:\n$B",
          "def f($n=$e, *, k=$e):\n$B\nfinish(f())", "def g[T](*$n):\n$B\nfinish(g())", "async def f():\n$B\nfinish(f())",
          "class C:\n$B", "match $e:\n case $p if $e:\n $B\n case $p:\n $B"],
}  # fmt: skip
PIECES = [
    *"()[]{}:,=*.@'\\#\n\t é",
    "lambda",
    " in ",
    "async ",
    "f'{",
    "->",
    "0x",
    "1_",
    "else",
]


def expand(random, form, depth):
    def fill(hole):
        margin, kind = hole[1], hole[2]
        if kind != "B":
            forms = FORMS[kind] if depth > 0 or kind == "n" else FORMS[kind][:3]
            return margin + expand(random, random.choice(forms), depth - 1)
        kinds = [
            "$b" if depth > 1 and random.random() < 0.4 else "$s"
            for _ in range(random.randint(1, 2))
        ]
        block = "\n".join(expand(random, kind, depth) for kind in kinds)
        return "\n".join(margin + " " + line for line in block.split("\n"))

    return re.sub(r"( *)\$(\w)", fill, form)


def make(random):
    source = expand(
        random,
        random.choice(["$b", "def main(a, b):\n$B\n$B\nfinish(main(5, 6))"]),
        random.randint(2, 4),
    )
    return (mutate(random, source, PIECES) if random.random() < 0.15 else source,)


class Quiet:
    def __enter__(self):
        return 7, 8

    def __exit__(self, *error):
        return True


def attempt(source):
    code, log, fuel = compile(source, "<fuzz>", "exec"), [], iter(range(4, 0, -1))

    def note(*values, key=None):
        log.append(
            [
                value if isinstance(value, int) else type(value).__name__
                for value in values
            ]
        )
        return values[0] if values else key

    def finish(result):
        while hasattr(result, "send"):
            try:
                note(result.send(None))
            except StopIteration as stop:
                result = stop.value
        note(result)

    names = {
        "a": 0,
        "b": (1, 2),
        "note": note,
        "finish": finish,
        "log": [],
        "more": lambda: next(fuel, 0),
        "Quiet": Quiet,
    }
    try:
        exec(code, names)
    except Exception as error:
        note(error)
    return log[:], sorted(names.keys() & "abc")


fuzz(make, attempt, (SyntaxError,), 3000)
