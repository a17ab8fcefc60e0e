"""Makes a program from a seed. It stands alone, and prints what its loop did."""

import ast
import random
import re
from pathlib import Path

from grammar import CORE, LEAVES, SETUP, SHAPES, SHORTHAND, UNPRINTED, VARIABLES
from themes import THEMES

HOLE = re.compile(r"([$@])([a-z]+)")
BLOCK = re.compile(r"^( *)\$block$", re.MULTILINE)
PART = re.compile(r"^( *)%\((turn|setup)\)s$", re.MULTILINE)
# Not an attribute, nor the prefix of a string.
NAME = re.compile(r"(?<![.'\\])\b[A-Za-z_]+\b(?!')")
MAX_DEPTH = 2
# Looking at the variables in every turn shows more, but looking rarely leaves more of them virtual.
LOOKS = [
    "log.append(%s)",
    "if i %% 7 == 6: log.append(%s)",
    "if i %% 16 == 15: log.append(%s)",
]
TURN = """\
try:
{body}
 {look}
except Exception as error:
 log.append((i, repr(error)))"""


def name_bound_by(statement):
    match statement:
        case ast.Import(names=[alias]) | ast.ImportFrom(names=[alias]):
            return alias.name
        case ast.Assign(targets=[target]):
            return target.id
        case _:
            return statement.name


def read_definitions():
    """Each name in `definitions.py`, with its source."""
    module = ast.parse(Path(__file__).with_name("definitions.py").read_text())
    _docstring, *statements = module.body
    return {name_bound_by(it): ast.unparse(it) for it in statements}


DEFINITIONS = read_definitions()


def needed(source, table):
    """The keys of the table that the source names, directly or through their values, in the table's order."""
    found = set()
    pending = [source]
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
        count = self.choose([1, 1, 2, 2, 3])
        names = self.random.sample(list(THEMES), count)
        self.themes = [THEMES[name] for name in names]

    def choose(self, options):
        return options[int(self.random.random() * len(options))]

    def form(self, kind):
        """A theme is twice as likely to be the source as the core is."""
        tables = [CORE, SHORTHAND, *self.themes, *self.themes]
        sources = [table[kind] for table in tables if kind in table]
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

        def fill(hole):
            margin = hole[1]
            return indented(self.block(self.choose([1, 1, 2]), nesting - 1), margin)

        return BLOCK.sub(fill, self.expand(self.form("compound"), 1))

    def parts(self):
        """What goes into the holes of a shape."""
        body = self.block(self.choose([1, 2, 3, 4, 5]), 2)
        variables = needed(body, SETUP)
        printed = "".join(f"{name}, " for name in variables if name not in UNPRINTED)
        state = f"({printed})"
        look = self.choose(LOOKS) % state
        setup = [f"{name} = {self.expand(SETUP[name], 0)}" for name in variables]
        return {
            "turn": TURN.format(body=indented(body, " "), look=look),
            "setup": "\n".join(["log = []", *setup]),
            "globals": "global shared, helper",
            "variables": ", ".join(["log", *variables]),
            "turns": self.choose([40, 48, 64]),
            "state": "log" if "del c" in body else f"log, {state}",
        }

    def program(self):
        parts = self.parts()

        def fill(hole):
            margin, name = hole.groups()
            return indented(parts[name], margin).replace("%", "%%")

        # The parts of many lines go in first, so that each line can be indented.
        main = PART.sub(fill, self.choose(SHAPES)) % parts
        names = needed(main.replace(parts["globals"], ""), DEFINITIONS)
        pieces = [*(DEFINITIONS[name] for name in names), main]
        if "alive" in names:
            # A frame that keeps an exception is in a cycle, with all of its variables.
            pieces.append("import gc\ngc.collect()\nprint(alive)")
        return "\n".join(pieces) + "\n"


def generate(seed):
    return Generator(seed).program()
