"""Weak references, and the proxies that are built on them."""

import _operator
from _runtime import ReferenceType, seal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ref = ReferenceType
_proxies: dict[int, Any] = {}


def _remove_dead_weakref(table: dict[Any, Any], key: Any, /) -> None:
    if key in table and table[key]() is None:
        del table[key]


class _ProxyReference(ReferenceType):
    """The reference inside a proxy, with a weak reference back to that."""

    __slots__ = ("proxy",)


def getweakrefs(object: Any, /) -> list[Any]:
    return [
        found.proxy() if type(found) is _ProxyReference else found
        for found in ref._references_to(object)
    ]


def getweakrefcount(object: Any, /) -> int:
    return len(ref._references_to(object))


def _target(value: Any) -> Any:
    if type(value) not in (ProxyType, CallableProxyType):
        return value
    if (target := object.__getattribute__(value, "_reference")()) is None:
        raise ReferenceError("weakly-referenced object no longer exists")
    return target


class _Proxy:
    __slots__ = ("_reference", "__weakref__")
    __hash__: Any = None

    def __repr__(self) -> str:
        target = object.__getattribute__(self, "_reference")()
        state = (
            "dead"
            if target is None
            else f"to '{type(target).__qualname__}' at {id(target):#x}"
        )
        return f"<weakproxy at {id(self):#x}; {state}>"


def _forward(name: str, operation: Any) -> None:
    setattr(_Proxy, f"__{name}__", lambda *operands: operation(*map(_target, operands)))


def _reflect(operation: Any) -> Any:
    return lambda right, left: operation(left, right)


for _name in "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor divmod".split():
    _operation = {"divmod": divmod, "pow": pow}.get(_name) or getattr(
        _operator, f"{_name}_" if _name in ("and", "or") else _name
    )
    _forward(_name, _operation)
    _forward(f"r{_name}", _reflect(_operation))
    if _name != "divmod":
        _forward(f"i{_name}", getattr(_operator, f"i{_name}"))
for (
    _name
) in "lt le eq ne gt ge neg pos invert index getitem setitem delitem contains".split():
    _forward(_name, getattr(_operator, _name))
for _operation in (
    abs,
    bool,
    int,
    float,
    str,
    bytes,
    len,
    iter,
    next,
    reversed,
    delattr,
):
    _forward(_operation.__name__, _operation)
_forward("getattribute", getattr)
setattr(
    _Proxy, "__setattr__", lambda self, name, value: setattr(_target(self), name, value)
)


class ProxyType(_Proxy):
    __module__, __slots__ = "weakref", ()


class CallableProxyType(_Proxy):
    __module__, __slots__ = "weakref", ()

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return _target(self)(*args, **keywords)


seal(ProxyType, True)
seal(CallableProxyType, True)


def proxy(object: Any, callback: Any = None, /) -> Any:
    if callback is None:
        for found in ref._references_to(object):
            if type(found) is _ProxyReference and found.__callback__ is None:
                return found.proxy()
    made = _Proxy.__new__(CallableProxyType if callable(object) else ProxyType)
    reference = _ProxyReference(
        object,
        None if callback is None else lambda reference: callback(reference.proxy()),
    )
    reference.proxy = ref(made)
    vars(_Proxy)["_reference"].__set__(made, reference)
    return made
