"""Importing a module from its cache again and again keeps no memory."""

import gc
import os
import sys
import tempfile


def resident_mib():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) // 256


def import_afresh(times):
    for _ in range(times):
        length = len(__import__("bulky").text())
        del sys.modules["bulky"]
        gc.collect()
    return length


sys.dont_write_bytecode = False
with tempfile.TemporaryDirectory() as folder:
    with open(os.path.join(folder, "bulky.py"), "w") as file:
        file.write(f"def text():\n    return {'x' * 1_000_000!r}\n")
    sys.path.insert(0, folder)
    import_afresh(5)
    before = resident_mib()
    print(import_afresh(60), resident_mib() - before < 30)
