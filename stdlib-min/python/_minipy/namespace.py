"""`types.SimpleNamespace`."""

from _runtime import seal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_BEING_SHOWN: set[int] = set()


class SimpleNamespace:
    """A simple attribute-based namespace."""

    __module__ = "types"

    def __init__(self, attributes: Any = (), /, **keywords: Any) -> None:
        attributes = dict(attributes)
        if not all(isinstance(name, str) for name in attributes):
            raise TypeError("keywords must be strings")
        self.__dict__.update(attributes, **keywords)

    def __repr__(self) -> str:
        name = "namespace" if type(self) is SimpleNamespace else type(self).__name__
        if id(self) in _BEING_SHOWN:
            return f"{name}(...)"
        _BEING_SHOWN.add(id(self))
        try:
            return f"{name}({', '.join(f'{key}={value!r}' for key, value in vars(self).items() if key and isinstance(key, str))})"
        finally:
            _BEING_SHOWN.discard(id(self))

    def __eq__(self, other: Any) -> Any:
        return (
            vars(self) == vars(other)
            if isinstance(other, SimpleNamespace)
            else NotImplemented
        )

    def __reduce__(self) -> Any:
        return type(self), (), vars(self)

    def __replace__(self, /, **changes: Any) -> Any:
        copy = type(self)()
        vars(copy).update(vars(self), **changes)
        return copy


seal(SimpleNamespace, False)
