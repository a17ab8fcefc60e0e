"""Context variables."""

from _current_context import current_context, swap_context
from _runtime import seal

from _minipy.aliases import GenericAlias

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_UNSET: Any = object()


def _current() -> Context:
    """This thread's context, which is made when it is first needed."""
    context: Context | None = current_context()
    if context is None:
        context = Context()
        swap_context(context)
    return context


def _variable(key: Any) -> ContextVar:
    if not isinstance(key, ContextVar):
        raise TypeError(f"a ContextVar key was expected, got {key!r}")
    return key


def _refuse_pickling(self: Any) -> Any:
    raise TypeError(f"cannot pickle '_contextvars.{type(self).__name__}' object")


class Context:
    """The values that context variables have, as a mapping that cannot be changed directly."""

    # Copies share `_values`, so a change replaces it.
    __slots__ = ("_values", "_is_entered", "__weakref__")
    __reduce__ = _refuse_pickling

    def __init__(self, *args: Any, **keywords: Any) -> None:
        if args or keywords:
            raise TypeError("Context() does not accept any arguments")
        self._values: dict[ContextVar, Any] = {}
        self._is_entered = False

    def run(self, function: Any, /, *args: Any, **keywords: Any) -> Any:
        """Call the function with this as the current context."""
        if self._is_entered:
            raise RuntimeError(f"cannot enter context: {self!r} is already entered")
        self._is_entered = True
        previous = swap_context(self)
        try:
            return function(*args, **keywords)
        finally:
            swap_context(previous)
            self._is_entered = False

    def copy(self) -> Context:
        """Return a context that starts with the same values."""
        copy: Context = object.__new__(Context)
        copy._values = self._values
        copy._is_entered = False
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
        if not isinstance(other, Context):
            return NotImplemented
        return self._values == other._values

    def get(self, key: Any, default: Any = None, /) -> Any:
        """Return a variable's value in this context, or the default."""
        return self._values.get(_variable(key), default)

    def keys(self) -> Any:
        """Return the variables that have values."""
        return self._values.keys()

    def values(self) -> Any:
        """Return the values of the variables."""
        return self._values.values()

    def items(self) -> Any:
        """Return the variables, each with its value."""
        return self._values.items()


def copy_context() -> Context:
    """Return a copy of the current context."""
    return _current().copy()


class ContextVar:
    """A variable that has its own value in each context."""

    __slots__ = ("_name", "_default")
    __class_getitem__: Any = classmethod(GenericAlias)
    __reduce__ = _refuse_pickling

    def __init__(self, /, *args: Any, default: Any = _UNSET) -> None:
        if len(args) != 1:
            raise TypeError(
                f"ContextVar() takes exactly 1 positional argument ({len(args)} given)"
            )
        [name] = args
        if not isinstance(name, str):
            raise TypeError("context variable name must be a str")
        # CPython's variables hash by name, and so refuse a name that cannot be hashed.
        hash(name)
        self._name = name
        self._default = default

    @property
    def name(self) -> str:
        return self._name

    def get(self, default: Any = _UNSET, /) -> Any:
        """Return the value in the current context, or else this default, or else the variable's."""
        if default is _UNSET:
            default = self._default
        value = _current()._values.get(self, default)
        if value is _UNSET:
            raise LookupError(self)
        return value

    def set(self, value: Any, /) -> Token:
        """Set the value in the current context, and return a token that can undo that."""
        context = _current()
        token = object.__new__(Token)
        token._context = context
        token._variable = self
        token._old = context._values.get(self, _UNSET)
        token._is_used = False

        context._values = context._values | {self: value}
        return token

    def reset(self, token: Token, /) -> None:
        """Undo the call of set that gave this token."""
        context = _current()
        if not isinstance(token, Token):
            raise TypeError(f"expected an instance of Token, got {token!r}")
        if token._is_used:
            raise RuntimeError(f"{token!r} has already been used once")
        if token._variable is not self:
            raise ValueError(f"{token!r} was created by a different ContextVar")
        if token._context is not context:
            raise ValueError(f"{token!r} was created in a different Context")

        token._is_used = True
        values = context._values.copy()
        if token._old is not _UNSET:
            values[self] = token._old
        elif values.pop(self, _UNSET) is _UNSET:
            raise LookupError(self)
        context._values = values

    def __repr__(self) -> str:
        default = "" if self._default is _UNSET else f" default={self._default!r}"
        return f"<ContextVar name={self._name!r}{default} at {id(self):#x}>"


class _Missing:
    def __repr__(self) -> str:
        return "<Token.MISSING>"


class Token:
    """What `ContextVar.reset` needs to undo one `set`. Leaving a `with` block does that too."""

    __slots__ = ("_context", "_variable", "_old", "_is_used")
    __class_getitem__: Any = classmethod(GenericAlias)
    __reduce__ = _refuse_pickling
    __hash__: Any = None
    MISSING = _Missing()

    _context: Context
    _variable: ContextVar
    _old: Any
    _is_used: bool

    def __init__(self, *args: Any, **keywords: Any) -> None:
        raise RuntimeError("Tokens can only be created by ContextVars")

    @property
    def var(self) -> ContextVar:
        return self._variable

    @property
    def old_value(self) -> Any:
        return Token.MISSING if self._old is _UNSET else self._old

    def __enter__(self) -> Token:
        return self

    def __exit__(self, *exception: Any) -> None:
        self._variable.reset(self)

    def __repr__(self) -> str:
        used = " used" if self._is_used else ""
        return f"<Token{used} var={self._variable!r} at {id(self):#x}>"


for _class in (Context, ContextVar, Token):
    seal(_class, True)
