"""The checks that native functions apply to their arguments, with CPython's messages."""

from _operator import index as index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def type_name(value: Any) -> str:
    return type(value).__name__


def expect(value: Any, kind: Any, what: str, wanted: str = "") -> Any:
    if not isinstance(value, kind):
        found = "None" if value is None else type_name(value)
        raise TypeError(f"{what} must be {wanted or kind.__name__}, not {found}")
    return value


def as_bytes(data: Any) -> bytes:
    if type(data) is bytes:
        return data
    try:
        return memoryview(data).tobytes()
    except TypeError:
        raise TypeError(
            f"a bytes-like object is required, not '{type_name(data)}'"
        ) from None


def as_size(value: Any) -> int:
    size = index(value)
    if not -(2**63) <= size < 2**63:
        raise OverflowError("Python int too large to convert to C ssize_t")
    return size
