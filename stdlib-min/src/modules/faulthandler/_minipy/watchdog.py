"""The parts of `faulthandler` that wait for a signal or for a time.

Both write while they hold the global lock, since stacks cannot be read safely without it.
"""

import _signal
import _thread
import faulthandler
import posix

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_native: Any = faulthandler
_signals: Any = _signal
_FATAL = ("SIGSEGV", "SIGFPE", "SIGABRT", "SIGBUS", "SIGILL")

# For each registered signal, its earlier handler.
_displaced: dict[int, Any] = {}
# Releasing one of these stops its thread.
_timers: list[Any] = []


def _check_signal(number: int) -> None:
    if number in [getattr(_signal, name) for name in _FATAL]:
        raise RuntimeError(
            f"signal {number} cannot be registered, use enable() instead"
        )
    if not 0 < number < _signals.NSIG:
        raise ValueError("signal number out of range")


def _heading(timeout: float) -> str:
    seconds, microseconds = divmod(round(timeout * 1e6), 1_000_000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    fraction = f".{microseconds:06}" if microseconds else ""
    return f"Timeout ({hours}:{minutes:02}:{seconds:02}{fraction})!\n"


class Watchdog:
    @staticmethod
    def register(
        signum: int, file: Any = None, all_threads: bool = True, chain: bool = False
    ) -> None:
        _check_signal(signum)
        destination = _native._destination(file)
        earlier = _displaced.get(signum, _signals.getsignal(signum))

        def dump(number: int, frame: Any) -> None:
            _, descriptor = destination
            faulthandler.dump_traceback(descriptor, all_threads)
            if chain and callable(earlier):
                earlier(number, frame)
            elif chain and earlier == _signals.SIG_DFL:
                _signals.signal(number, earlier)
                _signals.raise_signal(number)
                _signals.signal(number, dump)

        _signals.signal(signum, dump)
        _displaced[signum] = earlier

    @staticmethod
    def unregister(signum: int, /) -> bool:
        _check_signal(signum)
        if signum not in _displaced:
            return False
        _signals.signal(signum, _displaced.pop(signum))
        return True

    @staticmethod
    def dump_traceback_later(
        timeout: float, repeat: bool = False, file: Any = None, exit: bool = False
    ) -> None:
        if not timeout > 0:
            raise ValueError("timeout must be greater than 0")
        if timeout > _thread.TIMEOUT_MAX:
            raise OverflowError("timeout value is too large")
        destination = _native._destination(file)
        Watchdog.cancel_dump_traceback_later()
        cancelled = _thread.allocate_lock()
        cancelled.acquire()

        def watch() -> None:
            _, descriptor = destination
            while not cancelled.acquire(timeout=timeout):
                _native._dump_others(descriptor, _heading(timeout))
                if exit:
                    posix._exit(1)
                if not repeat:
                    break

        _timers.append(cancelled)
        _thread.start_new_thread(watch, ())

    @staticmethod
    def cancel_dump_traceback_later() -> None:
        while _timers:
            _timers.pop().release()
