"""Converting arguments and results, for calls in both directions."""

from _warnings import warn

import _ffi
from _runtime import report_unraisable

from _minipy.arguments import type_name
from _minipy.c_data import MISSING, CArgObject, CData, copy_at, layout_of, stand_in
from _minipy.c_kinds import KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

FUNCFLAG_CDECL = 0x1
FUNCFLAG_PYTHONAPI = 0x4
FUNCFLAG_USE_ERRNO = 0x8
FUNCFLAG_USE_LASTERROR = 0x10

MOST_ARGUMENTS = 1024
# A larger structure is passed in memory, whatever its fields are.
_MOST_IN_REGISTERS = 16
_WORD = 8
_VOID = ""


class ArgumentError(Exception):
    """An argument of a foreign function could not be converted."""

    __module__ = "ctypes"


def _scalars_in(layout: Any, offset: int) -> Iterator[tuple[int, int, str]]:
    """The start, the end and the letter of each."""
    if layout.shape:
        item = layout.item._b_layout_
        for position in range(layout.length if item.size else 0):
            yield from _scalars_in(item, offset + position * item.size)
    elif layout.kind is not None or layout.is_pointer:
        yield offset, offset + layout.size, passing_of(layout)
    for field in layout.fields:
        yield from _scalars_in(field.type._b_layout_, offset + field.offset)


def passing_of(layout: Any) -> Any:
    """How `_ffi` should pass a value: a scalar's letter, or a size, an alignment and letters.

    libffi knows nothing of arrays, unions or bit fields, so it is told of one scalar for each word.
    """
    if layout.kind is not None:
        return layout.kind.carrier
    if layout.is_pointer or layout.shape:
        return "Q"
    if layout.size > _MOST_IN_REGISTERS:
        return layout.size, layout.alignment, "Q"

    scalars = list(_scalars_in(layout, 0))
    if scalars and all(letter == "g" for _, _, letter in scalars):
        return "g"
    words = ""
    for word in range(0, layout.size, _WORD):
        inside = [
            letter
            for start, end, letter in scalars
            if start < word + _WORD and end > word
        ]
        words += "d" if set(inside) <= set("fdFD") else "Q"
    return layout.size, layout.alignment, words


def _as_argument(value: Any, number: int) -> Any:
    """An instance that is passed by value, or a `CArgObject`."""
    if isinstance(value, CData):
        layout = value._b_layout_
        if layout.shape:
            return CArgObject(KINDS["P"], value._b_address_, value)
        if layout.kind is not None and layout.kind is not KINDS[layout.kind.code]:
            return CArgObject(
                KINDS[layout.kind.code], layout.kind.get(value._b_address_)
            )
        return value
    if isinstance(value, CArgObject):
        return value
    if isinstance(value, int):
        if not -(2**63) <= value < 2**64:
            raise OverflowError("int too long to convert")
        return CArgObject(KINDS["i"], value)
    if value is None or isinstance(value, bytes):
        return CArgObject(KINDS["z"], value)
    if isinstance(value, str):
        return CArgObject(KINDS["Z"], value)
    if (other := stand_in(value)) is not MISSING:
        return _as_argument(other, number)
    raise TypeError(f"Don't know how to convert parameter {number}")


def convert_arguments(
    values: Any, converters: tuple[Any, ...]
) -> tuple[list[Any], list[Any]]:
    """The passing and the address of each, and the objects that must outlive the call."""
    if len(values) > MOST_ARGUMENTS:
        raise ArgumentError(
            f"too many arguments ({len(values)}), maximum is {MOST_ARGUMENTS}"
        )
    places = []
    kept = []
    for position, value in enumerate(values):
        try:
            if position < len(converters):
                value = converters[position](value)
            argument = _as_argument(value, position + 1)
        except Exception as error:
            raise ArgumentError(
                f"argument {position + 1}: {type_name(error)}: {error}"
            ) from None

        kept.append((value, argument))
        if isinstance(argument, CArgObject):
            places.append((argument._kind.carrier, argument._block.address))
        else:
            places.append((passing_of(argument._b_layout_), argument._b_address_))
    return places, kept


def call(
    address: int, values: Any, converters: tuple[Any, ...], restype: Any, flags: int
) -> Any:
    places, _kept = convert_arguments(values, converters)
    if (layout := layout_of(restype)) is not None:
        passing = passing_of(layout)
    else:
        passing = _VOID if restype is None else "i"
    result = _ffi.call(address, places, passing, flags & FUNCFLAG_USE_ERRNO)

    if restype is None:
        return None
    if layout is None:
        return restype(KINDS["i"].get(result.address))
    if layout.shape:
        raise TypeError("a function cannot return an array")
    return copy_at(restype, result.address)


class Callback:
    """Receives the calls that C makes to a Python function."""

    def __init__(
        self, function: Any, argtypes: tuple[Any, ...], restype: Any, flags: int
    ) -> None:
        layout = layout_of(restype)
        if restype is not None and (layout is None or layout.kind is None):
            raise TypeError("invalid result type for callback function")
        self._function = function
        self._argtypes = argtypes
        self._kind = layout and layout.kind
        # C does not say when it is done with a result.
        self._results: list[Any] = []

        passings = [
            passing_of(it) if (it := layout_of(ctype)) else "i" for ctype in argtypes
        ]
        result = passing_of(layout) if layout else _VOID
        self.signature = passings, result, flags & FUNCFLAG_USE_ERRNO

    def _argument(self, ctype: Any, address: int) -> Any:
        if (layout := layout_of(ctype)) is None:
            raise TypeError(f"cannot build parameter of type {ctype!r}")
        if layout.shape:
            address = KINDS["Q"].get(address)
        return copy_at(ctype, address)

    def __call__(self, result: int, *addresses: int) -> None:
        action = "creating argument for"
        try:
            arguments = list(map(self._argument, self._argtypes, addresses))
            action = "calling"
            value = self._function(*arguments)
            action = "converting result of"
            if (
                self._kind is not None
                and (kept := self._kind.set(result, value)) is not None
            ):
                self._results.append(kept)
                if self._kind.code != "O":
                    warn("memory leak in callback function.", RuntimeWarning)
        except BaseException as error:
            subject = f"ctypes callback function {self._function!r}"
            report_unraisable(error, f"Exception ignored while {action} {subject}")
