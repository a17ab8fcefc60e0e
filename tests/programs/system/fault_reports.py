# `faulthandler` writes the stacks to the file that it was given, also when a signal kills the process.
import subprocess
import sys

code = """
import faulthandler, os, resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
def é():
    faulthandler.dump_traceback(sys.stdout, all_threads=False)
    faulthandler.enable(sys.stdout, all_threads=False, c_stack=False)
    os.abort()
é()
"""
done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
print(done.returncode, repr(done.stderr))
print(done.stdout)
