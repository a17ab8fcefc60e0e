"""The methods of `collections.OrderedDict` that go through those of its subclasses."""

from _thread import get_ident

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_being_shown: set[tuple[int, int]] = set()


def _add(
    target: Any, sources: tuple[Any, ...], named: dict[str, Any], complaint: str
) -> None:
    if len(sources) > 1:
        raise TypeError(complaint.format(len(sources)))
    for source in (*sources, named):
        if hasattr(source, "keys"):
            for key in source.keys():
                target[key] = source[key]
        else:
            for key, value in source.items() if hasattr(source, "items") else source:
                target[key] = value


class Ordered:
    def __init__(self: Any, /, *sources: Any, **named: Any) -> None:
        _add(self, sources, named, "expected at most 1 argument, got {}")

    def update(self: Any, /, *sources: Any, **named: Any) -> None:
        _add(
            self,
            sources,
            named,
            "update() takes at most 1 positional argument ({} given)",
        )

    def copy(self: Any) -> Any:
        duplicate = type(self)()
        for key in self:
            duplicate[key] = self[key]
        return duplicate

    def __repr__(self: Any) -> str:
        mark = id(self), get_ident()
        if mark in _being_shown:
            return "..."
        _being_shown.add(mark)
        try:
            contents = repr({key: self[key] for key in self.keys()}) if self else ""
        finally:
            _being_shown.remove(mark)
        return f"{type(self).__name__}({contents})"

    def __eq__(self: Any, other: Any) -> Any:
        from _collections import OrderedDict

        outcome = dict.__eq__(self, other)
        if outcome is True and isinstance(other, OrderedDict):
            return [*dict.__iter__(self)] == [*dict.__iter__(other)]
        return outcome

    def __ne__(self: Any, other: Any) -> Any:
        outcome = Ordered.__eq__(self, other)
        return outcome if outcome is NotImplemented else not outcome

    def __or__(self: Any, other: Any) -> Any:
        return (
            Ordered.__ior__(type(self)(self), other)
            if isinstance(other, dict)
            else NotImplemented
        )

    def __ror__(self: Any, other: Any) -> Any:
        return (
            Ordered.__ior__(type(self)(other), self)
            if isinstance(other, dict)
            else NotImplemented
        )

    def __ior__(self: Any, other: Any) -> Any:
        Ordered.update(self, other)
        return self

    def __reduce__(self: Any) -> Any:
        return type(self), (), self.__getstate__(), None, iter(self.items())
