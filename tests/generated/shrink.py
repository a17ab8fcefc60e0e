"""Makes a failing program smaller, one change to its syntax tree at a time."""

import ast

DEFINITIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef


def smaller_statements(statement):
    """The lists of statements that might stand in for one."""
    yield []
    yield [ast.Pass()]
    if isinstance(statement, DEFINITIONS):
        return
    for field in "body", "orelse", "finalbody":
        if block := getattr(statement, field, None):
            yield block


def smaller_expressions(expression):
    if isinstance(expression, (ast.Constant, ast.Name)):
        return
    for child in ast.iter_child_nodes(expression):
        if isinstance(child, ast.expr):
            yield child
    yield ast.Constant(1)


def replacements(parent, child):
    """What might stand in for a node. Each is a list, since a list of nodes can take any number."""
    if isinstance(child, ast.stmt):
        yield from smaller_statements(child)
    elif isinstance(child, ast.expr):
        if isinstance(parent, (ast.Tuple, ast.List)):
            yield []
        for expression in smaller_expressions(child):
            yield [expression]


def variants(node):
    """Changes the tree in place before each step, and undoes that after it."""
    # An f-string cannot have just any expression for a part.
    if isinstance(node, ast.JoinedStr):
        return
    for field, value in ast.iter_fields(node):
        is_list = isinstance(value, list)
        children = value if is_list else [value]
        for index, child in enumerate(children):
            if not isinstance(child, ast.AST):
                continue
            for others in replacements(node, child):
                changed = children[:index] + others + children[index + 1 :]
                setattr(node, field, changed if is_list else changed[0])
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
    source = ast.unparse(ast.parse(source)) + "\n"
    start = 0
    tried = set()
    while True:
        options = candidates(source)
        # Going on from the last success spares trying the same hopeless changes first each time.
        for position in [*range(start, len(options)), *range(min(start, len(options)))]:
            option = options[position]
            is_promising = len(option) < len(source) and option not in tried
            if is_promising and is_valid(option) and fails(option):
                source = option
                start = position
                break
            tried.add(option)
        else:
            return source
