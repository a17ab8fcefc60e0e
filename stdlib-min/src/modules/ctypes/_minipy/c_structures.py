"""`Structure`, `Union` and their fields. The library's `ctypes._layout` places the fields."""

import sys

from _minipy.arguments import as_size, expect
from _minipy.c_data import (
    CData,
    CType,
    Layout,
    is_root,
    keep,
    layout_of,
    load,
    set_layout,
    store,
)
from _minipy.c_kinds import KINDS, Bits, Characters, WideCharacters

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_INTEGER_CODES = "bBhHiIlLqQ?"
_STRING_KINDS = {KINDS["c"]: Characters, KINDS["u"]: WideCharacters}


def _bits_of(name: str, ctype: Any, offset: int, count: int) -> Bits:
    kind = ctype._b_layout_.kind
    if kind is None or kind.code not in _INTEGER_CODES:
        raise TypeError(f"bit fields not allowed for type {ctype.__name__}")
    if not 0 < count < 256:
        raise ValueError(f"bit size of field {name!r} out of range, got {count}")
    if not 0 <= offset < 256:
        raise ValueError(f"bit offset of field {name!r} out of range, got {offset}")
    if offset + count > 8 * kind.size:
        raise ValueError(
            f"bit field {name!r} overflows its type ({offset} + {count} > {8 * kind.size})"
        )
    return Bits(kind, offset, count)


def _read_only(slot: str, doc: str) -> Any:
    return property(lambda field: getattr(field, slot), doc=doc)


class CField:
    """A field of a structure or a union."""

    __module__ = "ctypes"
    __slots__ = (
        "_name",
        "_type",
        "_size",
        "_offset",
        "_place",
        "_bits",
        "_kind",
        "_is_anonymous",
    )

    def __init__(
        self,
        *,
        name: str,
        type: Any,
        byte_size: int,
        byte_offset: int,
        index: int,
        _internal_use: bool,
        bit_size: int | None = None,
        bit_offset: int | None = None,
    ) -> None:
        self._name = str.__str__(expect(name, str, "CField() argument 'name'"))
        self._size = as_size(byte_size)
        self._offset = as_size(byte_offset)
        if not _internal_use:
            raise TypeError("cannot create CField object")
        if (layout := layout_of(type)) is None:
            raise TypeError(f"type of field {name!r} must be a C type")
        if byte_size != layout.size:
            raise ValueError(
                f"byte size of field {name!r} ({byte_size}) does not match type size"
            )
        self._type = type
        self._place = index
        self._is_anonymous = False

        # What reads and writes it, if that is not its type.
        self._kind: Any = None
        self._bits: tuple[int, int] | None = None
        if bit_size is not None:
            self._bits = as_size(bit_offset), as_size(bit_size)
            self._kind = _bits_of(name, type, *self._bits)
        elif bit_offset is not None:
            raise ValueError(
                f"field {name!r}: bit_offset must be specified if bit_size is"
            )
        elif layout.shape and (
            string := _STRING_KINDS.get(layout.item._b_layout_.kind)
        ):
            self._kind = string(layout.length)

    def _moved(self, offset: int, place: int) -> CField:
        """The same field, as an outer structure sees it."""
        field = object.__new__(CField)
        for slot in CField.__slots__:
            setattr(field, slot, getattr(self, slot))
        field._offset += offset
        field._place += place
        return field

    def _address_in(self, instance: Any) -> int:
        if not isinstance(instance, CData):
            raise TypeError("not a ctype instance")
        return instance._b_address_ + self._offset

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        if self._kind is not None:
            return self._kind.get(self._address_in(instance))
        return load(self._type, self._address_in(instance), instance, self._place)

    def __set__(self, instance: Any, value: Any) -> None:
        if self._kind is not None:
            self._kind.set(self._address_in(instance), value)
        else:
            keep(
                instance,
                self._place,
                store(self._type, self._address_in(instance), value),
            )

    def __delete__(self, instance: Any) -> None:
        raise TypeError("can't delete attribute")

    name = _read_only("_name", "Its name.")
    type = _read_only("_type", "Its type.")
    offset = byte_offset = _read_only("_offset", "How many bytes come before it.")
    byte_size = _read_only("_size", "The size of its type.")
    is_anonymous = _read_only(
        "_is_anonymous", "Whether its own fields are its owner's too."
    )

    @property
    def is_bitfield(self) -> bool:
        """Whether it is only some of the bits of its type."""
        return self._bits is not None

    @property
    def bit_offset(self) -> int:
        """How many bits of its type are below it."""
        return self._bits[0] if self._bits else 0

    @property
    def bit_size(self) -> int:
        """How many bits it has."""
        return self._bits[1] if self._bits else 8 * self._size

    @property
    def size(self) -> int:
        """Its size in bytes, or a bit field's size and offset packed together."""
        return self.bit_size << 16 | self.bit_offset if self._bits else self._size

    def __repr__(self) -> str:
        extent = f"size={self._size}"
        if self._bits:
            extent = f"bit_size={self.bit_size}, bit_offset={self.bit_offset}"
        place = f"type={self._type.__name__}, ofs={self._offset}"
        return f"<ctypes.CField {self._name!r} {place}, {extent}>"


def _adopt_fields(ctype: Any, field: CField, offset: int, place: int) -> None:
    """Gives `ctype` the fields of one that is anonymous."""
    offset += field._offset
    place += field._place
    for name, *_ in field._type._fields_:
        inner = getattr(field._type, name)
        if not isinstance(inner, CField):
            raise TypeError("unexpected type")
        if inner._is_anonymous:
            _adopt_fields(ctype, inner, offset, place)
        else:
            setattr(ctype, name, inner._moved(offset, place))


def _open_anonymous_fields(ctype: Any) -> None:
    names = getattr(ctype, "_anonymous_", ())
    if not hasattr(names, "__iter__"):
        raise TypeError("_anonymous_ must be a sequence")
    for name in names:
        field = getattr(ctype, name)
        if not isinstance(field, CField):
            raise AttributeError(
                f"'{name}' is specified in _anonymous_ but not in _fields_"
            )
        field._is_anonymous = True
        _adopt_fields(ctype, field, 0, 0)


def _set_fields(ctype: Any, declared: Any) -> None:
    from ctypes._layout import get_layout

    if (layout := layout_of(ctype)) is None:
        raise TypeError("ctypes state is not initialized")
    if layout.is_final:
        raise AttributeError("_fields_ is final")
    inherited = layout_of(ctype.__base__)
    is_struct = isinstance(ctype, PyCStructType)
    placed = get_layout(
        ctype, declared, is_struct=is_struct, base=inherited and ctype.__base__
    )
    if placed.size > sys.maxsize:
        raise OverflowError("structure or union is too large")

    fields = tuple(placed.fields)
    for field in fields:
        field._type._b_layout_.is_final = True
    if layout.is_final:
        raise AttributeError("Structure or union cannot contain itself")

    layout.size = placed.size
    layout.alignment = placed.align
    layout.format = placed.format_spec
    layout.is_final = True
    for field in fields:
        # Each needs a place of its own for what it keeps alive.
        field._place += layout.length
        layout.has_pointer |= field._type._b_layout_.has_pointer
        setattr(ctype, field._name, field)
    layout.fields += fields
    layout.length = len(layout.fields)
    _open_anonymous_fields(ctype)


class _RecordType(CType):
    __module__ = "_ctypes"

    def __init__(cls, name: str, bases: Any, names: Any, /, **keywords: Any) -> None:
        super().__init__(name, bases, names, **keywords)
        if is_root(cls) or "_abstract_" in vars(cls):
            return
        layout = Layout(0, 1, "B")
        if (inherited := layout_of(cls.__base__)) is not None:
            inherited.is_final = True
            for detail in (
                "size",
                "alignment",
                "format",
                "fields",
                "length",
                "has_pointer",
            ):
                setattr(layout, detail, getattr(inherited, detail))
        set_layout(cls, layout)
        if "_fields_" in vars(cls):
            cls._fields_ = vars(cls)["_fields_"]

    def __setattr__(cls, name: str, value: Any) -> None:
        if name == "_fields_":
            _set_fields(cls, value)
        super().__setattr__(name, value)


class PyCStructType(_RecordType):
    """The metaclass of the structure types."""

    __module__ = "_ctypes"


class UnionType(_RecordType):
    """The metaclass of the union types."""

    __module__ = "_ctypes"


def _initialize(self: Any, /, *values: Any, **named: Any) -> None:
    fields = self._b_layout_.fields
    for field, value in zip(fields, values, strict=False):
        if field._name in named:
            raise TypeError(f"duplicate values for field {field._name!r}")
        setattr(self, field._name, value)
    if len(values) > len(fields):
        raise TypeError("too many initializers")
    for name, value in named.items():
        setattr(self, name, value)


class Structure(CData, metaclass=PyCStructType):
    """The base of the structure types, which have `_fields_`."""

    __module__ = "_ctypes"
    __slots__ = ()
    __init__ = _initialize


class Union(CData, metaclass=UnionType):
    """The base of the union types, which have `_fields_`."""

    __module__ = "_ctypes"
    __slots__ = ()
    __init__ = _initialize
