"""The entry point that `importlib` uses. The rest of `warnings` is the library's own."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def warn(
    message: Any,
    category: Any = None,
    stacklevel: int = 1,
    source: Any = None,
    **options: Any,
) -> None:
    __import__("warnings").warn(message, category, stacklevel, source, **options)
