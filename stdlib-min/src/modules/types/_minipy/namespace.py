"""`types.SimpleNamespace`."""

from _runtime import guarded_repr, seal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _is_namespace(value: object) -> bool:
    """Unlike `isinstance`, this is not fooled by `__class__`."""
    return issubclass(type(value), SimpleNamespace)


def _show_attributes(namespace: object) -> str:
    attributes = list(vars(namespace).items())
    return ", ".join(
        f"{name}={value!r}"
        for name, value in attributes
        if isinstance(name, str) and name
    )


class SimpleNamespace:
    """A simple attribute-based namespace."""

    __module__ = "types"

    def __init__(self, attributes: Any = (), /, **keywords: Any) -> None:
        attributes = dict(attributes)
        for name in attributes:
            if not isinstance(name, str):
                raise TypeError("keywords must be strings")
        self.__dict__.update(attributes, **keywords)

    def __repr__(self) -> str:
        name = "namespace" if type(self) is SimpleNamespace else type(self).__name__
        return f"{name}({guarded_repr(self, _show_attributes)})"

    def __eq__(self, other: Any) -> Any:
        if not _is_namespace(other):
            return NotImplemented
        return vars(self) == vars(other)

    def __reduce__(self) -> Any:
        return type(self), (), vars(self)

    def __replace__(self, /, **changes: Any) -> Any:
        cls = type(self)
        copy = cls()
        if not _is_namespace(copy):
            raise TypeError(
                "expect types.SimpleNamespace type, but "
                f"{cls.__module__}.{cls.__qualname__}() "
                f"returned '{type(copy).__qualname__}' object"
            )
        vars(copy).update(vars(self), **changes)
        return copy


seal(SimpleNamespace, False)
