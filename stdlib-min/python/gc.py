"""The cycle collector. It has one generation and paces itself, so thresholds are only remembered."""

import _runtime
from _runtime import is_finalized  # noqa: F401

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DEBUG_STATS, DEBUG_COLLECTABLE, DEBUG_UNCOLLECTABLE, DEBUG_SAVEALL, DEBUG_LEAK = (
    1,
    2,
    4,
    32,
    38,
)
garbage: list[Any] = []
callbacks = _runtime.collection_callbacks()
isenabled, is_tracked = _runtime.is_collecting, _runtime.is_container
_thresholds = [2000, 10, 0]


def collect(generation: int = 2) -> int:
    if generation not in range(3):
        raise ValueError("invalid generation")
    return int(_runtime.collect(generation))


def get_debug() -> int:
    return 0


def set_debug(flags: int, /) -> None:
    if flags:
        raise NotImplementedError("minipy's collector has no debugging flags")


def freeze() -> None:
    """Only spares CPython some work, so there is nothing to do."""


def unfreeze() -> None:
    """Undoes `freeze`."""


def enable() -> None:
    _runtime.set_collecting(True)


def disable() -> None:
    _runtime.set_collecting(False)


def get_threshold() -> tuple[int, ...]:
    return tuple(_thresholds)


def set_threshold(first: int, /, *others: int) -> None:
    _thresholds[: 1 + len(others)] = first, *others


def get_objects(generation: int | None = None) -> list[Any]:
    return list(_runtime.containers())


def get_referents(*objects: Any) -> list[Any]:
    return [referent for owner in objects for referent in _runtime.referents(owner)]


def get_referrers(*objects: Any) -> list[Any]:
    wanted = set(map(id, objects))
    return [
        owner
        for owner in _runtime.containers()
        if owner is not objects
        and not wanted.isdisjoint(map(id, _runtime.referents(owner)))
    ]
