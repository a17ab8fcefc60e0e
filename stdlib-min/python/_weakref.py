"""Weak references, and the proxies built on them."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ref = ReferenceType = __import__("_weak").ReferenceType


class ProxyType:
    __slots__ = ("_reference",)

    def __init__(self, target: object, callback: Any = None) -> None:
        object.__setattr__(self, "_reference", ref(target, callback))

    def __getattribute__(self, name: str) -> Any:
        return getattr(_referent(self), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(_referent(self), name, value)


def _referent(proxy: ProxyType) -> Any:
    target = object.__getattribute__(proxy, "_reference")()
    if target is None:
        raise ReferenceError("weakly-referenced object no longer exists")
    return target


def _remove_dead_weakref(mapping: dict[Any, Any], key: object) -> None:
    if key in mapping and mapping[key]() is None:
        del mapping[key]


def getweakrefs(target: object) -> list[Any]:
    return list(ref.references_to(target))


def getweakrefcount(target: object) -> int:
    return len(getweakrefs(target))


proxy = CallableProxyType = ProxyType
