"""Prepares a syntax tree for the compiler, which reads text."""

import ast
from _ast_unparse import Unparser

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_Unparser: Any = Unparser
# Tools such as pytest make up names with an @, so that they cannot clash. This letter stands for it.
_AT = "\N{LATIN LETTER RETROFLEX CLICK}"


class _LineKeeper(_Unparser):
    """Notes where each node with a line number starts in the output."""

    def __init__(self) -> None:
        super().__init__()
        self.starts: dict[int, int] = {}
        self._output, self._line = None, 1

    def traverse(self, node: Any) -> None:
        self._output = self._source if self._output is None else self._output
        if isinstance(node, (ast.stmt, ast.excepthandler)):
            if not hasattr(node, "lineno"):
                raise TypeError('required field "lineno" missing from stmt')
            self._line = node.lineno
        super().traverse(node)

    def fill(self, *args: Any, **keywords: Any) -> None:
        self.maybe_newline = self._note_line
        super().fill(*args, **keywords)

    def _note_line(self) -> None:
        if self._source:
            self.write("\n")
        self.starts[len(self._source)] = self._line

    def visit_Name(self, node: ast.Name) -> None:
        self.write(node.id.replace("@", _AT))

    def visit_alias(self, node: ast.alias) -> None:
        self.write(
            node.name + (f" as {node.asname.replace('@', _AT)}" if node.asname else "")
        )


def source_of(tree: Any, root: type) -> tuple[str, list[int]]:
    """The text of `tree`, and the line of the tree that each line of the text came from."""
    if not isinstance(tree, root):
        raise TypeError(f"expected {root.__name__} node, got {type(tree).__name__}")
    writer = _LineKeeper()
    text, lines = writer.visit(tree), [getattr(getattr(tree, "body"), "lineno", 1)]
    for position, piece in enumerate(writer._source):
        lines[-1] = writer.starts.get(position, lines[-1])
        lines += lines[-1:] * piece.count("\n")
    return text + "\n", lines
