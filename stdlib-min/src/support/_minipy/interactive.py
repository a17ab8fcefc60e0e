"""The builtins that start a conversation."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Builtins:
    @staticmethod
    def breakpoint(*args: Any, **keywords: Any) -> Any:
        if not hasattr(sys, "breakpointhook"):
            raise RuntimeError("lost sys.breakpointhook")
        return sys.breakpointhook(*args, **keywords)

    @staticmethod
    def help(*args: Any, **keywords: Any) -> Any:
        return __import__("pydoc").help(*args, **keywords)
