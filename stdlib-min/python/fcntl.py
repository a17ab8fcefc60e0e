"""Flags and locks of file descriptors."""

import _posix

from _minipy.arguments import as_descriptor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

globals().update(_posix._CONTROLS)


def fcntl(fd: Any, cmd: int, arg: int = 0, /) -> int:
    return int(_posix._fcntl(as_descriptor(fd), cmd, arg))


def flock(fd: Any, operation: int, /) -> None:
    _posix._flock(as_descriptor(fd), operation)
