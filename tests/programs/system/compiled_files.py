# What py_compile and compileall write can be imported and run, and is never taken for newer source.
import compileall
import importlib
import os
import py_compile
import subprocess
import sys
import tempfile
from pathlib import Path


def load(name):
    sys.modules.pop(name, None)
    importlib.invalidate_caches()
    return importlib.import_module(name)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    sys.path.insert(0, folder)
    Path("first.py").write_text("value = 1\n")
    print(os.path.isfile(py_compile.compile("first.py", doraise=True)), load("first").value)
    Path("first.py").write_text("value = 222\n")
    print(compileall.compile_dir(".", quiet=2), load("first").value)

    Path("gone.py").write_text("print('running as', __name__, flush=True)\n")
    py_compile.compile("gone.py", "gone.pyc", doraise=True)
    os.remove("gone.py")
    print(os.path.basename(load("gone").__file__), flush=True)
    subprocess.run([sys.executable, "gone.pyc"], check=True)

    Path("broken.py").write_text("def\n")
    try:
        py_compile.compile("broken.py", doraise=True)
    except py_compile.PyCompileError as error:
        print(error.exc_type_name)
    os.chdir("/")
