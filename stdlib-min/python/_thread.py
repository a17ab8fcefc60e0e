"""Threads that can be joined, over the locks and bare threads of `_threads`."""

import sys

import _posix
import _threads
from _runtime import record
from _threads import (
    TIMEOUT_MAX,
    RLock,
    _count,
    _local,
    allocate_lock,
    get_ident,
    get_native_id,
)  # noqa: F401

from _minipy.arguments import index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

error = RuntimeError
LockType = lock = _threads.lock
allocate = allocate_lock
_ExceptHookArgs = record(
    "_thread._ExceptHookArgs", 4, "exc_type exc_value exc_traceback thread"
)

_main_ident = get_ident()
_stack_size = 0
# Each unfinished thread, and whether the process waits for it before it ends.
_running: dict["_ThreadHandle", bool] = {}


class _ThreadHandle:
    def __init__(self) -> None:
        self.ident, self._is_done, self._while_running = 0, False, allocate_lock()
        self._while_running.acquire()

    def is_done(self) -> bool:
        return self._is_done

    def join(self, timeout: float | None = None, /) -> None:
        if not self.ident:
            raise RuntimeError("thread not started")
        if not self._is_done and self.ident == get_ident():
            raise RuntimeError("Cannot join current thread")
        if not self._is_done and self._while_running.acquire(
            timeout=-1 if timeout is None or timeout < 0 else timeout
        ):
            self._while_running.release()

    def _set_done(self) -> None:
        if not self._is_done:
            self._is_done = True
            _running.pop(self, None)
            self._while_running.release()


def _make_thread_handle(ident: int, /) -> _ThreadHandle:
    handle = _ThreadHandle()
    handle.ident, _running[handle] = ident, False
    return handle


def start_joinable_thread(
    function: Any, handle: _ThreadHandle | None = None, daemon: bool = True
) -> _ThreadHandle:
    if not callable(function):
        raise TypeError("thread function must be callable")
    if (handle := handle or _ThreadHandle()).ident:
        raise RuntimeError("thread already started")
    _running[handle] = not daemon
    try:
        handle.ident = _threads._start(function, handle._set_done, _stack_size)
    except BaseException:
        handle._set_done()
        raise
    return handle


def start_new_thread(
    function: Any, args: tuple[Any, ...], kwargs: dict[str, Any] = {}, /
) -> int:
    if not callable(function):
        raise TypeError("first arg must be callable")
    if not isinstance(args, tuple):
        raise TypeError("2nd arg must be a tuple")
    if not isinstance(kwargs, dict):
        raise TypeError("optional 3rd arg must be a dictionary")
    return start_joinable_thread(lambda: function(*args, **kwargs)).ident


start_new = start_new_thread


def _shutdown() -> None:
    while awaited := [
        handle
        for handle, is_awaited in list(_running.items())
        if is_awaited and handle.ident != get_ident()
    ]:
        awaited[0].join()


def _forget_other_threads() -> None:
    """Only the thread that forked lives on in the child."""
    global _main_ident
    _main_ident = get_ident()
    for handle in list(_running):
        if handle.ident != _main_ident:
            handle._set_done()


def _get_main_thread_ident() -> int:
    return int(_main_ident)


def _is_main_interpreter() -> bool:
    return True


daemon_threads_allowed = _is_main_interpreter


def stack_size(size: int = 0, /) -> int:
    global _stack_size
    if index(size) < 0:
        raise ValueError("size must be 0 or a positive value")
    if 0 < size < 32768:
        raise ValueError(f"size not valid: {size} bytes")
    previous, _stack_size = _stack_size, size
    return previous


def exit() -> None:
    raise SystemExit


exit_thread = exit


def interrupt_main(signum: int = _posix._SIGNALS["SIGINT"], /) -> None:
    if not 0 < signum < 65:
        raise ValueError("signal number out of range")
    _posix._note_signal(signum)


def _excepthook(report: Any, /) -> None:
    if type(report) is not _ExceptHookArgs:
        raise TypeError("_thread.excepthook argument type must be ExceptHookArgs")
    file = getattr(sys, "stderr", None) or getattr(report.thread, "_stderr", None)
    if file is not None and not issubclass(report.exc_type, SystemExit):
        print(
            f"Exception in thread {getattr(report.thread, 'name', get_ident())}:",
            file=file,
            flush=True,
        )
        __import__("traceback").print_exception(
            report.exc_type, report.exc_value, report.exc_traceback, file=file
        )
        file.flush()
