"""Trees are parsed with CPython's positions, checked, and compiled as they are."""

import ast
import copy
import pickle


def show(action):
    try:
        print(action())
    except (NameError, SyntaxError, TypeError, ValueError, RecursionError) as error:
        print(type(error).__name__, "" if isinstance(error, RecursionError) else error)


def run(body):
    tree = ast.fix_missing_locations(ast.Expression(body))
    return eval(compile(tree, "<tree>", "eval"))


for source in [
    "@d\nasync def f(a, /, b=1, *c: *T, e, **g) -> r: await x",
    "f'{a!r:>{w}} {b = }' 'c' f'{{'",
    "t'{ a = }{b:{c}}'",
    "x = u'a' 'b', b'\\x00', 0x_f, 1e3j, (yield), é.ﬁ",
    "match a, b:\n case [1, *r] | {'k': -1 + 2j, **r} | C(x=(r as _r)) if r: pass",
    "try: pass\nexcept* A, B: pass",
    "with (a as b, c): del (x), [y.z]",
]:
    print(ast.dump(ast.parse(source), include_attributes=True))

commented = (
    "def f(a,  # type: int\n):\n  # type: (...) -> str\n  x = 1  # type: ignore[tag]\n"
)
print(ast.dump(ast.parse(commented, type_comments=True)))
print(ast.dump(ast.parse("(int, *str) -> None", mode="func_type")))
print(ast.dump(ast.parse("'doc'\n'%5s%%' % (__debug__,)", optimize=2)))
show(lambda: ast.parse("(x := 1)", feature_version=(3, 7)))

one = ast.Constant(1)
loop = ast.UnaryOp(ast.Not(), one, lineno=1, col_offset=0)
loop.operand = loop
show(lambda: compile(ast.Expression(loop), "<tree>", "eval"))
show(lambda: compile(ast.Expression(ast.Constant(1)), "<tree>", "eval"))
show(lambda: compile(ast.Expression(one), "<tree>", "exec"))
show(
    lambda: run(ast.Constant((1j, frozenset({b"x"}), "\ud800")))
    == (1j, {b"x"}, "\ud800")
)
nested = frozenset({frozenset({1}), (frozenset(),)})
show(lambda: run(ast.Constant(nested)) == nested)
generic = ast.parse("class C[T]:\n name = 1")
generic.body[0].body[0].targets[0].id = ".type_params"
show(lambda: exec(compile(generic, "<tree>", "exec"), {}))
for body in [
    ast.Constant([]),
    ast.Name("x", ast.Store()),
    ast.Name("None"),
    ast.Name(3),
    ast.BoolOp(ast.And(), [one]),
    ast.BinOp(one, one, one),
    ast.BinOp(None, ast.Add(), one),
    ast.List([None]),
    ast.List((one,)),
    ast.Dict([one], []),
    ast.ListComp(one, []),
    ast.JoinedStr([ast.Constant("a"), one]),
    ast.Constant(1, lineno=3, end_lineno=2),
]:
    show(lambda body=body: run(body))

tree = ast.parse("f(x)[1:]")
print(
    tree, ast.compare(tree, pickle.loads(pickle.dumps(tree)), compare_attributes=True)
)
print(copy.replace(ast.Name("a"), id="b"), ast.Call._field_types, ast.boolop.__doc__)
