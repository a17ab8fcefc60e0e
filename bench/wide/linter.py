"""A linter over trees of many node classes: visitors, `isinstance`, `match` and generators."""

import ast
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

EXPRESSIONS = [
    *(
        "{a}",
        "{n}",
        "'{a}'",
        "({e} + {e})",
        "({e} < {e})",
        "({e} and {e})",
        "(not {e})",
    ),
    *("{a}.{b}", "{a}[{e}]", "{a}({e}, {b}={e})", "[{e}, {e}]", "{{{e}: {e}}}"),
    *(
        "[{e} for {a} in {e}]",
        "(lambda {a}: {e})",
        "({e} if {e} else {e})",
        "f'{{{a}}} {b}'",
    ),
    *("({e} is None)", "({e}, *{a})", "{a}[{n}:]", "({e} == True)"),
]
SIMPLE = [
    *("{a} = {e}", "{a} += {e}", "{a}.{b} = {e}", "{e}", "return {e}", "import {a}"),
    *(
        "from {a} import {b}",
        "assert {e}",
        "raise {a}({e})",
        "del {a}",
        "{a}: int = {e}",
        "pass",
    ),
]
HEADS = [
    "if {e}:",
    "for {a} in {e}:",
    "while {e}:",
    "with {e} as {a}:",
    "def {a}({b}={e}):",
    "class {a}({b}):",
]
NAMES = ["alpha", "beta", "gamma", "delta", "item", "total", "list", "id", "node", "x"]


class Author(dict[str, str]):
    """Fills the holes of the patterns above."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.depth = 0

    def __missing__(self, hole: str) -> str:
        if hole == "n":
            return str(self.random.randrange(100))
        if hole != "e" or self.depth > 2:
            return self.random.choice(NAMES)
        self.depth += 1
        text = self.random.choice(EXPRESSIONS).format_map(self)
        self.depth -= 1
        return text

    def block(self, indent: int = 0) -> Iterator[str]:
        for _ in range(4):
            opens = indent < 3 and self.random.random() < 0.4
            yield "    " * indent + self.random.choice(
                HEADS if opens else SIMPLE
            ).format_map(self)
            if opens:
                yield from self.block(indent + 1)


class Severity(Enum):
    STYLE = 1
    WARNING = 2
    ERROR = 3


@dataclass(frozen=True)
class Message:
    code: str
    line: int
    severity: Severity = Severity.WARNING


@dataclass
class Scope:
    bound: dict[str, ast.AST] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)


class Checker(ast.NodeVisitor):
    def __init__(self) -> None:
        self.messages: list[Message] = []

    def report(self, code: str, node: ast.AST, **details: Severity) -> None:
        self.messages.append(Message(code, getattr(node, "lineno", 0), **details))


class Names(Checker):
    def __init__(self) -> None:
        super().__init__()
        self.scopes = [Scope()]

    @property
    def scope(self) -> Scope:
        return self.scopes[-1]

    def __enter__(self) -> None:
        self.scopes.append(Scope())

    def __exit__(self, *problem: object) -> None:
        scope = self.scopes.pop()
        for name, node in scope.bound.items():
            if name not in scope.used:
                self.report("unused", node, severity=Severity.STYLE)

    def bind(self, name: str, node: ast.AST) -> None:
        if isinstance(
            self.scope.bound.get(name), (ast.alias, ast.FunctionDef, ast.ClassDef)
        ):
            self.report("redefined", node)
        self.scope.bound[name] = node

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Store):
            return self.bind(node.id, node)
        try:
            next(
                scope for scope in reversed(self.scopes) if node.id in scope.bound
            ).used.add(node.id)
        except StopIteration:
            self.report("undefined", node, severity=Severity.ERROR)

    def visit_alias(self, node: ast.alias) -> None:
        self.bind(node.asname or node.name, node)

    def visit_arg(self, node: ast.arg) -> None:
        self.bind(node.arg, node)

    def visit(self, node: ast.AST) -> None:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            self.bind(node.name, node)
        if isinstance(node, (ast.FunctionDef, ast.ClassDef, ast.Lambda, ast.ListComp)):
            with self:
                super().visit(node)
        else:
            super().visit(node)


class Idioms(Checker):
    def visit(self, node: ast.AST) -> None:
        for child in ast.walk(node):
            match child:
                case ast.Compare(
                    ops=[ast.Eq()], comparators=[ast.Constant(value=True)]
                ):
                    self.report("equals true", child, severity=Severity.STYLE)
                case ast.arguments(defaults=[ast.List() | ast.Dict()]):
                    self.report("mutable default", child)
                case ast.Assert(test=ast.Tuple()):
                    self.report("always true", child, severity=Severity.ERROR)
                case ast.Expr(value=value) if not isinstance(value, ast.Call):
                    self.report("no effect", child)
                case ast.stmt() if any(
                    isinstance(s, ast.Return) for s in getattr(child, "body", [])[:-1]
                ):
                    self.report("unreachable", child)


def main() -> None:
    counts: Counter[tuple[str, str]] = Counter()
    size = 0
    for seed in range(250):
        tree = ast.parse("\n".join(Author(seed).block()))
        for checker in (Names(), Idioms()):
            checker.visit(tree)
            counts.update(
                (message.severity.name, message.code)
                for message in set(checker.messages)
            )
        size += len(ast.unparse(tree))
    print(size, sorted(counts.items()))


main()
