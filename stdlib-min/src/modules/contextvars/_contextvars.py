"""Context variables."""

from _runtime import current_context, seal, swap_context

from _minipy.aliases import GenericAlias

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_UNSET: Any = object()


def _current() -> "Context":
    if (context := current_context()) is None:
        swap_context(context := Context())
    found: Context = context
    return found


def _variable(key: Any) -> Any:
    if not isinstance(key, ContextVar):
        raise TypeError(f"a ContextVar key was expected, got {key!r}")
    return key


class Context:
    # Copies share `_values`, so a change replaces it.
    __slots__ = ("_values", "_is_entered", "__weakref__")

    def __init__(self) -> None:
        self._values: dict[Any, Any] = {}
        self._is_entered = False

    def run(self, function: Any, /, *args: Any, **keywords: Any) -> Any:
        if self._is_entered:
            raise RuntimeError(f"cannot enter context: {self!r} is already entered")
        previous, self._is_entered = current_context(), True
        swap_context(self)
        try:
            return function(*args, **keywords)
        finally:
            swap_context(previous)
            self._is_entered = False

    def copy(self) -> "Context":
        copy = Context()
        copy._values = self._values
        return copy

    def __getitem__(self, key: Any) -> Any:
        return self._values[_variable(key)]

    def __contains__(self, key: Any) -> bool:
        return _variable(key) in self._values

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Any:
        return iter(self._values)

    def __eq__(self, other: Any) -> Any:
        return (
            self._values == other._values
            if isinstance(other, Context)
            else NotImplemented
        )

    def get(self, key: Any, default: Any = None, /) -> Any:
        return self._values.get(_variable(key), default)

    def keys(self) -> Any:
        return self._values.keys()

    def values(self) -> Any:
        return self._values.values()

    def items(self) -> Any:
        return self._values.items()


def copy_context() -> Context:
    return _current().copy()


class ContextVar:
    __slots__ = ("_name", "_default")
    __class_getitem__: Any = classmethod(GenericAlias)

    def __init__(self, name: str, /, *, default: Any = _UNSET) -> None:
        if not isinstance(name, str):
            raise TypeError("context variable name must be a str")
        self._name, self._default = name, default

    @property
    def name(self) -> str:
        return self._name

    def get(self, default: Any = _UNSET, /) -> Any:
        if (
            value := _current()._values.get(
                self, self._default if default is _UNSET else default
            )
        ) is _UNSET:
            raise LookupError(self)
        return value

    def set(self, value: Any, /) -> "Token":
        context, token = _current(), object.__new__(Token)
        token._context, token._variable, token._old, token._is_used = (
            context,
            self,
            context._values.get(self, _UNSET),
            False,
        )
        context._values = context._values | {self: value}
        return token

    def reset(self, token: "Token", /) -> None:
        if not isinstance(token, Token):
            raise TypeError(f"expected an instance of Token, got {token!r}")
        if token._is_used:
            raise RuntimeError(f"{token!r} has already been used once")
        if token._variable is not self:
            raise ValueError(f"{token!r} was created by a different ContextVar")
        if token._context is not (context := _current()):
            raise ValueError(f"{token!r} was created in a different Context")
        context._values, token._is_used = context._values | {self: token._old}, True
        if token._old is _UNSET:
            del context._values[self]

    def __repr__(self) -> str:
        default = "" if self._default is _UNSET else f" default={self._default!r}"
        return f"<ContextVar name={self._name!r}{default} at {id(self):#x}>"


class _Missing:
    def __repr__(self) -> str:
        return "<Token.MISSING>"


class Token:
    __slots__ = ("_context", "_variable", "_old", "_is_used")
    __class_getitem__: Any = classmethod(GenericAlias)
    MISSING = _Missing()
    _context: Context
    _variable: ContextVar
    _old: Any
    _is_used: bool

    def __init__(self) -> None:
        raise RuntimeError("Tokens can only be created by ContextVars")

    @property
    def var(self) -> ContextVar:
        return self._variable

    @property
    def old_value(self) -> Any:
        return Token.MISSING if self._old is _UNSET else self._old

    def __enter__(self) -> "Token":
        return self

    def __exit__(self, *exception: Any) -> None:
        self._variable.reset(self)

    def __repr__(self) -> str:
        return (
            f"<Token{' used' * self._is_used} var={self._variable!r} at {id(self):#x}>"
        )


for _class in (Context, ContextVar, Token):
    seal(_class, True)
