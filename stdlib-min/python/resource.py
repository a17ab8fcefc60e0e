"""Resource limits and usage."""

import _posix
from _runtime import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

globals().update(_posix._LIMITS)
error = OSError
_FIELDS = "utime stime maxrss ixrss idrss isrss minflt majflt nswap inblock oublock msgsnd msgrcv nsignals nvcsw nivcsw"
struct_rusage = record(
    "resource.struct_rusage", 16, " ".join(f"ru_{field}" for field in _FIELDS.split())
)


def getrusage(who: int, /) -> Any:
    return struct_rusage(_posix._getrusage(who))


def getrlimit(resource: int, /) -> Any:
    return _posix._prlimit(resource)


def setrlimit(resource: int, limits: Any, /) -> None:
    if len(limits := tuple(limits)) != 2:
        raise ValueError("expected a tuple of 2 integers")
    _posix._prlimit(resource, *limits)


def getpagesize() -> int:
    return 4096
