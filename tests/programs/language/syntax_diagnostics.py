"""Each stage of the compiler words and places its errors and warnings as CPython does."""

import io
import tokenize
import warnings

SOURCES = [
    # The lexer.
    "x = 0o8",
    "x = 1__0",
    "bf''",
    "é = €",
    "f'{a)}'",
    "f'{a:{b:{c:{d}}}}'",
    "x = '''a\nb",
    "x = (1,\n2]",
    "if x:\n\ta\n        b",
    # The parser's second pass.
    "f(a=1, b)",
    "f(**a, *b)",
    "f(x for x in y, 1)",
    "f(a.b=1)",
    "[a b]",
    "[*a for a in b]",
    "{a: 1, b}",
    "x = a if b",
    "print 'é'",
    "a + not b",
    "for f() in x: pass",
    "del a, (b + 1)",
    "[a]: int",
    "def f(a=1, b): pass",
    "lambda *: 0",
    "import a as b.c",
    "try: pass\nexcept A, B as c: pass",
    "class C:\npass",
    "match x:\n case C(a=1, b): pass",
    "f'{a!x}'",
    "f'{a b}'",
    "t'a' 'b'",
    "'\\N{no such name}'",
    "x = [1,\ny = 2\nz = 3",
    # Scopes and code generation.
    "def f[T: (yield)](): pass",
    "def f():\n x: (y := 1)",
    "def f(): [await x for x in y]",
    "del __debug__",
    "def f():\n from __future__ import annotations",
    "match x:\n case {1: a, 1.0: b}: pass",
    # Warnings.
    "'\\d', b'\\777'",
    "1if x else 2",
    "x is 1; [1][1, 2]; (1, 2)(3); None[0]",
    "assert (a, b)",
    "def f():\n try: return\n finally:\n  return",
]

for source in SOURCES:
    print(repr(source))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            compile(source, "<source>", "exec")
        except SyntaxError as error:
            place = error.lineno, error.offset, error.end_lineno, error.end_offset
            print("   ", type(error).__name__, error.msg, place, repr(error.text))
    for warning in caught:
        print("   ", warning.lineno, warning.message)

# `tokenize` reads no further than the token that it gives.
lines = io.StringIO("if é:  # c\n\tf'''{a:\n>3}{{''' \\\n + 0777\r\n$")
for token in tokenize.generate_tokens(lines.readline):
    print(tokenize.tok_name[token.type], token[1:], lines.tell())
