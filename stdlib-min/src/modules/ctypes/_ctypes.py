"""C's types and functions, for `ctypes`."""

import sys

import _ffi
from _ffi import RTLD_GLOBAL as RTLD_GLOBAL
from _ffi import RTLD_LOCAL as RTLD_LOCAL
from _ffi import dlclose as dlclose
from _ffi import dlsym as dlsym
from _ffi import get_errno as get_errno
from _ffi import set_errno as set_errno
from _runtime import seal

from _minipy import c_calls, c_data
from _minipy.arguments import expect
from _minipy.c_arrays import Array, _Pointer
from _minipy.c_calls import FUNCFLAG_CDECL as FUNCFLAG_CDECL
from _minipy.c_calls import FUNCFLAG_PYTHONAPI as FUNCFLAG_PYTHONAPI
from _minipy.c_calls import FUNCFLAG_USE_ERRNO as FUNCFLAG_USE_ERRNO
from _minipy.c_calls import FUNCFLAG_USE_LASTERROR as FUNCFLAG_USE_LASTERROR
from _minipy.c_calls import ArgumentError as ArgumentError
from _minipy.c_data import byref as byref
from _minipy.c_data import resize as resize
from _minipy.c_functions import CFuncPtr, Intrinsic
from _minipy.c_kinds import ADDRESS, WCHAR_SIZE, wide_text
from _minipy.c_simple import _SimpleCData
from _minipy.c_structures import CField, Structure, Union

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__version__ = "1.1.0"
CTYPES_MAX_ARGCOUNT = c_calls.MOST_ARGUMENTS
SIZEOF_TIME_T = 8

for _class in Array, _Pointer, CFuncPtr, _SimpleCData, Structure, Union:
    seal(_class, False)
    seal(type(_class), False)
seal(c_data.CData, False)
seal(CField, True)


def _layout(obj: Any, complaint: str) -> Any:
    layout = c_data.layout_of(obj) or c_data.layout_of(type(obj))
    if layout is None:
        raise TypeError(complaint)
    return layout


def sizeof(obj: Any, /) -> int:
    """Return the size in bytes of a type or an instance."""
    if isinstance(obj, c_data.CData):
        return obj._b_size_
    size: int = _layout(obj, "this type has no size").size
    return size


def alignment(obj: Any, /) -> int:
    """Return the alignment in bytes of a type or an instance."""
    bytes: int = _layout(obj, "no alignment info").alignment
    return bytes


def buffer_info(obj: Any, /) -> tuple[str | None, int, tuple[int, ...]]:
    """Return the format, the number of dimensions and the shape of a type or an instance."""
    layout = _layout(obj, "not a ctypes type or object")
    return layout.format, len(layout.shape), layout.shape


def addressof(obj: Any, /) -> int:
    """Return the address of an instance's memory."""
    expect(obj, c_data.CData, "addressof() argument", "_ctypes._CData")
    sys.audit("ctypes.addressof", obj)
    address: int = obj._b_address_
    return address


def dlopen(name: Any, mode: int = RTLD_LOCAL, /) -> int:
    """Load a shared library, or find the program itself, and return a handle."""
    sys.audit("ctypes.dlopen", name)
    handle: int = _ffi.dlopen(name, mode)
    return handle


def call_function(address: int, arguments: tuple[Any, ...], /) -> Any:
    """Call the function at an address, which returns an `int`."""
    return c_calls.call(address, arguments, (), int, FUNCFLAG_CDECL)


call_cdeclfunction = call_function


def _unpickle(ctype: Any, state: tuple[Any, ...], /) -> Any:
    instance = ctype.__new__(ctype)
    instance.__setstate__(*state)
    return instance


def _cast(address: int | None, source: Any, ctype: Any) -> Any:
    layout = c_data.layout_of(ctype)
    if layout is None or not layout.is_pointer:
        name = ctype.__name__ if isinstance(ctype, type) else type(ctype).__name__
        raise TypeError(f"cast() argument 2 must be a pointer type, not {name}")
    result = ctype()
    if isinstance(source, c_data.CData):
        c_data.share_kept(source, result)
    elif not isinstance(source, int):
        c_data.keep(result, 1, source)
    ADDRESS.set(result._b_address_, address or 0)
    return result


def _units_at(address: int | None, count: int, unit: int) -> bytes:
    if count < -1:
        raise SystemError("Negative size passed to PyBytes_FromStringAndSize")
    if count and not address:
        raise ValueError("NULL pointer access")
    data: bytes
    if count == -1:
        data = _ffi.read_terminated(address, unit)
    else:
        data = _ffi.read(address or 0, count * unit)
    return data


def _string_at(address: int | None, size: int) -> bytes:
    sys.audit("ctypes.string_at", address or 0, size)
    return _units_at(address, size, 1)


def _wstring_at(address: int | None, size: int) -> str:
    sys.audit("ctypes.wstring_at", address or 0, size)
    return wide_text(_units_at(address, size, WCHAR_SIZE))


def _memoryview_at(address: int | None, size: int, readonly: int) -> Any:
    sys.audit("ctypes.memoryview_at", address or 0, size, readonly)
    if size < 0:
        raise ValueError(f"memoryview_at: size cannot be negative: {size}")
    return _ffi.view(address or 0, size, None, not readonly)


_memmove_addr = _ffi.MEMMOVE
_memset_addr = _ffi.MEMSET
_cast_addr = Intrinsic(_cast)
_string_at_addr = Intrinsic(_string_at)
_wstring_at_addr = Intrinsic(_wstring_at)
_memoryview_at_addr = Intrinsic(_memoryview_at)
