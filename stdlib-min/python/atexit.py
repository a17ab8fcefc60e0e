"""Functions to call when the program ends."""

from _runtime import report_unraisable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_callbacks: list[tuple[Any, Any, Any]] = []


def register(func: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not callable(func):
        raise TypeError("the first argument must be callable")
    _callbacks.append((func, args, kwargs))
    return func


def unregister(func: Any, /) -> None:
    _callbacks[:] = [callback for callback in _callbacks if not callback[0] == func]


def _run_exitfuncs() -> None:
    for function, args, keywords in _callbacks[::-1]:
        try:
            function(*args, **keywords)
        except BaseException as failure:
            report_unraisable(
                failure, f"Exception ignored in atexit callback {function!r}", None
            )
    _clear()


def _clear() -> None:
    _callbacks.clear()


def _ncallbacks() -> int:
    return len(_callbacks)
