"""The built-in exceptions that have fields of their own, and the work of `except*`."""

from _minipy.arguments import as_bytes, as_size, expect, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Syntax:
    def __init__(self: Any, *args: Any) -> None:
        self.args = args
        if args:
            self.msg = args[0]
        if len(args) == 2:
            place = tuple(args[1])
            if len(place) < 4:
                raise TypeError(
                    f"function takes at least 4 arguments ({len(place)} given)"
                )
            if len(place) > 7:
                raise TypeError(
                    f"function takes at most 7 arguments ({len(place)} given)"
                )
            if len(place) == 5:
                raise TypeError(
                    "end_offset must be provided when end_lineno is provided"
                )
            place += (None,) * (7 - len(place))
            (
                self.filename,
                self.lineno,
                self.offset,
                self.text,
                self.end_lineno,
                self.end_offset,
                self._metadata,
            ) = place

    def __str__(self: Any) -> str:
        place = (
            [self.filename.rpartition("/")[2]] if isinstance(self.filename, str) else []
        )
        if type(self.lineno) is int:
            place.append(f"line {self.lineno}")
        return f"{self.msg} ({', '.join(place)})" if place else str(self.msg)


def _set_unicode_fields(error: Any, args: tuple[Any, ...], *kinds: Any) -> None:
    error.args = args
    if len(args) != len(kinds):
        raise TypeError(
            f"function takes exactly {len(kinds)} arguments ({len(args)} given)"
        )
    names = ("encoding", "object", "start", "end", "reason")[-len(kinds) :]
    values = [
        expect(arg, str, f"argument {n}") if kind is str else kind(arg)
        for n, (arg, kind) in enumerate(zip(args, kinds), 1)
    ]
    for name, value in zip(names, values):
        setattr(error, name, value)


def _describe_failure(error: Any, verb: str) -> str:
    if error.object is None:
        return ""
    start, end, noun = (
        error.start or 0,
        error.end or 0,
        "byte" if verb == "decode" else "character",
    )
    if 0 <= start < len(error.object) and end == start + 1:
        if verb == "decode":
            culprit = f"0x{error.object[start]:02x}"
        else:
            code = ord(error.object[start])
            culprit = (
                f"'\\x{code:02x}'"
                if code < 0x100
                else f"'\\u{code:04x}'"
                if code < 0x10000
                else f"'\\U{code:08x}'"
            )
        what = f"{noun} {culprit} in position {start}"
    else:
        what = f"{noun}s in position {start}-{end - 1}"
    codec = "" if verb == "translate" else f"'{error.encoding}' codec "
    return f"{codec}can't {verb} {what}: {error.reason}"


class Encode:
    def __init__(self, *args: Any) -> None:
        _set_unicode_fields(self, args, str, str, as_size, as_size, str)

    def __str__(self) -> str:
        return _describe_failure(self, "encode")


class Decode:
    def __init__(self, *args: Any) -> None:
        _set_unicode_fields(self, args, str, as_bytes, as_size, as_size, str)

    def __str__(self) -> str:
        return _describe_failure(self, "decode")


class Translate:
    def __init__(self, *args: Any) -> None:
        _set_unicode_fields(self, args, str, as_size, as_size, str)

    def __str__(self) -> str:
        return _describe_failure(self, "translate")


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
    part.__traceback__, part.__context__, part.__cause__ = (
        group.__traceback__,
        group.__context__,
        group.__cause__,
    )
    if hasattr(type(notes := getattr(group, "__notes__", None)), "__getitem__"):
        part.__notes__ = list(notes or ())
    return part


def _split(error: Any, matches: Any, keep_rest: bool) -> tuple[Any, Any]:
    if matches(error):
        return error, None
    if not isinstance(error, BaseExceptionGroup):
        return None, error if keep_rest else None
    halves = [_split(member, matches, keep_rest) for member in error.exceptions]
    match, rest = (
        [half[side] for half in halves if half[side] is not None] for side in (0, 1)
    )
    return _part_of(error, match), _part_of(error, rest)


class Group:
    def __new__(cls: Any, *args: Any, **keywords: Any) -> Any:
        if len(args) != 2:
            raise TypeError(
                f"BaseExceptionGroup.__new__() takes exactly 2 arguments ({len(args)} given)"
            )
        message = expect(args[0], str, "BaseExceptionGroup.__new__() argument 1")
        if isinstance(args[1], dict) or not hasattr(type(args[1]), "__getitem__"):
            raise TypeError("second argument (exceptions) must be a sequence")
        if not (members := tuple(args[1])):
            raise ValueError(
                "second argument (exceptions) must be a non-empty sequence"
            )
        for position, member in enumerate(members):
            if not isinstance(member, BaseException):
                raise ValueError(
                    f"Item {position} of second argument (exceptions) is not an exception"
                )
        if all(isinstance(member, Exception) for member in members):
            cls = ExceptionGroup if cls is BaseExceptionGroup else cls
        elif issubclass(cls, Exception):
            where = (
                "an ExceptionGroup" if cls is ExceptionGroup else f"'{cls.__name__}'"
            )
            raise TypeError(f"Cannot nest BaseExceptions in {where}")
        return getattr(BaseExceptionGroup, "_make")(cls, args, message, members)

    def __str__(self: Any) -> str:
        count = len(self.exceptions)
        return f"{self.message} ({count} sub-exception{'s' if count > 1 else ''})"

    def derive(self: Any, members: Any, /) -> Any:
        return BaseExceptionGroup(self.message, members)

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
        return error if is_group else BaseExceptionGroup("", (error,)).with_traceback(
            error.__traceback__
        ), None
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
    return (
        [leaf for member in error.exceptions for leaf in _leaves(member)]
        if isinstance(error, BaseExceptionGroup)
        else [error]
    )


def _shares_history(one: Any, other: Any) -> bool:
    return all(
        getattr(one, name) is getattr(other, name)
        for name in ("__traceback__", "__cause__", "__context__")
    )


def merge_raised(caught: Any, outcomes: list[Any]) -> Any:
    """What leaves a `try` statement whose `except*` clauses raised, or did not handle, `outcomes`."""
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
    if (
        survivors := _split(caught, lambda error: id(error) in kept, False)[0]
    ) is not None:
        raised.append(survivors)
    return (
        BaseExceptionGroup("", raised)
        if len(raised) > 1
        else raised[0]
        if raised
        else None
    )
