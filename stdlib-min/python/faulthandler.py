"""Dumps of the Python stack. minipy installs no handlers for fatal signals, so `enable` only records the wish."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_is_enabled = False


def enable(file: Any = None, all_threads: bool = True, c_stack: bool = True) -> None:
    global _is_enabled
    _is_enabled = True


def disable() -> bool:
    global _is_enabled
    was_enabled, _is_enabled = _is_enabled, False
    return was_enabled


def is_enabled() -> bool:
    return _is_enabled


def dump_traceback(file: Any = None, all_threads: bool = True) -> None:
    lines, frame = ["Stack (most recent call first):\n"], sys._getframe()
    for caller, line in __import__("traceback").walk_stack(frame):
        lines.append(
            f'  File "{caller.f_code.co_filename}", line {line} in {caller.f_code.co_name}\n'
        )
    __import__("posix").write(
        file if isinstance(file, int) else (file or sys.stderr).fileno(),
        "".join(lines).encode(),
    )


def cancel_dump_traceback_later() -> None:
    """There is nothing to cancel: `dump_traceback_later` is not provided."""
