"""Signal handlers and timers."""

import _posix
from _runtime import default_int_handler  # noqa: F401

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

globals().update(_posix._SIGNALS)
SIG_DFL, SIG_IGN, NSIG = 0, 1, 65
alarm, raise_signal, getsignal, signal = (
    _posix._alarm,
    _posix._raise_signal,
    _posix._getsignal,
    _posix._signal,
)
setitimer = _posix._setitimer
ItimerError = OSError


def getitimer(which: int, /) -> Any:
    setitimer(which, *(timer := setitimer(which, 0)))
    return timer


def set_wakeup_fd(fd: int, /, *, warn_on_full_buffer: bool = True) -> int:
    if fd != -1 and __import__("posix").get_blocking(fd):
        raise ValueError(f"the fd {fd} must be in non-blocking mode")
    return int(_posix._set_wakeup_fd(fd))


def valid_signals() -> set[int]:
    # The C library keeps two for its threads.
    return set(range(1, NSIG)) - {32, 33}


def siginterrupt(signalnum: int, flag: bool, /) -> None:
    """Interrupted calls are always retried after the handler has run, whatever the flag."""
    getsignal(signalnum)


def pause() -> None:
    _posix._poll({}, -1)
