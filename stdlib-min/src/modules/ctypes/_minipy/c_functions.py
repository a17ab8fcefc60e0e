"""`CFuncPtr`: pointers to functions, which may be C's or Python's."""

import sys

import _ffi

from _minipy import c_calls
from _minipy.arguments import type_name
from _minipy.c_data import (
    MISSING,
    CData,
    CType,
    Layout,
    concrete_layout,
    find_symbol,
    is_root,
    keep,
    layout_of,
    new_instance,
    set_layout,
)
from _minipy.c_kinds import ADDRESS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The bits of the first item of each of a function's `paramflags`.
_IN = 1
_OUT = 2
_LOCALE = 4
_DIRECTION = _IN | _OUT | _LOCALE


class Intrinsic:
    """Stands for the address of a function that is in C in CPython, and in Python here."""

    def __init__(self, function: Any) -> None:
        self._function = function

    def call(self, values: Any, prototype: _Prototype) -> Any:
        places, _kept = c_calls.convert_arguments(values, prototype.converters)
        kinds = [ctype._b_layout_.kind for ctype in prototype.argtypes]
        return self._function(
            *[kind.get(place[1]) for kind, place in zip(kinds, places, strict=False)]
        )


class _Prototype:
    """What is known of a function's arguments and result. An instance starts with its type's."""

    def __init__(self) -> None:
        self.flags = 0
        self.argtypes: Any = None
        self.converters: tuple[Any, ...] = ()
        self.restype: Any = MISSING
        self.errcheck: Any = None
        self.paramflags: Any = None
        self.intrinsic: Intrinsic | None = None

    def copy(self) -> _Prototype:
        other = _Prototype()
        vars(other).update(vars(self))
        return other

    def set_argtypes(self, argtypes: Any) -> None:
        try:
            listed = tuple(argtypes)
        except TypeError:
            raise TypeError("_argtypes_ must be a sequence of types") from None
        if len(listed) > c_calls.MOST_ARGUMENTS:
            raise c_calls.ArgumentError(
                f"_argtypes_ has too many arguments ({len(listed)}), "
                f"maximum is {c_calls.MOST_ARGUMENTS}"
            )
        for number, ctype in enumerate(listed, 1):
            if not hasattr(ctype, "from_param"):
                raise TypeError(f"item {number} in _argtypes_ has no from_param method")
        _check_paramflags(self.paramflags, listed)
        self.converters = tuple(ctype.from_param for ctype in listed)
        self.argtypes = argtypes

    def set_restype(self, restype: Any, name: str) -> None:
        if restype is not None and not callable(restype):
            raise TypeError(f"{name} must be a type, a callable, or None")
        self.restype = restype


def _check_paramflags(paramflags: Any, argtypes: Any) -> None:
    if paramflags is None or argtypes is None:
        return
    if not isinstance(paramflags, tuple):
        raise TypeError("paramflags must be a tuple or None")
    if len(paramflags) != len(argtypes):
        raise ValueError("paramflags must have the same length as argtypes")

    for number, (entry, ctype) in enumerate(zip(paramflags, argtypes, strict=False), 1):
        match entry:
            case tuple(
                [int(flag)] | [int(flag), str() | None] | [int(flag), str() | None, _]
            ):
                pass
            case _:
                raise TypeError(
                    "paramflags must be a sequence of (int [,string [,value]]) tuples"
                )
        if flag & _DIRECTION == _OUT:
            layout = layout_of(ctype)
            if layout is None or not (layout.is_pointer or layout.shape):
                name = ctype.__name__ if isinstance(ctype, type) else type_name(ctype)
                raise TypeError(
                    f"'out' parameter {number} must be a pointer type, not {name}"
                )
        elif flag & _DIRECTION not in (0, _IN, _IN | _LOCALE, _IN | _OUT):
            raise TypeError(f"paramflag value {flag} not supported")


def _new_output(ctype: Any) -> Any:
    layout = ctype._b_layout_
    if layout.item is None:
        raise TypeError(
            f"{ctype.__name__} 'out' parameter must be passed as default value"
        )
    return ctype() if layout.shape else layout.item()


def _bind(
    prototype: _Prototype, given: tuple[Any, ...], named: dict[str, Any]
) -> tuple[Any, ...]:
    """The arguments of a function that has `paramflags`."""
    bound = []
    used = 0
    for entry, ctype in zip(prototype.paramflags, prototype.argtypes, strict=False):
        flag = entry[0]
        name: Any = entry[1] if len(entry) > 1 else None
        default = entry[2] if len(entry) > 2 else MISSING
        if flag & _DIRECTION == _IN | _LOCALE:
            bound.append(0 if default is MISSING else default)
        elif flag & _DIRECTION == _OUT:
            bound.append(_new_output(ctype) if default is MISSING else default)
        elif used < len(given) or name in named:
            bound.append(given[used] if used < len(given) else named[name])
            used += 1
        elif default is not MISSING:
            bound.append(default)
        else:
            raise TypeError(
                f"required argument '{name}' missing"
                if name
                else "not enough arguments"
            )

    if used != (count := len(given) + len(named)):
        raise TypeError(f"call takes exactly {used} arguments ({count} given)")
    return tuple(bound)


def _outputs(paramflags: Any, arguments: tuple[Any, ...], result: Any) -> Any:
    outputs = []
    for (flag, *_), argument in zip(paramflags, arguments, strict=False):
        if flag & _OUT:
            outputs.append(
                argument if flag & _IN else argument.__ctypes_from_outparam__()
            )
    if not outputs:
        return result
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def _check_count(prototype: _Prototype, given: int) -> None:
    wanted = len(prototype.converters)
    counted = f"{wanted} argument{'' if wanted == 1 else 's'} ({given} given)"
    if prototype.flags & c_calls.FUNCFLAG_CDECL:
        if given < wanted:
            raise TypeError(f"this function takes at least {counted}")
    elif prototype.argtypes is not None and given != wanted:
        raise TypeError(f"this function takes {counted}")


class PyCFuncPtrType(CType):
    """The metaclass of the function types."""

    __module__ = "_ctypes"

    def __init__(cls, name: str, bases: Any, names: Any, /, **keywords: Any) -> None:
        super().__init__(name, bases, names, **keywords)
        if is_root(cls):
            return
        set_layout(cls, Layout.of_pointer("X{}"))
        prototype = _Prototype()
        if not isinstance(names.get("_flags_"), int):
            raise TypeError("class must define _flags_ which must be an integer")
        prototype.flags = names["_flags_"]
        if "_argtypes_" in names:
            prototype.set_argtypes(names["_argtypes_"])
        if "_restype_" in names:
            prototype.set_restype(names["_restype_"], "_restype_")
        type.__setattr__(cls, "_b_declared_", prototype)


class CFuncPtr(CData, metaclass=PyCFuncPtrType):
    """The base of the function types."""

    __module__ = "_ctypes"
    __slots__ = ("_b_own_",)
    _b_declared_: _Prototype
    _b_own_: _Prototype

    def __new__(
        cls, target: Any = MISSING, paramflags: Any = None, /, **keywords: Any
    ) -> Any:
        concrete_layout(cls)
        self = new_instance(cls)
        if isinstance(target, tuple):
            self._b_find_(target, paramflags)
        elif paramflags is not None:
            raise TypeError("function takes exactly 1 argument (2 given)")
        elif isinstance(target, int):
            ADDRESS.set(self._b_address_, target)
        elif isinstance(target, Intrinsic):
            self._b_changed_().intrinsic = target
        elif target is not MISSING:
            self._b_wrap_(target)
        return self

    def _b_prototype_(self) -> _Prototype:
        return getattr(self, "_b_own_", self._b_declared_)

    def _b_changed_(self) -> _Prototype:
        """The prototype, once it is no longer shared."""
        if not hasattr(self, "_b_own_"):
            self._b_own_ = self._b_declared_.copy()
        return self._b_own_

    def _b_find_(self, specification: tuple[Any, ...], paramflags: Any) -> None:
        if len(specification) != 2:
            raise TypeError("illegal func_spec argument")
        name, library = specification
        if not isinstance(name, (str, bytes)):
            raise TypeError("function name must be string, bytes object or integer")
        name = name.decode() if isinstance(name, bytes) else name
        sys.audit("ctypes.dlsym", library, name)
        ADDRESS.set(self._b_address_, find_symbol(library, name, AttributeError))
        keep(self, 0, library)

        if paramflags is not None:
            _check_paramflags(paramflags, self._b_declared_.argtypes)
            self._b_changed_().paramflags = paramflags

    def _b_wrap_(self, function: Any) -> None:
        if not callable(function):
            raise TypeError("argument must be callable or integer function address")
        declared = self._b_declared_
        if declared.argtypes is None:
            raise TypeError("cannot construct instance of this class: no argtypes")
        callback = c_calls.Callback(
            function, tuple(declared.argtypes), self.restype, declared.flags
        )
        closure = _ffi.Closure(callback, *callback.signature)
        ADDRESS.set(self._b_address_, closure.address)
        keep(self, 0, closure)

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        prototype = self._b_prototype_()
        paramflags = prototype.paramflags if prototype.argtypes else None
        if paramflags:
            arguments = _bind(prototype, arguments, named)
        _check_count(prototype, len(arguments))
        if prototype.intrinsic is not None:
            return prototype.intrinsic.call(arguments, prototype)

        if not (address := ADDRESS.get(self._b_address_)):
            raise ValueError("NULL pointer access")
        restype = int if prototype.restype is MISSING else prototype.restype
        result = c_calls.call(
            address, arguments, prototype.converters, restype, prototype.flags
        )
        if (check := getattr(restype, "_check_retval_", None)) is not None:
            result = check(result)

        if prototype.errcheck is not None:
            checked = prototype.errcheck(result, self, arguments)
            if checked is not arguments:
                return checked
        return _outputs(paramflags, arguments, result) if paramflags else result

    @property
    def argtypes(self) -> Any:
        """The types of the arguments."""
        return self._b_prototype_().argtypes

    @argtypes.setter
    def argtypes(self, argtypes: Any) -> None:
        prototype = self._b_changed_()
        if argtypes is None:
            prototype.argtypes = self._b_declared_.argtypes
            prototype.converters = self._b_declared_.converters
        else:
            prototype.set_argtypes(argtypes)

    @argtypes.deleter
    def argtypes(self) -> None:
        self.argtypes = None

    @property
    def restype(self) -> Any:
        """The type of the result, or a function of an `int` that makes it."""
        restype = self._b_prototype_().restype
        return None if restype is MISSING else restype

    @restype.setter
    def restype(self, restype: Any) -> None:
        self._b_changed_().set_restype(restype, "restype")

    @restype.deleter
    def restype(self) -> None:
        self._b_changed_().restype = self._b_declared_.restype

    @property
    def errcheck(self) -> Any:
        """A function that is shown each result, with the function and its arguments."""
        return self._b_prototype_().errcheck

    @errcheck.setter
    def errcheck(self, check: Any) -> None:
        if not callable(check):
            raise TypeError("the errcheck attribute must be callable")
        self._b_changed_().errcheck = check

    @errcheck.deleter
    def errcheck(self) -> None:
        self._b_changed_().errcheck = None

    def __bool__(self) -> bool:
        return bool(ADDRESS.get(self._b_address_))

    def __repr__(self) -> str:
        return f"<{type_name(self)} object at {id(self):#x}>"
