import marshal
import types


def show(label, f):
    try:
        print(label, "->", f())
    except BaseException as e:
        print(label, "raises", type(e).__name__)
def scale(x, k=3):
    return [x * k for _ in range(2)]
c = scale.__code__
def rebuild():
    new = types.CodeType(c.co_argcount, c.co_posonlyargcount, c.co_kwonlyargcount, c.co_nlocals, c.co_stacksize, c.co_flags,
        c.co_code, c.co_consts, c.co_names, c.co_varnames, c.co_filename, c.co_name, c.co_qualname, c.co_firstlineno,
        c.co_linetable, c.co_exceptiontable, c.co_freevars, c.co_cellvars)
    return types.FunctionType(new, globals(), "again", (4,))(2)
def greet(): return "hello"
def new_consts():
    g = greet.__code__
    return types.FunctionType(g.replace(co_consts=tuple("bye" if k == "hello" else k for k in g.co_consts)), {})()
show("CodeType from fields", rebuild)
show("marshal", lambda: types.FunctionType(marshal.loads(marshal.dumps(c)), globals(), "m", (5,))(2))
show("replace name", lambda: c.replace(co_name="other", co_filename="f.py", co_firstlineno=9).co_name)
show("replace consts", new_consts)
show("names", lambda: (c.co_names, c.co_varnames))
