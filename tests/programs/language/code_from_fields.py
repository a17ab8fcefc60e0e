# Code objects that are taken apart and put together again.
import marshal
import types

FIELDS = """argcount posonlyargcount kwonlyargcount nlocals stacksize flags code consts names varnames
filename name qualname firstlineno linetable exceptiontable freevars cellvars""".split()

SOURCE = '''
def scale(x, /, k=3, *rest, by=1, **more):
    "Doc."
    def inner():
        yield from [x * k * by for _ in range(2)]
    try:
        with memoryview(b"ab") as view:
            first, *others = view[0:2]
        1 / 0
    except* ZeroDivisionError:
        pass
    match more:
        case {"z": int(z)}:
            return list(inner()), first, others, f"{z:>3}"

class Box[T = int]:
    size: int
    def get[U](self, default=(1, 2.0, -0.0), *, key=frozenset({1})):
        return super().__eq__(self), default, key

result = scale(2, by=5, z=7), Box().get(), Box.__annotations__, scale.__doc__
'''


def rebuilt(code):
    values = {name: getattr(code, "co_" + name) for name in FIELDS}
    values["consts"] = tuple(rebuilt(it) if isinstance(it, types.CodeType) else it for it in code.co_consts)
    return types.CodeType(*values.values())


def attempt(label, action):
    try:
        print(label, action())
    except (TypeError, ValueError) as error:
        print(label, type(error).__name__)


original = compile(SOURCE, "sample.py", "exec")
for copy in (rebuilt(original), marshal.loads(marshal.dumps(original)), original.replace()):
    names = {"__name__": "sample"}
    exec(copy, names)
    print(copy == original, list(copy.co_lines()) == list(original.co_lines()), names["result"])


def greet(name):
    return "hello " + name.upper()


def failing():
    raise KeyError


code = greet.__code__
constants = tuple("bye " if it == "hello " else it for it in code.co_consts)
changed = code.replace(co_consts=constants, co_names=("title",), co_varnames=("who",))
print(types.FunctionType(changed, {})(who="ann"))

try:
    types.FunctionType(failing.__code__.replace(co_firstlineno=500, co_filename="moved.py"), {})()
except KeyError as error:
    print(error.__traceback__.tb_next.tb_lineno, error.__traceback__.tb_next.tb_frame.f_code.co_filename)

attempt("negative count", lambda: code.replace(co_argcount=-1))
attempt("too many parameters", lambda: code.replace(co_argcount=5))
attempt("wrong number of variables", lambda: code.replace(co_nlocals=7))
attempt("unknown field", lambda: code.replace(co_colour=1))
attempt("too few fields", lambda: types.CodeType(1, 2))
