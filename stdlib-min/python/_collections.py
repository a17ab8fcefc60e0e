"""The containers that `collections` takes from native code."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

deque = __import__("_deque").deque


class defaultdict(dict["Any", "Any"]):
    __module__ = "collections"
    __slots__ = ("default_factory",)

    def __init__(self, default_factory: Any = None, /, *args: Any, **items: Any) -> None:
        if default_factory is not None and not callable(default_factory):
            raise TypeError("first argument must be callable or None")
        self.default_factory = default_factory
        super().__init__(*args, **items)

    def __missing__(self, key: Any) -> Any:
        if self.default_factory is None:
            raise KeyError(key)
        self[key] = value = self.default_factory()
        return value

    def copy(self) -> "defaultdict":
        return type(self)(self.default_factory, self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.default_factory!r}, {super().__repr__()})"
