"""Ranges and slices whose bounds do not fit a machine word, and the cold methods of all ranges."""

from _minipy.arguments import index, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _length(span: Any) -> int:
    return max(0, int(-((span.start - span.stop) // span.step)))


def _identity(span: Any) -> tuple[Any, ...]:
    length = _length(span)
    return length, span.start if length else None, span.step if length > 1 else None


def _slice_index(value: Any) -> int:
    if not hasattr(type(value), "__index__"):
        raise TypeError(
            "slice indices must be integers or None or have an __index__ method"
        )
    return index(value)


def indices(cut: slice, length: Any) -> tuple[int, int, int]:
    if (length := index(length)) < 0:
        raise ValueError("length should not be negative")
    if (step := 1 if cut.step is None else _slice_index(cut.step)) == 0:
        raise ValueError("slice step cannot be zero")
    lowest, highest = (-1, length - 1) if step < 0 else (0, length)

    def clamp(bound: Any, default: int) -> int:
        if bound is None:
            return default
        position = _slice_index(bound)
        return int(
            max(position + length, lowest) if position < 0 else min(position, highest)
        )

    first, last = (highest, lowest) if step < 0 else (lowest, highest)
    return clamp(cut.start, first), clamp(cut.stop, last), step


class Range:
    def count(self: Any, value: Any, /) -> int:
        return (
            int(value in self)
            if type(value) in (int, bool)
            else sum(1 for item in self if item == value)
        )

    def index(self: Any, value: Any, /) -> int:
        if type(value) in (int, bool):
            if value not in self:
                raise ValueError("range.index(x): x not in range")
            return int((value - self.start) // self.step)
        for position, item in enumerate(self):
            if item == value:
                return position
        raise ValueError("sequence.index(x): x not in sequence")

    def __reduce__(self: Any) -> Any:
        return range, (self.start, self.stop, self.step)


class Long:
    def __len__(self) -> int:
        if (length := _length(self)) >= 2**63:
            raise OverflowError("Python int too large to convert to C ssize_t")
        return length

    def __bool__(self) -> bool:
        return _length(self) > 0

    def __getitem__(self: Any, key: Any, /) -> Any:
        length = _length(self)
        if isinstance(key, slice):
            start, stop, step = indices(key, length)
            return range(
                self.start + start * self.step,
                self.start + stop * self.step,
                self.step * step,
            )
        if not hasattr(type(key), "__index__"):
            raise TypeError(
                f"range indices must be integers or slices, not {type_name(key)}"
            )
        if not -length <= (position := index(key)) < length:
            raise IndexError("range object index out of range")
        return self.start + position % length * self.step

    def __contains__(self: Any, value: Any, /) -> bool:
        if type(value) not in (int, bool):
            return any(item == value for item in self)
        position, remainder = divmod(value - self.start, self.step)
        return bool(remainder == 0 and 0 <= position < _length(self))

    def __reversed__(self: Any) -> Any:
        return iter(self[::-1])

    def __eq__(self, other: Any, /) -> Any:
        return (
            _identity(self) == _identity(other)
            if isinstance(other, range)
            else NotImplemented
        )

    def __hash__(self) -> int:
        return hash(_identity(self))

    def __repr__(self: Any) -> str:
        return f"range({self.start}, {self.stop}{f', {self.step}' if self.step != 1 else ''})"
