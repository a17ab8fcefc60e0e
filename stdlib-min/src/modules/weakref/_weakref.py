"""Weak references, and the proxies that are built on them."""

import _operator

from _runtime import seal
from _weak_references import ReferenceType
from _weak_references import _remove_dead_weakref as _remove_dead_weakref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ref = ReferenceType


class _ProxyReference(ReferenceType):
    """The reference inside a proxy, with a weak reference back to that."""

    __slots__ = ("proxy",)


class _Proxy:
    __slots__ = ("_reference", "__weakref__")
    __hash__: Any = None

    def __repr__(self) -> str:
        target = _reference_in(self)()
        if target is None:
            return f"<weakproxy at {id(self):#x}; dead>"
        name = f"{type(target).__module__}.{type(target).__qualname__}"
        name = name.removeprefix("builtins.").removeprefix("__main__.")
        return f"<weakproxy at {id(self):#x}; to '{name}' at {id(target):#x}>"

    def __next__(self) -> Any:
        target = _target(self)
        if not hasattr(type(target), "__next__"):
            name = type(target).__name__
            raise TypeError(f"Weakref proxy referenced a non-iterator '{name}' object")
        return next(target)


_reference_in = vars(_Proxy)["_reference"].__get__
_set_reference = vars(_Proxy)["_reference"].__set__


def _target(value: Any) -> Any:
    """What the value stands for if it is a proxy, or else itself."""
    if type(value) is not ProxyType and type(value) is not CallableProxyType:
        return value
    target = _reference_in(value)()
    if target is None:
        raise ReferenceError("weakly-referenced object no longer exists")
    return target


def _on_all_targets(operation: Any) -> Any:
    return lambda *operands: operation(*map(_target, operands))


def _reflected(operation: Any) -> Any:
    return lambda right, left: operation(_target(left), _target(right))


def _on_own_target(operation: Any) -> Any:
    """For an operation that stores or seeks its other arguments, which stay proxies."""
    return lambda self, *arguments: operation(_target(self), *arguments)


def _add_special_methods() -> None:
    def define(name: str, method: Any) -> None:
        setattr(_Proxy, f"__{name}__", method)

    operators = vars(_operator) | {"and": _operator.and_, "or": _operator.or_}
    operators |= {"pow": pow, "divmod": divmod, "getattribute": getattr}
    arithmetic = "add sub mul matmul truediv floordiv mod divmod pow"
    for name in f"{arithmetic} lshift rshift and or xor".split():
        define(name, _on_all_targets(operators[name]))
        define(f"r{name}", _reflected(operators[name]))
        if name != "divmod":
            define(f"i{name}", _on_all_targets(operators[f"i{name}"]))

    for name in "lt le eq ne gt ge neg pos abs invert index getitem".split():
        define(name, _on_all_targets(operators[name]))
    for name in "getattribute setitem delitem contains".split():
        define(name, _on_own_target(operators[name]))
    for function in bool, int, float, str, bytes, len, iter, reversed, delattr, setattr:
        define(function.__name__, _on_own_target(function))


_add_special_methods()


class ProxyType(_Proxy):
    __module__ = "weakref"
    __slots__ = ()


class CallableProxyType(_Proxy):
    __module__ = "weakref"
    __slots__ = ()

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return _target(self)(*args, **keywords)


seal(ProxyType, True)
seal(CallableProxyType, True)


def proxy(object: Any, callback: Any = None, /) -> Any:
    """Return a stand-in for the object that does not keep it alive."""
    if callback is None:
        for known in ref._references_to(object):
            if type(known) is _ProxyReference and known.__callback__ is None:
                return known.proxy()
        reference = _ProxyReference(object)
    else:
        reference = _ProxyReference(object, lambda dead: callback(dead.proxy()))

    made = _Proxy.__new__(CallableProxyType if callable(object) else ProxyType)
    reference.proxy = ref(made)
    _set_reference(made, reference)
    return made


def _rank(reference: Any) -> tuple[bool, bool]:
    """CPython lists the shared reference first, and then the shared proxy."""
    is_shared = reference.__callback__ is None
    return (
        not (is_shared and type(reference) is ref),
        not (is_shared and type(reference) is _ProxyReference),
    )


def getweakrefs(object: Any, /) -> list[Any]:
    """Return the weak references and proxies to the object."""
    newest_first = ref._references_to(object)
    return [
        found.proxy() if type(found) is _ProxyReference else found
        for found in sorted(newest_first, key=_rank)
    ]


def getweakrefcount(object: Any, /) -> int:
    """Return the number of weak references and proxies to the object."""
    return len(ref._references_to(object))
