"""The changes that `compile` makes to a tree that it returns, when it is asked to optimize."""

import ast
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SCOPES = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_FIELD = re.compile(r"%([-+ #0]*)([0-9]{0,2})(?:\.([0-9]{0,2}))?([sra])")


def _has_docstring(body: list[Any]) -> bool:
    match body:
        case [ast.Expr(ast.Constant(str())), *_]:
            return True
    return False


def _place(node: Any) -> dict[str, Any]:
    return {name: getattr(node, name) for name in node._attributes}


def drop_docstrings(tree: Any) -> None:
    for node in ast.walk(tree):
        if not isinstance(node, _SCOPES) or not _has_docstring(node.body):
            continue
        body: Any = node.body
        docstring = body.pop(0)
        if not body:
            place = _place(docstring)
            place["end_lineno"] = docstring.lineno
            place["end_col_offset"] = docstring.col_offset + len("pass")
            body.append(ast.Pass(**place))
        elif _has_docstring(body):
            # The next string must not become the docstring.
            body[0].value = ast.JoinedStr([body[0].value], **_place(body[0]))


def _text(text: str) -> list[ast.expr]:
    nowhere = dict.fromkeys(ast.expr._attributes, -1)
    return [ast.Constant(text, None, **nowhere)] if text else []


def _field(found: re.Match[str], value: ast.expr) -> ast.expr:
    flags, width, precision, conversion = found.groups()
    spec = str(int(width)) if width else ""
    if width and "-" not in flags:
        spec = ">" + spec
    if precision is not None:
        spec += f".{int(precision or 0)}"
    format_spec = _text(spec)[0] if spec else None
    return ast.FormattedValue(value, ord(conversion), format_spec, **_place(value))


def _format_parts(template: str, values: list[ast.expr]) -> list[ast.expr] | None:
    """The parts of an f-string that does what `template % values` does, if one can."""
    parts: list[ast.expr] = []
    unused = values[::-1]
    text = ""
    while "%" in template:
        before, _, rest = template.partition("%")
        text += before
        if rest.startswith("%"):
            text += "%"
            template = rest[1:]
            continue
        found = _FIELD.match(template, len(before))
        if not found or not unused:
            return None
        parts += [*_text(text), _field(found, unused.pop())]
        text = ""
        template = template[found.end() :]
    return None if unused else parts + _text(text + template)


class _Folder(ast.NodeTransformer):
    def __init__(self, level: int) -> None:
        self._is_debug = level == 0

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id == "__debug__" and isinstance(node.ctx, ast.Load):
            return ast.Constant(self._is_debug, **_place(node))
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.BinOp(ast.Constant(str(template)), ast.Mod(), ast.Tuple(values)):
                if any(isinstance(value, ast.Starred) for value in values):
                    return node
                parts = _format_parts(template, values)
                if parts is not None:
                    return ast.JoinedStr(parts, **_place(node))
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.pattern:
        node.value = _fold_number(node.value)
        return node

    def visit_MatchMapping(self, node: ast.MatchMapping) -> ast.pattern:
        self.generic_visit(node)
        node.keys = [_fold_number(key) for key in node.keys]
        return node


def _fold_number(node: ast.expr) -> ast.expr:
    if isinstance(node, (ast.UnaryOp, ast.BinOp)):
        return ast.Constant(ast.literal_eval(node), **_place(node))
    return node


def fold(tree: Any, level: int) -> None:
    _Folder(level).visit(tree)
