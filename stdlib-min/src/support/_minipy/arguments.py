"""The checks and conversions that native functions apply to their arguments, with CPython's messages."""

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


def path_bytes(path: Any) -> bytes:
    name: str | bytes = __import__("posix").fspath(path)
    return name.encode("utf-8", "surrogateescape") if isinstance(name, str) else name


def as_size(value: Any) -> int:
    size = index(value)
    if not -(2**63) <= size < 2**63:
        raise OverflowError("Python int too large to convert to C ssize_t")
    return size


def as_descriptor(file: Any) -> int:
    if not isinstance(file, int):
        if not hasattr(file, "fileno"):
            raise TypeError("argument must be an int, or have a fileno() method.")
        if not isinstance(file := file.fileno(), int):
            raise TypeError("fileno() returned a non-integer")
    if file < 0:
        raise ValueError(f"file descriptor cannot be a negative integer ({file})")
    return int(file)
