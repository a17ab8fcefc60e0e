"""Makes a program from a seed. It stands alone, and prints what its loop did."""

import random
import re
from pathlib import Path

from grammar import CORE, LEAVES, SETUP, SHAPES, SHORTHAND, THEMES, UNPRINTED, VARIABLES

HOLE = re.compile(r"([$@])([a-z]+)")
BLOCK = re.compile(r"^( *)\$block$", re.MULTILINE)
PART = re.compile(r"^( *)%\((turn|setup)\)s$", re.MULTILINE)
# Not an attribute, nor the prefix of a string.
NAME = re.compile(r"(?<![.'\\])\b[A-Za-z_]+\b(?!')")
MAX_DEPTH = 2


def read_definitions():
    """Each name in `definitions.py`, with its source."""
    _, imports, *paragraphs = (
        Path(__file__).with_name("definitions.py").read_text().strip().split("\n\n")
    )
    name = re.compile(r"(?:.*import |class |(?:async )?def )?(\w+)")
    return {
        name.match(source)[1]: source for source in imports.splitlines() + paragraphs
    }


DEFINITIONS = read_definitions()


def needed(source, table):
    """The keys of the table that the source names, directly or through their values, in the table's order."""
    found, pending = set(), [source]
    while pending:
        new = (table.keys() & NAME.findall(pending.pop())) - found
        found |= new
        pending += [table[name] for name in new]
    return [name for name in table if name in found]


def indented(text, margin):
    return margin + text.replace("\n", "\n" + margin)


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.themes = [
            THEMES[name]
            for name in self.random.sample(list(THEMES), self.choose([1, 1, 2, 2, 3]))
        ]

    def choose(self, options):
        return options[int(self.random.random() * len(options))]

    def form(self, kind):
        """A theme is twice as likely to be the source as the core is."""
        sources = [
            table[kind]
            for table in [CORE, SHORTHAND, *self.themes, *self.themes]
            if kind in table
        ]
        return self.choose(self.choose(sources) if sources else LEAVES[kind])

    def expand(self, form, depth):
        def fill(hole):
            sigil, kind = hole.groups()
            if sigil == "@":
                return self.choose(VARIABLES[kind].split())
            if kind == "block":
                return hole[0]
            if kind not in LEAVES:
                return self.expand(self.form(kind), depth)
            if depth <= 0 or self.random.random() < 0.25:
                return self.expand(self.choose(LEAVES[kind]), 0)
            return self.expand(self.form(kind), depth - 1)

        return HOLE.sub(fill, form)

    def block(self, length, nesting):
        return "\n".join(self.statement(nesting) for _ in range(length))

    def statement(self, nesting):
        if nesting == 0 or self.random.random() > 0.25:
            return self.expand(self.form("statement"), MAX_DEPTH)
        outline = self.expand(self.form("compound"), 1)
        return BLOCK.sub(
            lambda hole: indented(
                self.block(self.choose([1, 1, 2]), nesting - 1), hole[1]
            ),
            outline,
        )

    def program(self):
        body = self.block(self.choose([1, 2, 3, 4, 5]), 2)
        variables = needed(body, SETUP)
        state = (
            "("
            + "".join(f"{name}, " for name in variables if name not in UNPRINTED)
            + ")"
        )
        # Looking at the variables in every turn shows more, but looking rarely leaves more of them virtual.
        look = (
            self.choose(
                [
                    "log.append(%s)",
                    "if i %% 7 == 6: log.append(%s)",
                    "if i %% 16 == 15: log.append(%s)",
                ]
            )
            % state
        )
        parts = {
            "turn": f"try:\n{indented(body, ' ')}\n {look}\nexcept Exception as error:\n log.append((i, repr(error)))",
            "setup": "\n".join(
                [
                    "log = []",
                    *(f"{name} = {self.expand(SETUP[name], 0)}" for name in variables),
                ]
            ),
            "globals": "global shared, helper",
            "variables": ", ".join(["log", *variables]),
            "turns": self.choose([40, 48, 64]),
            "state": f"log, {state}" if "del c" not in body else "log",
        }
        outline = PART.sub(
            lambda hole: indented(parts[hole[2]], hole[1]).replace("%", "%%"),
            self.choose(SHAPES),
        )
        main = outline % parts
        definitions = needed(main.replace(parts["globals"], ""), DEFINITIONS)
        return (
            "\n".join(
                [
                    *map(DEFINITIONS.get, definitions),
                    main,
                    *["print(alive)"] * ("alive" in definitions),
                ]
            )
            + "\n"
        )


def generate(seed):
    return Generator(seed).program()
