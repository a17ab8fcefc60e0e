"""What all of the types of `ctypes` have in common.

An instance is an address and a size. It owns that memory, or is part of another instance, its base.
Whatever the memory points to is kept alive by the outermost base. Private names have the form
`_b_name_`, so that they meet no field of a structure.
"""

import sys
from _weakref import ref

import _ffi
from _ffi import Block

from _minipy.arguments import as_size, expect, index, type_name
from _minipy.c_kinds import ADDRESS, KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

# The formats that a `memoryview` can have.
_VIEWABLE = frozenset("cbBhHiIlLqQfd?P")


class Layout:
    """What is known of a type that can have instances."""

    def __init__(self, size: int, alignment: int, format: str | None) -> None:
        self.size = size
        self.alignment = alignment
        # As in PEP 3118.
        self.format = format
        self.shape: tuple[int, ...] = ()
        # How many items or fields it has.
        self.length = 0
        # The type of an array's items, or of what a pointer points to.
        self.item: Any = None
        # For a scalar, its `Kind`.
        self.kind: Any = None
        # The same, if a value of the type is given to Python as a plain object.
        self.plain_kind: Any = None
        self.fields: tuple[Any, ...] = ()
        # An instance is one address.
        self.is_pointer = False
        self.has_pointer = False
        # Something depends on its size, so it can be given no fields.
        self.is_final = False
        self.pointer_type: Any = None
        self.array_types: dict[int, Any] = {}

    @classmethod
    def of_pointer(cls, format: str | None) -> Self:
        layout = cls(ADDRESS.size, ADDRESS.alignment, format)
        layout.length = 1
        layout.is_pointer = layout.has_pointer = True
        return layout


def layout_of(ctype: Any) -> Any:
    """None for an abstract type, and for anything that is not a type of `ctypes`."""
    return ctype.__dict__.get("_b_layout_") if isinstance(ctype, CType) else None


def concrete_layout(ctype: Any) -> Any:
    if (layout := layout_of(ctype)) is None:
        raise TypeError("abstract class")
    return layout


def set_layout(ctype: Any, layout: Layout) -> None:
    if layout_of(ctype) is not None:
        raise SystemError(f"StgInfo of '{ctype.__name__}' is already initialized.")
    type.__setattr__(ctype, "_b_layout_", layout)


def is_root(ctype: Any) -> bool:
    """Whether it is one of the abstract types that `_ctypes` itself defines."""
    return bool(ctype.__bases__ == (CData,) and ctype.__module__ == "_ctypes")


class CArgObject:
    """One argument of a call, already converted."""

    __module__ = "_ctypes"
    __slots__ = ("_kind", "_block", "_obj")

    def __init__(self, kind: Any, value: Any, owner: Any = None) -> None:
        self._kind = kind
        self._block = Block(kind.size)
        kept = kind.set(self._block.address, value)
        self._obj = kept if owner is None else owner

    def __repr__(self) -> str:
        code = self._kind.code
        address = self._block.address
        if code in "zZP":
            return f"<cparam '{code}' ({ADDRESS.get(address):#x})>"
        if code in "bBhHiIlLqQfd":
            return f"<cparam '{code}' ({self._kind.get(address)!r})>"
        if code == "c":
            byte = self._kind.get(address)[0]
            is_plain = 32 <= byte < 127 and chr(byte) not in "\\'"
            shown = chr(byte) if is_plain else f"\\x{byte:02x}"
            return f"<cparam 'c' ('{shown}')>"
        return f"<cparam '{code}' at {id(self):#x}>"


def byref(obj: Any, offset: int = 0, /) -> CArgObject:
    """Return the address of an instance, in a form that is good only as an argument."""
    expect(obj, CData, "byref() argument 1", "_ctypes._CData")
    return CArgObject(KINDS["P"], obj._b_address_ + as_size(offset), obj)


MISSING: Any = object()


def stand_in(value: Any) -> Any:
    """What an object asks to be passed as, or `MISSING`."""
    return getattr(value, "_as_parameter_", MISSING)


def instance_at(ctype: Any, address: int, base: Any = None, place: int = 0) -> Any:
    """An instance over memory that is not its own. Its `__init__` is not run."""
    layout = concrete_layout(ctype)
    layout.is_final = True
    instance = object.__new__(ctype)
    _set_address(instance, address)
    _set_size(instance, layout.size)
    _set_block(instance, None)
    _set_base(instance, base)
    _set_place(instance, place)
    _set_kept(instance, None)
    return instance


def new_instance(ctype: Any) -> Any:
    layout = concrete_layout(ctype)
    block = Block(layout.size, layout.alignment)
    instance = instance_at(ctype, block.address)
    _set_block(instance, block)
    return instance


def copy_at(ctype: Any, address: int) -> Any:
    """The value at an address that is about to become invalid."""
    if (kind := ctype._b_layout_.plain_kind) is not None:
        return kind.get(address)
    instance = new_instance(ctype)
    _ffi.copy(instance._b_address_, address, instance._b_size_)
    return instance


def outermost(instance: Any) -> Any:
    while instance._b_base_ is not None:
        instance = instance._b_base_
    if instance._b_kept_ is None and instance._b_layout_.length:
        _set_kept(instance, {})
    return instance


def keep(instance: Any, place: int, kept: Any) -> None:
    """Keeps an object alive until something else is stored in the same place."""
    if kept is None:
        return
    owner = outermost(instance)
    if not owner._b_layout_.length:
        _set_kept(owner, kept)
        return

    key = f"{place & 0xFFFFFFFF:x}"
    while instance._b_base_ is not None:
        key += f":{instance._b_place_ & 0xFFFFFFFF:x}"
        instance = instance._b_base_
    owner._b_kept_[key] = kept


def load(ctype: Any, address: int, base: Any, place: int) -> Any:
    """An item or a field of `base`."""
    if (kind := ctype._b_layout_.plain_kind) is not None:
        return kind.get(address)
    return instance_at(ctype, address, base, place)


def store(ctype: Any, address: int, value: Any) -> Any:
    """Writes an item or a field, and returns what must be kept alive."""
    layout = ctype._b_layout_
    if not isinstance(value, CData):
        if layout.kind is not None:
            return layout.kind.set(address, value)
        if value is None and layout.is_pointer and layout.item is not None:
            return ADDRESS.set(address, 0)
        if not isinstance(value, tuple):
            raise TypeError(
                f"expected {ctype.__name__} instance, got {type_name(value)}"
            )
        try:
            value = ctype(*value)
        except Exception as error:
            raise RuntimeError(
                f"({ctype.__name__}) {type_name(error)}: {error}"
            ) from None

    if isinstance(value, ctype):
        _ffi.copy(address, value._b_address_, min(layout.size, value._b_size_))
        return outermost(value)._b_kept_
    given = value._b_layout_
    if layout.is_pointer and given.shape and given.item is layout.item:
        ADDRESS.set(address, value._b_address_)
        return outermost(value)._b_kept_, value
    raise TypeError(
        f"incompatible types, {type_name(value)} instance instead of {ctype.__name__} instance"
    )


def find_symbol(library: Any, name: str, error: type[Exception]) -> int:
    handle = library._handle
    if not isinstance(handle, int):
        raise TypeError("the _handle attribute of the DLL object must be an integer")
    try:
        address: int = _ffi.dlsym(handle, name)
    except OSError as failure:
        raise error(*failure.args) from None
    return address


def _check_room(ctype: Any, view: memoryview, offset: int) -> None:
    needed = concrete_layout(ctype).size + offset
    if offset < 0:
        raise ValueError("offset cannot be negative")
    if needed > view.nbytes:
        raise ValueError(
            f"Buffer size too small ({view.nbytes} instead of at least {needed} bytes)"
        )


class CType(type):
    """The base of the metaclasses."""

    __module__ = "_ctypes"

    def from_address(cls, value: int, /) -> Any:
        """Return an instance that uses the memory at an address."""
        if not isinstance(value, int):
            raise TypeError("integer expected")
        sys.audit("ctypes.cdata", value)
        return instance_at(cls, value % 2**64)

    def from_buffer(cls, obj: Any, offset: int = 0, /) -> Any:
        """Return an instance that shares the memory of a writable buffer."""
        concrete_layout(cls)
        offset = as_size(offset)
        view = memoryview(obj)
        if view.readonly:
            raise TypeError("underlying buffer is not writable")
        if not view.c_contiguous:
            raise TypeError("underlying buffer is not C contiguous")
        _check_room(cls, view, offset)

        address = _ffi.address_of(view)
        sys.audit("ctypes.cdata/buffer", address, view.nbytes, offset)
        instance = instance_at(cls, address + offset)
        _set_block(instance, view)
        keep(instance, -1, view)
        return instance

    def from_buffer_copy(cls, buffer: Any, offset: int = 0, /) -> Any:
        """Return an instance with a copy of some of a buffer's bytes."""
        offset = as_size(offset)
        with memoryview(buffer) as view:
            _check_room(cls, view, offset)
            instance = new_instance(cls)
            _ffi.copy(
                instance._b_address_, _ffi.address_of(view) + offset, instance._b_size_
            )
        return instance

    def in_dll(cls, dll: Any, name: str, /) -> Any:
        """Return an instance that is a variable of a shared library."""
        sys.audit("ctypes.dlsym", dll, expect(name, str, "in_dll() argument 2"))
        return instance_at(cls, find_symbol(dll, name, ValueError))

    def from_param(cls, value: Any, /) -> Any:
        """Convert an object to an argument of this type."""
        if isinstance(value, cls):
            return value
        if isinstance(value, CArgObject):
            item = concrete_layout(cls).item
            if item is not None and isinstance(value._obj, item):
                return value
            found = f"pointer to {type_name(value._obj)}"
        elif (other := stand_in(value)) is not MISSING:
            return cls.from_param(other)
        else:
            found = type_name(value)
        raise TypeError(f"expected {cls.__name__} instance instead of {found}")

    def __mul__(cls, length: int) -> Any:
        from _minipy.c_arrays import Array, PyCArrayType

        if not hasattr(length, "__index__"):
            raise TypeError(
                f"can't multiply sequence by non-int of type '{type_name(length)}'"
            )
        if (length := as_size(length)) < 0:
            raise ValueError(f"Array length must be >= 0, not {length}")
        if (layout := layout_of(cls)) is None:
            raise TypeError("_type_ must have storage info")

        known = layout.array_types
        if (entry := known.get(length)) is not None and (array := entry()) is not None:
            return array
        names = {"_length_": length, "_type_": cls, "__module__": cls.__module__}
        array = PyCArrayType(f"{cls.__name__}_Array_{length}", (Array,), names)
        known[length] = ref(array, lambda _: known.pop(length, None))
        return array

    __rmul__ = __mul__

    @property
    def __pointer_type__(cls) -> Any:
        if (layout := layout_of(cls)) is None:
            raise TypeError(f"{cls!r} must have storage info")
        if layout.pointer_type is None:
            raise AttributeError(f"{cls!r} has no attribute '__pointer_type__'")
        return layout.pointer_type

    @__pointer_type__.setter
    def __pointer_type__(cls, pointer_type: Any) -> None:
        if (layout := layout_of(cls)) is None:
            raise TypeError(f"{cls!r} must have storage info")
        layout.pointer_type = pointer_type

    @__pointer_type__.deleter
    def __pointer_type__(cls) -> None:
        cls.__pointer_type__ = None


class CData:
    """The base of all instances."""

    __module__ = "_ctypes"
    __slots__ = (
        "_b_address_",
        "_b_size_",
        "_b_block_",
        "_b_base_",
        "_b_place_",
        "_b_kept_",
    )
    _b_layout_: Any
    _b_address_: int
    _b_size_: int
    _b_block_: Any
    _b_base_: Any
    _b_place_: int
    _b_kept_: Any

    def __new__(cls, /, *args: Any, **keywords: Any) -> Any:
        return new_instance(cls)

    @property
    def _b_needsfree_(self) -> int:
        """Whether it owns its memory."""
        return int(isinstance(self._b_block_, Block))

    @property
    def _objects(self) -> Any:
        """What it keeps alive."""
        return self._b_kept_

    def __hash__(self) -> int:
        raise TypeError("unhashable type")

    def __buffer__(self, flags: int, /) -> memoryview:
        layout = innermost = self._b_layout_
        while innermost.shape:
            innermost = innermost.item._b_layout_
        view: Any = _ffi.view(
            self._b_address_, self._b_size_, (self, self._b_block_), True
        )

        kind = innermost.kind
        is_typed = (
            kind is not None and kind.code in _VIEWABLE and kind is KINDS[kind.code]
        )
        if is_typed and layout.size and layout.size == self._b_size_:
            view = view.cast(kind.code, layout.shape)
        typed: memoryview = view
        return typed

    def __ctypes_from_outparam__(self) -> Any:
        return self

    def __reduce__(self) -> Any:
        from _ctypes import _unpickle  # type: ignore[attr-defined]

        if self._b_layout_.has_pointer:
            raise ValueError("ctypes objects containing pointers cannot be pickled")
        data = _ffi.read(self._b_address_, self._b_size_)
        return _unpickle, (type(self), (self.__dict__, data))

    def __setstate__(self, attributes: dict[str, Any], data: bytes, /) -> None:
        expect(attributes, dict, "__setstate__() argument 1")
        _ffi.write(self._b_address_, data[: self._b_size_])
        self.__dict__.update(attributes)


CData.__name__ = CData.__qualname__ = "_CData"
CType.__name__ = CType.__qualname__ = "CType_Type"

# A subclass may have a `__setattr__` that refuses or watches, so the slots are set directly.
_set_address, _set_size, _set_block, _set_base, _set_place, _set_kept = (
    vars(CData)[name].__set__ for name in CData.__slots__
)


def share_kept(source: Any, target: Any) -> None:
    """Has `target` keep alive both `source` and whatever that keeps, now or later."""
    owner = outermost(source)
    if owner._b_kept_ is None and owner is source:
        _set_kept(source, {})
    if target._b_layout_.length and not isinstance(source._b_kept_, dict):
        _set_kept(target, {id(source): source})
    elif isinstance(source._b_kept_, dict):
        source._b_kept_[id(source)] = source
        _set_kept(target, source._b_kept_)
    else:
        _set_kept(target, source._b_kept_ if owner is source else source)


def resize(obj: Any, size: int, /) -> None:
    """Give an instance more memory than its type needs."""
    expect(obj, CData, "resize() argument 1", "_ctypes._CData")
    layout = obj._b_layout_
    if (size := index(size)) < layout.size:
        raise ValueError(f"minimum size is {layout.size}")
    if not obj._b_needsfree_:
        raise ValueError("Memory cannot be resized because this object doesn't own it")
    # Its parts and its views may still have the old address.
    block = Block(size, layout.alignment, obj._b_block_)
    _ffi.copy(block.address, obj._b_address_, min(size, obj._b_size_))
    _set_block(obj, block)
    _set_address(obj, block.address)
    _set_size(obj, size)
