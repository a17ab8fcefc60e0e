"""Splitting exception groups, and the work of `except*`."""

import sys

from _unnamed_types import TracebackType

from _minipy.arguments import type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _is_exception_class(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, BaseException)


def _matcher(condition: Any) -> Any:
    if (
        _is_exception_class(condition)
        or type(condition) is tuple
        and all(map(_is_exception_class, condition))
    ):
        classes = condition if type(condition) is tuple else (condition,)
        return lambda error: any(cls in type(error).__mro__ for cls in classes)
    if callable(condition) and not isinstance(condition, type):
        return condition
    raise TypeError(
        "expected an exception type, a tuple of exception types, or a callable (other than a class)"
    )


def _part_of(group: Any, members: list[Any]) -> Any:
    if not members:
        return None
    part = group.derive(members)
    if not isinstance(part, BaseExceptionGroup):
        raise TypeError("derive must return an instance of BaseExceptionGroup")
    part.__traceback__ = group.__traceback__
    part.__context__ = group.__context__
    part.__cause__ = group.__cause__
    if hasattr(type(notes := getattr(group, "__notes__", None)), "__getitem__"):
        part.__notes__ = list(notes or ())
    return part


def _split(error: Any, matches: Any, keep_rest: bool) -> tuple[Any, Any]:
    if matches(error):
        return error, None
    if not isinstance(error, BaseExceptionGroup):
        return None, error if keep_rest else None
    halves = [_split(member, matches, keep_rest) for member in error.exceptions]
    match = [half for half, _ in halves if half is not None]
    rest = [half for _, half in halves if half is not None]
    return _part_of(error, match), _part_of(error, rest)


class Group:
    def split(self, condition: Any, /) -> tuple[Any, Any]:
        return _split(self, _matcher(condition), True)

    def subgroup(self, condition: Any, /) -> Any:
        return _split(self, _matcher(condition), False)[0]


def split_caught(error: Any, classes: Any) -> tuple[Any, Any]:
    """What one `except*` clause handles of `error`, and what it leaves for the next."""
    for cls in classes if isinstance(classes, tuple) else (classes,):
        if not _is_exception_class(cls):
            raise TypeError(
                "catching classes that do not inherit from BaseException is not allowed"
            )
        if issubclass(cls, BaseExceptionGroup):
            raise TypeError(
                "catching ExceptionGroups with except* is not allowed. Use except instead."
            )
    if error is None:
        return None, None
    is_group = isinstance(error, BaseExceptionGroup)
    if _matcher(classes)(error):
        if is_group:
            return error, None
        wrapper = BaseExceptionGroup("", (error,))
        # The group is raised by the clause, and its member keeps its own traceback.
        frame = sys._getframe()
        here = TracebackType(None, frame, frame.f_lasti, frame.f_lineno)
        return wrapper.with_traceback(here), None
    if not is_group:
        return None, error
    halves = error.split(classes)
    if type(halves) is not tuple:
        raise TypeError(
            f"{type_name(error)}.split must return a tuple, not {type_name(halves)}"
        )
    if len(halves) < 2:
        raise TypeError(
            f"{type_name(error)}.split must return a 2-tuple, got tuple of size {len(halves)}"
        )
    return halves[0], halves[1]


def _leaves(error: Any) -> list[Any]:
    if not isinstance(error, BaseExceptionGroup):
        return [error]
    return [leaf for member in error.exceptions for leaf in _leaves(member)]


def _shares_history(one: Any, other: Any) -> bool:
    return all(
        getattr(one, name) is getattr(other, name)
        for name in ("__traceback__", "__cause__", "__context__")
    )


def merge_raised(caught: Any, outcomes: list[Any]) -> Any:
    """What leaves a `try` whose `except*` clauses raised, or did not handle, `outcomes`."""
    outcomes = [error for error in outcomes if error is not None]
    if not isinstance(caught, BaseExceptionGroup):
        return outcomes[0] if outcomes else None
    raised = [error for error in outcomes if not _shares_history(error, caught)]
    kept = {
        id(leaf)
        for error in outcomes
        if _shares_history(error, caught)
        for leaf in _leaves(error)
    }
    survivors, _ = _split(caught, lambda error: id(error) in kept, False)
    if survivors is not None:
        raised.append(survivors)
    if len(raised) > 1:
        return BaseExceptionGroup("", raised)
    return raised[0] if raised else None
