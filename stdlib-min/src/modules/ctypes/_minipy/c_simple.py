"""`_SimpleCData`: the types that hold one scalar."""

import _ffi

from _minipy.arguments import type_name
from _minipy.c_data import (
    MISSING,
    CArgObject,
    CData,
    CType,
    Layout,
    is_root,
    keep,
    layout_of,
    set_layout,
    stand_in,
)
from _minipy.c_kinds import ADDRESS, KINDS, SWAPPED_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CODES = "cbBhHiIlLdDFGfuzZqQPOv?g"
_POINTER_CODES = "zZPO"


def _code_of(ctype: Any) -> str | None:
    layout = layout_of(ctype)
    return layout and layout.kind and layout.kind.code  # type: ignore[no-any-return]


def _pointed_code(value: Any) -> str | None:
    """The letter of the scalars that an array, a pointer or a `byref` leads to."""
    if isinstance(value, CArgObject):
        return _code_of(type(value._obj))
    return _code_of(value._b_layout_.item) if isinstance(value, CData) else None


def _as_string(value: Any, text_type: type, code: str, character_code: str) -> Any:
    if isinstance(value, text_type):
        return CArgObject(KINDS[code], value)
    return value if _pointed_code(value) == character_code else MISSING


def _as_address(value: Any) -> Any:
    for plain_type, code in (int, "P"), (bytes, "z"), (str, "Z"):
        if isinstance(value, plain_type):
            return CArgObject(KINDS[code], value)
    if isinstance(value, CArgObject):
        return value if value._kind.code == "P" else MISSING
    if not isinstance(value, CData):
        return MISSING

    layout = value._b_layout_
    if layout.item is not None:
        return value
    if layout.is_pointer and _code_of(type(value)) not in ("O", "P"):
        return CArgObject(KINDS["P"], ADDRESS.get(value._b_address_), value)
    return MISSING


def _pointer_from_param(cls: Any, value: Any, /) -> Any:
    """Convert an object to an argument of this type."""
    if value is None or isinstance(value, cls):
        return value
    match cls._b_layout_.kind.code:
        case "z":
            name, converted = "c_char_p", _as_string(value, bytes, "z", "c")
        case "Z":
            name, converted = "c_wchar_p", _as_string(value, str, "Z", "u")
        case _:
            name, converted = "c_void_p", _as_address(value)
    if converted is not MISSING:
        return converted
    if (other := stand_in(value)) is not MISSING:
        return _pointer_from_param(cls, other)
    raise TypeError(
        f"'{type_name(value)}' object cannot be interpreted as ctypes.{name}"
    )


def _checked_code(ctype: Any) -> str:
    code = getattr(ctype, "_type_", MISSING)
    if code is MISSING:
        raise AttributeError("class must define a '_type_' attribute")
    if not isinstance(code, str):
        raise TypeError("class must define a '_type_' string attribute")
    if len(code) != 1:
        raise ValueError(
            "class must define a '_type_' attribute which must be a string of length 1"
        )
    if code not in KINDS:
        raise AttributeError(
            "class must define a '_type_' attribute which must be\n"
            f"a single character string containing one of the\nsupported types: '{_CODES}'."
        )
    return code


def _lay_out(ctype: Any, kind: Any) -> None:
    layout = Layout(kind.size, kind.alignment, kind.format)
    layout.kind = kind
    layout.is_pointer = layout.has_pointer = kind.code in _POINTER_CODES
    if ctype.__base__ is _SimpleCData:
        layout.plain_kind = kind
    set_layout(ctype, layout)


class PyCSimpleType(CType):
    """The metaclass of the scalar types."""

    __module__ = "_ctypes"

    def __init__(cls, name: str, bases: Any, names: Any, /, **keywords: Any) -> None:
        super().__init__(name, bases, names, **keywords)
        if is_root(cls):
            return
        code = _checked_code(cls)
        _lay_out(cls, KINDS[code])
        if code in "zZP" and cls.__base__ is _SimpleCData and "from_param" not in names:
            type.__setattr__(cls, "from_param", classmethod(_pointer_from_param))

        if type(cls) is PyCSimpleType and code in SWAPPED_KINDS:
            swapped = type.__new__(
                PyCSimpleType, f"{name}_be", bases, _without_identity(names)
            )
            _lay_out(swapped, SWAPPED_KINDS[code])
            for ctype in cls, swapped:
                type.__setattr__(ctype, "__ctype_le__", cls)
                type.__setattr__(ctype, "__ctype_be__", swapped)

    def from_param(cls, value: Any, /) -> Any:
        """Convert an object to an argument of this type."""
        if isinstance(value, cls):
            return value
        if (layout := layout_of(cls)) is None:
            raise TypeError("abstract class")
        try:
            return CArgObject(KINDS[layout.kind.code], value)
        except Exception:
            if (other := stand_in(value)) is MISSING:
                raise
        return PyCSimpleType.from_param(cls, other)


def _without_identity(names: dict[str, Any]) -> dict[str, Any]:
    """A class's namespace, less what ties it to that one class."""
    own = ("__classcell__", "__classdictcell__", "__qualname__")
    return {name: value for name, value in names.items() if name not in own}


class _SimpleCData(CData, metaclass=PyCSimpleType):
    """The base of the scalar types."""

    __module__ = "_ctypes"
    __slots__ = ()

    def __init__(self, value: Any = MISSING, /, **keywords: Any) -> None:
        if value is not MISSING:
            keep(self, 0, self._b_layout_.kind.set(self._b_address_, value))

    @property
    def value(self) -> Any:
        """The value, as a Python object."""
        return self._b_layout_.kind.get(self._b_address_)

    @value.setter
    def value(self, value: Any) -> None:
        keep(self, 0, self._b_layout_.kind.set(self._b_address_, value))

    @value.deleter
    def value(self) -> None:
        raise TypeError("can't delete attribute")

    def __bool__(self) -> bool:
        return any(_ffi.read(self._b_address_, self._b_size_))

    def __ctypes_from_outparam__(self) -> Any:
        kind = self._b_layout_.plain_kind
        return self if kind is None else kind.get(self._b_address_)

    def __repr__(self) -> str:
        if (kind := self._b_layout_.plain_kind) is None:
            return f"<{type_name(self)} object at {id(self):#x}>"
        return f"{type_name(self)}({kind.get(self._b_address_)!r})"

    __class_getitem__: Any = classmethod(type(list[int]))
