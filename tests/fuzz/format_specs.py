"""The three languages of formatting: specifications, `str.format` and `%`."""

import math

from fuzzing import fuzz, mutate

VALUES = [
    0,
    -7,
    65,
    1234567,
    2**70,
    True,
    0.0,
    -0.0,
    2.5,
    -1234.5678,
    1e-7,
    1e22,
    math.inf,
    math.nan,
    1.5 - 2j,
    "",
    "héllo",
    None,
]
PARTS = [
    "< > ^ = *< 0> é^ 0=",
    "+ -",
    "z",
    "#",
    "0",
    "1 7 12",
    ", _",
    ".0 .3 .17 .3_ .,",
    "b c d e E f F g G n o s x X %",
]
SPEC_PIECES = [*"<>^=+- z#0,_.bcdefgnosxX%é\0", "99999999999999999999"]
FIELDS = [
    "{}",
    "{0}",
    "{1!r}",
    "{0!a:>9}",
    "{name}",
    "{name.real}",
    "{pair[1]}",
    "{0:{width}}",
    "{{",
    "}}",
    "é ",
]
CONVERSIONS = [
    "%s",
    "%r",
    "%5d",
    "%-8.2f",
    "%+e",
    "%#x",
    "%03o",
    "%c",
    "%%",
    "%*d",
    "%.*g",
    "%.2s",
    "% i",
    "%a",
    "%(name)s",
    "é",
]


def make(random):
    language = random.choice(["spec", "spec", "fields", "text", "bytes"])
    if language == "spec":
        chosen = [
            random.choice(part.split()) for part in PARTS if random.random() < 0.3
        ]
        template = (
            mutate(random, "".join(chosen), SPEC_PIECES)
            if random.random() < 0.4
            else "".join(chosen)
        )
    else:
        forms, pieces = (
            (FIELDS, "{}[]!:.0r é")
            if language == "fields"
            else (CONVERSIONS, "%()*.-+#0 hlsdbé")
        )
        template = mutate(
            random, "".join(random.choices(forms, k=random.randint(1, 2))), pieces
        )
    return language, template, tuple(random.choices(VALUES, k=random.randint(1, 2)))


def attempt(language, template, values):
    # Widths that are merely large would only take time.
    if any(
        5 < len(number) < 20
        for number in "".join(c if c.isdigit() else " " for c in template).split()
    ):
        return None
    if language == "spec":
        return format(values[0], template)
    if language == "fields":
        return template.format(*values, name=values[0], pair=values, width=6)
    if "*" in template and 1234567 in values:
        return None
    operand = {"name": values[0], b"name": values[0]} if "(" in template else values
    return (template.encode() if language == "bytes" else template) % operand


fuzz(
    make,
    attempt,
    (ValueError, TypeError, OverflowError, LookupError, AttributeError),
    6000,
)
