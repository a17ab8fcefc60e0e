"""Source files as bytes: marks, coding lines, line endings, escapes and bytes that are not text."""

from fuzzing import fuzz, mutate

HEADS = [b"", b"", b"\xef\xbb\xbf", b"# coding: latin-1\n", b"#!/bin/sh\n# -*- coding: cp1252 -*-\r\n", b"# vim: fileencoding=utf-8\n",
         b"\n\n# coding: ascii\n", b"#coding=ascii\n", b"\xef\xbb\xbf# coding: utf8\n", b"# coding: hex\n", b"# coding: utf-16\n"]  # fmt: skip
TEXTS = [b"a", b"\xc3\xa9", b"\xf0\x9f\x98\x80", b"\r\n", b"\r", b"\\\n", rb"\x41\101", rb"\N{DASH}", rb"\N{EN DASH}", rb"\ud800",
         rb"\U0001f600", b"\x80", b"\t"]  # fmt: skip
PIECES = [
    b"\xff",
    b"\xc3",
    b"\xed\xa0\x80",
    b"\0",
    b"\r",
    b"\n",
    b"\\",
    b"\f",
    b"#",
    b"'",
    b" ",
    b"\xef\xbb\xbf",
]


def make(random):
    literal = (
        random.choice([b"", b"", b"r", b"b", b"f"])
        + b"'''"
        + b"".join(random.choices(TEXTS, k=random.randint(0, 3)))
        + b"'''"
    )
    return (
        mutate(
            random,
            random.choice(HEADS)
            + b"x = "
            + literal
            + random.choice([b"", b"\n", b"\r\n"]),
            PIECES,
        ),
    )


def attempt(source):
    exec(source, names := {})
    return names.get("x")


fuzz(make, attempt, (SyntaxError, NameError, UnicodeError, TypeError), 3000)
