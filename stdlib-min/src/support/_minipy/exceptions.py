"""The methods of `SyntaxError` and of the three kinds of `UnicodeError`."""

from _minipy.arguments import as_bytes, as_size, expect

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
        for n, (arg, kind) in enumerate(zip(args, kinds, strict=True), 1)
    ]
    for name, value in zip(names, values, strict=True):
        setattr(error, name, value)


def _escape(code: int) -> str:
    if code < 0x100:
        return f"\\x{code:02x}"
    if code < 0x10000:
        return f"\\u{code:04x}"
    return f"\\U{code:08x}"


def _describe_failure(error: Any, verb: str) -> str:
    if error.object is None:
        return ""
    # Either conversion may change the object, so they come first.
    reason = str(error.reason)
    codec = "" if verb == "translate" else f"'{error.encoding}' codec "
    kind = bytes if verb == "decode" else str
    if not isinstance(error.object, kind):
        wanted = "a bytes" if kind is bytes else "a string"
        raise TypeError(f"UnicodeError 'object' attribute must be {wanted}")

    start = error.start or 0
    end = error.end or 0
    noun = "byte" if verb == "decode" else "character"
    if 0 <= start < len(error.object) and end == start + 1:
        if verb == "decode":
            culprit = f"0x{error.object[start]:02x}"
        else:
            culprit = f"'{_escape(ord(error.object[start]))}'"
        what = f"{noun} {culprit} in position {start}"
    else:
        what = f"{noun}s in position {start}-{end - 1}"
    return f"{codec}can't {verb} {what}: {reason}"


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
