"""Damaged programs for the regex engine, such as `re` never makes. CPython refuses most, and minipy must run them safely."""

import _sre
from re import _compiler, _parser

from fuzzing import fuzz, mutate

PATTERNS = [r"(a|ab)*?c", r"(\w+)\s\1", r"(?i)[^é-üb]{1,3}+\b", r"(?<=a)(b)?(?(1)c|\d)", r"(?>a.*?)$", r"((a*)|b)+", r"abc(?!d)",
            r"[a-cx\u0100-\u0200\u0400\u0500\u0600]+", r"[ab]c"]  # fmt: skip
PIECES = [[word] for word in [*range(44), 97, 0xD800, 0x110000, 2**31, 2**32 - 1]]


def compiled(pattern):
    parsed = _parser.parse(pattern)
    return [int(word) for word in _compiler._code(parsed, 0)], parsed.state.groups - 1


PROGRAMS = [*map(compiled, PATTERNS)]


def make(random):
    code, groups = random.choice(PROGRAMS)
    if random.random() < 0.5:
        code = mutate(random, code, PIECES)
    else:
        at = random.randrange(len(code))
        code = code[:at] + random.choice(PIECES) + code[at + 1 :]
    return (
        code,
        random.choice([groups] * 5 + [0, 3]),
        "".join(random.choices("aabbc 1éĀ", k=random.randint(0, 8))),
    )


def attempt(code, groups, text):
    pattern = _sre.compile("", 0, code, groups, {}, (None,) * (groups + 1))
    return (
        [
            (match.regs, match.groups(), match.lastgroup)
            for match in pattern.finditer(text)
        ],
        pattern.split(text),
        pattern.match(text),
    )


fuzz(make, attempt, (), 4000, compared=False)
