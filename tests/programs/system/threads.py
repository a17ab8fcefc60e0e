# Locks, handles and thread-local storage.
import _thread
import gc
import queue
import threading
import weakref


def show(label, call, *args, **keywords):
    try:
        print(label, "->", repr(call(*args, **keywords)))
    except Exception as error:
        print(label, "raises", type(error).__name__, error)

def in_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()

lock = threading.Lock()
show("timeout without blocking", lock.acquire, False, 1)
show("negative timeout", lock.acquire, timeout=-2)
show("release", lock.release)
print(lock.acquire(), lock.acquire(timeout=0.001), lock.locked())

reentrant = threading.RLock()
with reentrant, reentrant:
    in_thread(lambda: show("release by another", reentrant.release))
    in_thread(lambda: show("acquire by another", reentrant.acquire, False))
    print(reentrant._recursion_count())

handle = _thread._ThreadHandle()
show("join before start", handle.join)
_thread.start_joinable_thread(lambda: show("join itself", handle.join), handle).join()
show("start twice", _thread.start_joinable_thread, int, handle)

class Thing:
    pass

class Counter(threading.local):
    def __init__(self, start):
        self.count = start

counter, references = Counter(5), []
counter.count += 1
def use_counter():
    counter.thing = Thing()
    references.append(weakref.ref(counter.thing))
    print(sorted(vars(counter)), counter.count)
in_thread(use_counter)
print("gone with its thread:", references[0]() is None, vars(counter))

thing = Thing()
thing.storage = threading.local()
thing.storage.owner = thing
reference = weakref.ref(thing)
del thing
gc.collect()
print("gone with its object:", reference() is None)
show("arguments", threading.local, 1)
show("replace the dict", setattr, counter, "__dict__", {})

numbers, results = queue.SimpleQueue(), queue.SimpleQueue()
workers = [threading.Thread(target=lambda: results.put(sum(iter(numbers.get, None)))) for _ in range(4)]
for worker in workers:
    worker.start()
for item in [*range(1000), None, None, None, None]:
    numbers.put(item)
print(sum(results.get() for _ in workers))
for worker in workers:
    worker.join()
show("empty", results.get, timeout=0.001)
