# Each start method, with the locks, queues and pools that are built on it.
import multiprocessing
import os
import threading
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool


def square(number):
    return number * number


def relay(lock, queue, pipe):
    queue.put(("lock is free", lock.acquire(timeout=0.01)))
    pipe.send(pipe.recv().upper())


def attempt(label, action):
    try:
        print(label, action())
    except (ValueError, AssertionError, ZeroDivisionError, BrokenProcessPool) as error:
        print(label, type(error).__name__)


def talk_to_child(context):
    lock, queue = context.Lock(), context.SimpleQueue()
    near, far = context.Pipe()
    with lock:
        child = context.Process(target=relay, args=(lock, queue, far))
        child.start()
        near.send(context.get_start_method())
        print(near.recv(), queue.get())
    child.join()
    print("exit code", child.exitcode)


def use_locks(context):
    attempt("release of a free lock", context.Lock().release)
    recursive = context.RLock()
    with recursive, recursive:
        other = threading.Thread(target=attempt, args=("release by another thread", recursive.release))
        other.start()
        other.join()
    bounded = context.BoundedSemaphore(2)
    print([bounded.acquire(False) for _ in range(3)], bounded.get_value())
    print("event", context.Event().wait(0.001))


def use_pools(context):
    with context.Pool(2) as pool:
        print(pool.map(square, range(6)))
        attempt("error in a worker", lambda: pool.apply(divmod, (1, 0)))
    with ProcessPoolExecutor(1, context) as executor:
        print(list(executor.map(square, [7, 8])))
        attempt("worker that dies", executor.submit(os._exit, 3).result)


if __name__ == "__main__":
    for method in ("fork", "spawn", "forkserver"):
        talk_to_child(multiprocessing.get_context(method))
    use_locks(multiprocessing.get_context("fork"))
    use_pools(multiprocessing.get_context("fork"))
