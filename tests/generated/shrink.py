"""Makes a failing program smaller, one change to its syntax tree at a time."""

import ast


def smaller(node):
    """What might stand in for a node: in a list of statements, any number of others."""
    if isinstance(node, ast.stmt):
        yield []
        yield [ast.Pass()] if not isinstance(node, ast.Pass) else [node]
        if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield from filter(
                None,
                (
                    getattr(node, field, None)
                    for field in ("body", "orelse", "finalbody")
                ),
            )
    elif isinstance(node, ast.expr) and not isinstance(node, (ast.Constant, ast.Name)):
        yield from (
            [child]
            for child in ast.iter_child_nodes(node)
            if isinstance(child, ast.expr)
        )
        yield [ast.Constant(1)]


def variants(node):
    """Changes the tree in place before each step, and undoes that after it."""
    for field, value in ast.iter_fields(node):
        children = value if isinstance(value, list) else [value]
        for index, child in enumerate(children):
            # An f-string cannot have just any expression for a part.
            if not isinstance(child, ast.AST) or isinstance(node, ast.JoinedStr):
                continue
            is_optional = isinstance(node, (ast.Tuple, ast.List)) and isinstance(
                child, ast.expr
            )
            for others in [[]] * is_optional + list(smaller(child)):
                setattr(
                    node,
                    field,
                    children[:index] + others + children[index + 1 :]
                    if children is value
                    else others[0],
                )
                yield
            setattr(node, field, value)
            yield from variants(child)


def candidates(source):
    tree = ast.parse(source)
    return [ast.unparse(tree) + "\n" for _ in variants(tree)]


def is_valid(source):
    try:
        compile(source, "<candidate>", "exec")
    except SyntaxError:
        return False
    return True


def shrink(source, fails):
    """A program that still fails, and that no single change makes shorter while it does."""
    source, start, tried = ast.unparse(ast.parse(source)) + "\n", 0, set()
    while True:
        options = candidates(source)
        # Going on from the last success spares trying the same hopeless changes first each time.
        for position in [*range(start, len(options)), *range(min(start, len(options)))]:
            option = options[position]
            if (
                len(option) < len(source)
                and option not in tried
                and is_valid(option)
                and fails(option)
            ):
                source, start = option, position
                break
            tried.add(option)
        else:
            return source
