# A function that is native in CPython gets no self when it is read through an instance.
import operator
import pickle
import stat
import warnings


def show(label, f):
    try:
        print(label, "->", f())
    except Exception as e:
        print(label, "raises", type(e).__name__)
def through_instance(f, *args):
    return type("Holder", (), {"f": f})().f(*args)
show("operator.add", lambda: through_instance(operator.add, 1, 2))
show("operator.abs", lambda: through_instance(operator.abs, -1))
show("operator.concat", lambda: through_instance(operator.concat, "a", "b"))
show("pickle.dumps", lambda: through_instance(pickle.dumps, 1))
show("pickle.loads", lambda: through_instance(pickle.loads, b"K\x01."))
show("stat.S_ISDIR", lambda: through_instance(stat.S_ISDIR, 0o40755))
with warnings.catch_warnings(record=True) as seen:
    show("warnings.warn", lambda: (through_instance(warnings.warn, "careful"), str(seen[0].message)))
