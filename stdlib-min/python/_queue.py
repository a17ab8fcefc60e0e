"""`SimpleQueue`, whose `put` never blocks, so that a finalizer or a signal handler may call it."""

from _collections import deque
from time import monotonic

from _threads import allocate_lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Empty(Exception):
    """Exception raised by Queue.get(block=0)/get_nowait()."""


class SimpleQueue:
    def __init__(self) -> None:
        self._items: deque[Any] = deque()
        self._waiters: deque[Any] = deque()

    def __class_getitem__(cls, item: Any) -> Any:
        return __import__("types").GenericAlias(cls, item)

    def put(self, item: Any, block: bool = True, timeout: Any = None) -> None:
        self._items.append(item)
        self._wake_one()

    def _wake_one(self) -> None:
        try:
            self._waiters.popleft().release()
        except IndexError:
            pass

    def get(self, block: bool = True, timeout: Any = None) -> Any:
        if block and timeout is not None and timeout < 0:
            raise ValueError("'timeout' must be a non-negative number")
        deadline = None if timeout is None or not block else monotonic() + timeout
        while True:
            try:
                return self._items.popleft()
            except IndexError:
                pass
            if not block or deadline is not None and monotonic() >= deadline:
                raise Empty
            self._wait(-1 if deadline is None else max(deadline - monotonic(), 0))

    def _wait(self, timeout: float) -> None:
        waiter = allocate_lock()
        waiter.acquire()
        self._waiters.append(waiter)
        # An item may have come before this waiter was listed.
        if self._items or not waiter.acquire(timeout=timeout):
            try:
                self._waiters.remove(waiter)
            except ValueError:
                self._wake_one()

    def put_nowait(self, item: Any) -> None:
        self.put(item)

    def get_nowait(self) -> Any:
        return self.get(False)

    def empty(self) -> bool:
        return not self._items

    def qsize(self) -> int:
        return len(self._items)
