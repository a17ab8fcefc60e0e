import compileall
import os
import py_compile
import tempfile

with tempfile.TemporaryDirectory() as folder:
    with open(path := os.path.join(folder, "m.py"), "w") as file:
        file.write("x = 1\n")
    for call in (lambda: py_compile.compile(path, doraise=True), lambda: compileall.compile_dir(folder, quiet=2, force=True)):
        try:
            print(bool(call()))
        except Exception as error:
            print(repr(error))
