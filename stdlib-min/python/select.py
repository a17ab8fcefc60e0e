"""Waiting for file descriptors."""

import _posix

from _minipy.arguments import as_descriptor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_EVENTS = _posix._EVENTS
globals().update(_EVENTS)
error = OSError
_ANY_EVENT = _EVENTS["POLLIN"] | _EVENTS["POLLPRI"] | _EVENTS["POLLOUT"]


def _whole_milliseconds(timeout: float | None) -> int:
    return -1 if timeout is None or timeout < 0 else -int(-timeout // 1)


class poll:
    def __init__(self) -> None:
        self._wanted: dict[int, int] = {}

    def register(self, fd: Any, eventmask: int = _ANY_EVENT, /) -> None:
        self._wanted[as_descriptor(fd)] = eventmask

    def modify(self, fd: Any, eventmask: int, /) -> None:
        if as_descriptor(fd) not in self._wanted:
            raise OSError(2, _posix.strerror(2))
        self.register(fd, eventmask)

    def unregister(self, fd: Any, /) -> None:
        del self._wanted[as_descriptor(fd)]

    def poll(self, timeout: float | None = None, /) -> Any:
        return _posix._poll(self._wanted, _whole_milliseconds(timeout))


def select(
    rlist: Any, wlist: Any, xlist: Any, timeout: float | None = None, /
) -> tuple[list[Any], ...]:
    if timeout is not None and timeout < 0:
        raise ValueError("timeout must be non-negative")
    groups = [
        [(file, as_descriptor(file)) for file in files]
        for files in (rlist, wlist, xlist)
    ]
    events = [_EVENTS[name] for name in ("POLLIN", "POLLOUT", "POLLPRI")]
    wanted: dict[int, int] = {}
    for group, event in zip(groups, events):
        wanted.update({fd: wanted.get(fd, 0) | event for _, fd in group})
    ready = dict(_posix._poll(wanted, _whole_milliseconds(timeout and timeout * 1000)))
    if any(found & _EVENTS["POLLNVAL"] for found in ready.values()):
        raise OSError(9, _posix.strerror(9))
    failures = (_EVENTS["POLLHUP"] | _EVENTS["POLLERR"], _EVENTS["POLLERR"], 0)
    return tuple(
        [file for file, fd in group if ready.get(fd, 0) & (event | also)]
        for group, event, also in zip(groups, events, failures)
    )
