"""Damaged regular expressions, and what those that still compile match."""

import re

from fuzzing import fuzz, mutate

PATTERNS = [r"(a|ab)*?c", r"(?P<x>\w+)\s(?P=x)", r"(?i)[^é-üb]{1,3}+\b", r"(?<=a)(b)?(?(1)c|\d)", r"(?ms)^(?>a.*?)$", r"((a*)|b)+\B",
            r"(?<!b)(?=(.))\1{2,}", r"(?a:\W)|(?:[\d\s]|É)*\Z", r"(|a){2}(?!c)", r"abc|abd|é"]  # fmt: skip
PIECES = [*"ab.^$*+?|()[]{},-\\1é", "(?:", "(?i)", "{0}", "{2,1}", r"\b", "()"]


def make(random):
    pattern = mutate(random, random.choice(PATTERNS), PIECES)
    return (
        pattern,
        "".join(random.choices("aaabbc 1\néÉ", k=random.randint(0, 10))),
        random.randint(-1, 3),
        random.randint(3, 12),
    )


def attempt(pattern, text, start, end):
    compiled = re.compile(pattern)
    found = [match.regs for match in compiled.finditer(text, start, end)]
    return found, bool(compiled.fullmatch(text)), compiled.sub(r"<\g<0>>", text)


fuzz(make, attempt, (re.error,), 2000)
