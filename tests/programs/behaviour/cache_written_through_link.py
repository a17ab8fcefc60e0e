# Writing a cache replaces the entry in __pycache__, and leaves other names of the old file alone.
import os
import subprocess
import sys
import tempfile

with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    with open("m.py", "w") as file:
        file.write("x = 1\n")
    with open("other", "w") as file:
        file.write("precious")
    os.mkdir("__pycache__")
    os.symlink("../other", f"__pycache__/m.{sys.implementation.cache_tag}.pyc")
    subprocess.run([sys.executable, "-E", "-c", "import m"], check=True)
    with open("other", "rb") as file:
        print(file.read() == b"precious")
    os.chdir(os.pardir)
