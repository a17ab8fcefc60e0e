import contextvars
import dataclasses
import enum
import gc
import os
import queue
import threading
import typing
import weakref

os.environ["MINIPY_TEST"] = "é"
print(os.environb[b"MINIPY_TEST"], os.environ.pop("MINIPY_TEST"), "MINIPY_TEST" in os.environ)
print({b"key": 1}[memoryview(b"key")], hash(b"abc") == hash("abc"), hash(b"") == 0)


@dataclasses.dataclass(slots=True, frozen=True, order=True)
class Point:
    x: int
    y: int = 0

    def __repr__(self):
        return f"{__class__.__name__}<{self.x}, {self.y}>"


print(sorted({Point(2), Point(1, 5), Point(2, 0)}), Point.__slots__, dataclasses.astuple(Point(3)))


class Access(enum.Flag):
    READ = enum.auto()
    WRITE = enum.auto()


print(repr(Access.READ | Access.WRITE), list(~Access.READ), typing.NewType("Id", int)(5))

jobs, results = queue.SimpleQueue(), queue.Queue()
factor = contextvars.ContextVar("factor", default=2)


def work():
    for job in iter(jobs.get, None):
        results.put(job * factor.get())


factor.set(3)
workers = [threading.Thread(target=work) for _ in range(4)]
for worker in workers:
    worker.start()
for job in [*range(100), None, None, None, None]:
    jobs.put(job)
for worker in workers:
    worker.join()
print(sum(results.queue), factor.get())


def depth(n):
    return n and 1 + depth(n - 1)


def dive():
    import sys

    sys.setrecursionlimit(300_000)
    print(depth(200_000))


threading.stack_size(64 << 20)
diver = threading.Thread(target=dive)
diver.start()
diver.join()


class Node:
    pass


node = Node()
node.next = node
reference, phases = weakref.ref(node), []
gc.collect()
gc.callbacks.append(lambda phase, info: phases.append(phase))
del node
gc.collect()
gc.callbacks.clear()
print(reference(), phases)
assert not any(hasattr(__import__(name), "path_bytes") for name in ("os", "socket"))
