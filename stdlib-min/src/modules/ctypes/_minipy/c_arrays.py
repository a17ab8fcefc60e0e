"""`Array` and `_Pointer`: the types whose instances have items."""

import sys

import _ffi

from _minipy.arguments import as_bytes, index, type_name
from _minipy.c_data import (
    MISSING,
    CData,
    CType,
    Layout,
    byref,
    instance_at,
    is_root,
    keep,
    layout_of,
    load,
    new_instance,
    outermost,
    set_layout,
    store,
)
from _minipy.c_kinds import ADDRESS, KINDS, WCHAR_SIZE, wide_bytes, wide_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_GenericAlias = type(list[int])


def _items(owner: Any, start: int, positions: range) -> Any:
    """A slice. That of characters is a string."""
    item = owner._b_layout_.item
    layout = item._b_layout_
    size = layout.size
    if layout.kind is not KINDS["c"] and layout.kind is not KINDS["u"]:
        return [load(item, start + at * size, owner, at) for at in positions]

    if positions.step == 1:
        data = _ffi.read(start + positions.start * size, len(positions) * size)
    else:
        data = b"".join([_ffi.read(start + at * size, size) for at in positions])
    return data if layout.kind is KINDS["c"] else wide_text(data)


def _position(key: Any, complaint: str) -> int:
    if not hasattr(key, "__index__"):
        raise TypeError(complaint)
    position: int = index(key)
    if not -(2**63) <= position < 2**63:
        raise IndexError(f"cannot fit '{type_name(key)}' into an index-sized integer")
    return position


def _get_raw(array: Any) -> Any:
    return _ffi.read(array._b_address_, array._b_size_)


def _set_raw(array: Any, value: Any) -> None:
    data = as_bytes(value)
    if len(data) > array._b_size_:
        raise ValueError("byte string too long")
    _ffi.write(array._b_address_, data)


def _get_bytes(array: Any) -> Any:
    return _ffi.read_terminated(array._b_address_, 1, array._b_size_)


def _set_bytes(array: Any, value: Any) -> None:
    if not isinstance(value, bytes):
        raise TypeError(f"bytes expected instead of {type_name(value)} instance")
    _set_raw(array, value + b"\0" if len(value) < array._b_size_ else value)


def _get_text(array: Any) -> str:
    length = array._b_size_ // WCHAR_SIZE
    return wide_text(_ffi.read_terminated(array._b_address_, WCHAR_SIZE, length))


def _set_text(array: Any, value: Any) -> None:
    if not isinstance(value, str):
        raise TypeError(
            f"unicode string expected instead of {type_name(value)} instance"
        )
    length = array._b_size_ // WCHAR_SIZE
    if len(value) > length:
        raise ValueError("string too long")
    _ffi.write(array._b_address_, wide_bytes((value + "\0")[:length]))


def _refuse_deletion(array: Any) -> None:
    raise TypeError("can't delete attribute")


_STRING_PROPERTIES = {
    KINDS["c"]: {
        "raw": property(_get_raw, _set_raw, doc="All of the bytes."),
        "value": property(
            _get_bytes, _set_bytes, _refuse_deletion, "The bytes before a zero."
        ),
    },
    KINDS["u"]: {
        "value": property(
            _get_text, _set_text, _refuse_deletion, "The text before a zero."
        ),
    },
}


def _checked_length(ctype: Any) -> int:
    length = getattr(ctype, "_length_", MISSING)
    if length is MISSING:
        raise AttributeError("class must define a '_length_' attribute")
    if not isinstance(length, int):
        raise TypeError("The '_length_' attribute must be an integer")
    if length < 0:
        raise ValueError("The '_length_' attribute must not be negative")
    if length > sys.maxsize:
        raise OverflowError("The '_length_' attribute is too large")
    return length


class PyCArrayType(CType):
    """The metaclass of the array types."""

    __module__ = "_ctypes"

    def __init__(cls, name: str, bases: Any, names: Any, /, **keywords: Any) -> None:
        super().__init__(name, bases, names, **keywords)
        if is_root(cls):
            return
        length = _checked_length(cls)
        if (item := getattr(cls, "_type_", MISSING)) is MISSING:
            raise AttributeError("class must define a '_type_' attribute")
        if (of_item := layout_of(item)) is None:
            raise TypeError("_type_ must have storage info")
        if of_item.size * length > sys.maxsize:
            raise OverflowError("array too large")

        of_item.is_final = True
        layout = Layout(of_item.size * length, of_item.alignment, of_item.format)
        layout.shape = (length, *of_item.shape)
        layout.length = length
        layout.item = item
        layout.has_pointer = of_item.has_pointer
        set_layout(cls, layout)
        for attribute, descriptor in _STRING_PROPERTIES.get(of_item.kind, {}).items():
            type.__setattr__(cls, attribute, descriptor)


class Array(CData, metaclass=PyCArrayType):
    """The base of the array types, which have a `_type_` and a `_length_`."""

    __module__ = "_ctypes"
    __slots__ = ()

    def __init__(self, /, *items: Any, **keywords: Any) -> None:
        for position, item in enumerate(items):
            self[position] = item

    def __len__(self) -> int:
        length: int = self._b_layout_.length
        return length

    def __getitem__(self, key: Any) -> Any:
        layout = self._b_layout_
        if type(key) is not int:
            if isinstance(key, slice):
                return _items(self, self._b_address_, range(layout.length)[key])
            key = _position(key, "indices must be integers")
        if key < 0:
            key += layout.length
        if not 0 <= key < layout.length:
            raise IndexError("invalid index")
        item = layout.item
        return load(item, self._b_address_ + key * item._b_layout_.size, self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        layout = self._b_layout_
        if type(key) is not int:
            if isinstance(key, slice):
                positions = range(layout.length)[key]
                if len(value) != len(positions):
                    raise ValueError("Can only assign sequence of same size")
                for source, position in enumerate(positions):
                    Array.__setitem__(self, position, value[source])
                return
            key = _position(key, "indices must be integer")
        if key < 0:
            key += layout.length
        if not 0 <= key < layout.length:
            raise IndexError("invalid index")
        item = layout.item
        keep(
            self, key, store(item, self._b_address_ + key * item._b_layout_.size, value)
        )

    def __delitem__(self, key: Any) -> None:
        raise TypeError("Array does not support item deletion")

    __class_getitem__: Any = classmethod(_GenericAlias)


def _point_to(ctype: Any, item: Any) -> None:
    if not isinstance(item, type):
        raise TypeError("_type_ must be a type")
    if (of_item := layout_of(item)) is None:
        raise TypeError(f"{item!r} must have storage info")

    layout = ctype._b_layout_
    layout.item = item
    shape = f"({','.join(map(str, of_item.shape))})" if of_item.shape else ""
    layout.format = f"&{shape}{of_item.format or 'B'}"
    if of_item.pointer_type is None:
        of_item.pointer_type = ctype


class PyCPointerType(CType):
    """The metaclass of the pointer types."""

    __module__ = "_ctypes"

    def __init__(cls, name: str, bases: Any, names: Any, /, **keywords: Any) -> None:
        super().__init__(name, bases, names, **keywords)
        if is_root(cls):
            return
        set_layout(cls, Layout.of_pointer(None))
        if "_type_" in names:
            _point_to(cls, names["_type_"])

    def set_type(cls, type: Any, /) -> None:
        """Say what it points to, if that was not known when it was made."""
        if layout_of(cls) is None:
            raise TypeError("abstract class")
        _point_to(cls, type)
        cls._type_ = type

    def from_param(cls, value: Any, /) -> Any:
        """Convert an object to an argument of this type."""
        if value is None:
            return None
        if (layout := layout_of(cls)) is None:
            raise TypeError("abstract class")
        if layout.item is None:
            raise TypeError("cannot convert argument: POINTER _type_ type is unset.")
        if isinstance(value, layout.item):
            return byref(value)
        if isinstance(value, (Array, _Pointer)) and issubclass(
            value._b_layout_.item, layout.item
        ):
            return value
        return CType.from_param(cls, value)


def _target(pointer: Any) -> int:
    address: int = ADDRESS.get(pointer._b_address_)
    if not address:
        raise ValueError("NULL pointer access")
    return address


def _unbounded_range(key: slice) -> range:
    step = 1 if key.step is None else index(key.step)
    if step == 0:
        raise ValueError("slice step cannot be zero")
    if key.start is None and step < 0:
        raise ValueError("slice start is required for step < 0")
    if key.stop is None:
        raise ValueError("slice stop is required")
    return range(0 if key.start is None else key.start, key.stop, step)


class _Pointer(CData, metaclass=PyCPointerType):
    """The base of the pointer types, which have a `_type_`."""

    __module__ = "_ctypes"
    __slots__ = ()

    def __new__(cls, /, *args: Any, **keywords: Any) -> Any:
        if (layout := layout_of(cls)) is None or layout.item is None:
            raise TypeError("Cannot create instance: has no _type_")
        return new_instance(cls)

    def __init__(self, target: Any = MISSING, /, **keywords: Any) -> None:
        if target is not MISSING:
            self._b_aim_(target)

    def _b_aim_(self, target: Any) -> None:
        item = self._b_layout_.item
        if not isinstance(target, item):
            raise TypeError(f"expected {item.__name__} instead of {type_name(target)}")
        ADDRESS.set(self._b_address_, target._b_address_)
        keep(self, 1, target)
        keep(self, 0, outermost(target)._b_kept_)

    @property
    def contents(self) -> Any:
        """The object that it points to."""
        return instance_at(self._b_layout_.item, _target(self), self)

    @contents.setter
    def contents(self, target: Any) -> None:
        self._b_aim_(target)

    @contents.deleter
    def contents(self) -> None:
        raise TypeError("Pointer does not support item deletion")

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            positions = _unbounded_range(key)
            return _items(self, _target(self) if positions else 0, positions)
        key = _position(key, "Pointer indices must be integer")
        item = self._b_layout_.item
        return load(item, _target(self) + key * item._b_layout_.size, self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        key = _position(key, f"sequence index must be integer, not '{type_name(key)}'")
        item = self._b_layout_.item
        kept = store(item, _target(self) + key * item._b_layout_.size, value)
        # Place 1 is that of the target itself.
        keep(self, key + 1 if key > 0 else key, kept)

    def __delitem__(self, key: Any) -> None:
        raise TypeError("Pointer does not support item deletion")

    def __bool__(self) -> bool:
        return bool(ADDRESS.get(self._b_address_))

    __class_getitem__: Any = classmethod(_GenericAlias)
