"""The loops of the natives that call a function for each item. See `interp::callback_loop`."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def mapped(function: Any, items: Any) -> Any:
    try:
        for item in items:
            yield function(item)
    except StopIteration:
        return


def filtered(function: Any, items: Any) -> Any:
    try:
        for item in items:
            if function(item):
                yield item
    except StopIteration:
        return


def keys(function: Any, items: Any) -> Any:
    return [function(item) for item in items]


def reduced(function: Any, items: Any, total: Any) -> Any:
    for item in items:
        total = function(total, item)
    return total


def least(function: Any, items: Any, best: Any) -> Any:
    leading = function(best)
    for item in items:
        if (rank := function(item)) < leading:
            best, leading = item, rank
    return best


def greatest(function: Any, items: Any, best: Any) -> Any:
    leading = function(best)
    for item in items:
        if (rank := function(item)) > leading:
            best, leading = item, rank
    return best
