"""After a fork in a hot loop, each process goes on with it, and compiles paths that the other never sees."""

import os


def run():
    total, child, scale = 0, None, 1
    for i in range(3000):
        total += i * scale if i % 3 else -scale
        if i == 1000:
            child = os.fork()
            if child:
                # The child's code must not have replaced the parent's by the time that this goes on.
                print("child's status", os.waitpid(child, 0)[1])
            scale = 2**62 if child else 0.25
    return child, total


child, total = run()
print("parent" if child else "child", total, flush=True)
if not child:
    os._exit(0)
