# Between fork and exec, the child of subprocess runs no Python code of the program's.
import os
import subprocess
import tempfile

parent = os.getpid()
class Cycle:
    def __init__(self, folder):
        self.me, self.folder = self, folder
    def __del__(self):
        if os.getpid() != parent:
            os.makedirs(os.path.join(self.folder, 'ran'), exist_ok=True)
with tempfile.TemporaryDirectory() as folder:
    kept, env = [], {"PATH": os.pathsep.join([folder] * 5 + [os.defpath])}
    for _ in range(40):
        Cycle(folder)
        subprocess.run(["true", *["x" * 100_000] * 4], env=env)
        kept.append(bytes(150_000))
    print("ran in a child:", bool(os.listdir(folder)))
