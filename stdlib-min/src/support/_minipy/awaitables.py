"""The awaitable that `anext` gives when it has a default."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


async def _await(awaitable: Any) -> Any:
    return await awaitable


class NextOrDefault:
    """What `anext(iterator, default)` returns."""

    def __init__(self, step: Any, default: Any) -> None:
        self._step, self._default = step, default
        self._driver: Any = None

    def _resume(self, method: str, *args: Any) -> Any:
        if self._driver is None:
            self._driver = _await(self._step).__await__()
        try:
            return getattr(self._driver, method)(*args)
        except StopAsyncIteration:
            raise StopIteration(self._default) from None

    def __await__(self) -> Any:
        return self

    __iter__ = __await__

    def __next__(self) -> Any:
        return self._resume("send", None)

    def send(self, value: Any) -> Any:
        return self._resume("send", value)

    def throw(self, *error: Any) -> Any:
        return self._resume("throw", *error)

    def close(self) -> Any:
        return self._resume("close")
