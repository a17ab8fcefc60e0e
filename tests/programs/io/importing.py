# What the importer looks at, and in what order.
import os
import sys
import tempfile
import threading
import types

sys.dont_write_bytecode = True


def make(name, source=""):
    path = os.path.join(folder, name)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w") as file:
        file.write(source)


def attempt(source, **names):
    try:
        exec(source, names)
    except (ImportError, TypeError, AttributeError) as error:
        print(type(error).__name__, str(error).replace(folder, "FOLDER"))
    print([name for name in names if not name.startswith("__")])


def logged(items):
    for item in items:
        print("next", [name for name in sys.modules if name.startswith("package.")])
        yield item


with tempfile.TemporaryDirectory() as folder:
    for name in ("package/a.py", "package/b.py", "package/c.py", "one/spread/x.py", "two/spread/y.py"):
        make(name)
    make("package/__init__.py", "__all__ = ['c']")
    make("ntpath.py", "raise SystemExit('the library comes first')")
    make("described.py", "import sys\nprint(sorted(globals()), vars(sys.modules[__name__])['__spec__'].name)")
    make("slow.py", "import __main__, time\n__main__.started.set()\ntime.sleep(0.05)\nis_whole = True")
    sys.path[:0] = [folder, os.path.join(folder, "one")]

    __import__("package", fromlist=logged(["a", "*", "b"]))
    __import__("os", fromlist=logged(["path"]))
    attempt("__import__('package', fromlist=[1])")
    attempt("__import__('package/a')")
    attempt("from . import a", __name__="script")
    attempt("from .. import a", __package__="package")
    attempt("from . import a", __spec__=types.SimpleNamespace(parent="package"))
    attempt("import ntpath, described")

    for source in ("import circle; circle.late", "from circle import late", "import package.circle; package.circle"):
        make("circle.py", source)
        make("package/circle.py", source)
        attempt("import circle")

    # A namespace package follows sys.path as that changes.
    attempt("import spread.x")
    sys.path.append(os.path.join(folder, "two"))
    attempt("import spread.y")

    listing = sys.modules["listing"] = types.ModuleType("listing")
    listing.a = 1
    for listing.__all__ in (["a", 2], ("a",)):
        attempt("from listing import *")

    # No way of importing shows a thread a module that another is still running.
    import importlib

    for first, second in ((__import__, importlib.import_module), (importlib.import_module, __import__)):
        started = threading.Event()
        other = threading.Thread(target=first, args=("slow",))
        other.start()
        started.wait()
        print(second("slow").is_whole)
        other.join()
        del sys.modules["slow"]
