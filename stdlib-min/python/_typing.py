"""Type variables and aliases. The `_make_` functions carry out the syntax that declares them."""

import sys

from _runtime import seal

from _minipy.aliases import GenericAlias, Union, union
from _minipy.arguments import expect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _identity(value: Any, /) -> Any:
    return value


# `NewType` makes this its `__call__`, where it must not bind.
_idfunc = staticmethod(_identity)


def _typing() -> Any:
    return __import__("typing")


class NoDefaultType:
    __module__, __slots__ = "builtins", ()

    def __new__(cls) -> Any:
        return NoDefault

    def __repr__(self) -> str:
        return "typing.NoDefault"

    def __reduce__(self) -> Any:
        return "NoDefault"


NoDefault = object.__new__(NoDefaultType)


class _Lazy:
    """A read-only attribute whose value may be an expression, which is evaluated on first use."""

    def __set_name__(self, cls: type, name: str) -> None:
        self._key = name.strip("_")

    def __get__(self, owner: Any, cls: Any = None) -> Any:
        if owner is None:
            return self
        if self._key not in owner._values:
            owner._values[self._key] = owner._expressions[self._key](1)
        return owner._values[self._key]

    def __set__(self, owner: Any, value: Any) -> None:
        raise AttributeError("readonly attribute")


def _evaluator(key: str) -> Any:
    def get(owner: Any) -> Any:
        if key in owner._expressions:
            return owner._expressions[key]
        value = owner._values[key]
        is_absent = (
            value is None if key == "bound" else key == "constraints" and not value
        )
        return (
            None
            if is_absent
            else lambda format: __import__("annotationlib").type_repr(value)
            if format == 4
            else value
        )

    return property(get)


class _Declared:
    __slots__ = ("_values", "_expressions", "__dict__", "__weakref__")
    _values: dict[str, Any]
    _expressions: dict[str, Any]

    def _declare(self, name: str, **values: Any) -> Any:
        self._values, self._expressions = values, {}
        vars(self).update(
            __name__=expect(
                name, str, f"{type(self).__name__.lower()}() argument 'name'"
            )
        )
        vars(self).update(__module__=sys._getframe().f_globals.get("__name__"))
        return self

    def _defer(self, key: str, evaluate: Any) -> Any:
        del self._values[key]
        self._expressions[key] = evaluate
        return self

    def __reduce__(self) -> Any:
        return vars(self)["__name__"]

    def __repr__(self) -> str:
        traits = self._values
        variance = (
            "+"
            if traits.get("covariant")
            else "-"
            if traits.get("contravariant")
            else "~"
        )
        return f"{'' if traits.get('infer_variance', True) else variance}{vars(self)['__name__']}"


class _Parameter(_Declared):
    __default__, evaluate_default = _Lazy(), _evaluator("default")

    def has_default(self) -> bool:
        return "default" in self._expressions or self.__default__ is not NoDefault

    def __mro_entries__(self, bases: Any) -> Any:
        raise TypeError(f"Cannot subclass an instance of {type(self).__name__}")


class _Variable(_Parameter):
    __bound__, __covariant__, __contravariant__, __infer_variance__ = (
        _Lazy(),
        _Lazy(),
        _Lazy(),
        _Lazy(),
    )

    def __init__(
        self,
        name: str,
        *,
        bound: Any = None,
        default: Any = NoDefault,
        covariant: bool = False,
        contravariant: bool = False,
        infer_variance: bool = False,
    ) -> None:
        if covariant and contravariant:
            raise ValueError("Bivariant types are not supported.")
        if infer_variance and (covariant or contravariant):
            raise ValueError("Variance cannot be specified with infer_variance.")
        bound = (
            None
            if bound is None
            else _typing()._type_check(bound, "Bound must be a type.")
        )
        variance = {
            "covariant": bool(covariant),
            "contravariant": bool(contravariant),
            "infer_variance": bool(infer_variance),
        }
        self._declare(name, bound=bound, default=default, **variance)

    def __or__(self, other: Any) -> Any:
        return Union.__class_getitem__((self, other))

    def __ror__(self, other: Any) -> Any:
        return Union.__class_getitem__((other, self))


class TypeVar(_Variable):
    """Type variable."""

    __constraints__, evaluate_constraints, evaluate_bound = (
        _Lazy(),
        _evaluator("constraints"),
        _evaluator("bound"),
    )

    def __init__(self, name: str, *constraints: Any, **options: Any) -> None:
        super().__init__(name, **options)
        if len(constraints) == 1:
            raise TypeError("A single constraint is not allowed")
        if constraints and self.__bound__ is not None:
            raise TypeError("Constraints cannot be combined with bound=...")
        self._values["constraints"] = constraints

    def __typing_subst__(self, argument: Any) -> Any:
        return _typing()._typevar_subst(self, argument)

    def __typing_prepare_subst__(self, alias: Any, arguments: Any) -> Any:
        position = alias.__parameters__.index(self)
        if position < len(arguments):
            return arguments
        if position == len(arguments) and self.has_default():
            return (*arguments, self.__default__)
        raise TypeError(
            f"Too few arguments for {alias!r}; actual {len(arguments)}, expected at least {position + 1}"
        )


class _ParamSpecPart:
    _suffix: str

    def __init__(self, origin: Any) -> None:
        self.__origin__ = origin

    def __repr__(self) -> str:
        origin = self.__origin__
        return f"{getattr(origin, '__name__') if type(origin) is ParamSpec else repr(origin)}.{self._suffix}"

    def __eq__(self, other: Any) -> Any:
        return (
            self.__origin__ == other.__origin__
            if type(other) is type(self)
            else NotImplemented
        )

    def __mro_entries__(self, bases: Any) -> Any:
        raise TypeError(f"Cannot subclass an instance of {type(self).__name__}")


class ParamSpecArgs(_ParamSpecPart):
    _suffix = "args"


class ParamSpecKwargs(_ParamSpecPart):
    _suffix = "kwargs"


class ParamSpec(_Variable):
    """Parameter specification variable."""

    args, kwargs = property(ParamSpecArgs), property(ParamSpecKwargs)

    def __typing_subst__(self, argument: Any) -> Any:
        return _typing()._paramspec_subst(self, argument)

    def __typing_prepare_subst__(self, alias: Any, arguments: Any) -> Any:
        return _typing()._paramspec_prepare_subst(self, alias, arguments)


class TypeVarTuple(_Parameter):
    """Type variable tuple."""

    def __init__(self, name: str, *, default: Any = NoDefault) -> None:
        self._declare(name, default=default)

    def __iter__(self) -> Any:
        return iter((_typing().Unpack[self],))

    def __typing_subst__(self, argument: Any) -> Any:
        raise TypeError("Substitution of bare TypeVarTuple is not supported")

    def __typing_prepare_subst__(self, alias: Any, arguments: Any) -> Any:
        return _typing()._typevartuple_prepare_subst(self, alias, arguments)


def _unpacked(parameters: Any) -> tuple[Any, ...]:
    return tuple(
        _typing().Unpack[parameter] if type(parameter) is TypeVarTuple else parameter
        for parameter in parameters
    )


class TypeAliasType(_Declared):
    """Type alias."""

    __value__, __type_params__, evaluate_value = _Lazy(), _Lazy(), _evaluator("value")

    def __init__(
        self, name: str, value: Any, *, type_params: tuple[Any, ...] = ()
    ) -> None:
        if not isinstance(type_params, tuple):
            raise TypeError("type_params must be a tuple")
        self._declare(name, value=value, type_params=type_params)

    @property
    def __parameters__(self) -> tuple[Any, ...]:
        return _unpacked(self.__type_params__)

    def __getitem__(self, arguments: Any) -> Any:
        if not self.__type_params__:
            raise TypeError("Only generic type aliases are subscriptable")
        return GenericAlias(self, arguments)

    def __iter__(self) -> Any:
        return iter((_typing().Unpack[self],))

    def __or__(self, other: Any) -> Any:
        return union(self, other)

    def __ror__(self, other: Any) -> Any:
        return union(other, self)


class Generic:
    """Abstract base class for generic types."""

    __module__, __slots__ = "typing", ()

    def __class_getitem__(cls, arguments: Any) -> Any:
        return _typing()._generic_class_getitem(cls, arguments)

    def __init_subclass__(cls, *args: Any, **keywords: Any) -> None:
        _typing()._generic_init_subclass(cls, *args, **keywords)


for _class in (
    NoDefaultType,
    TypeVar,
    ParamSpec,
    ParamSpecArgs,
    ParamSpecKwargs,
    TypeVarTuple,
    TypeAliasType,
):
    _class.__module__ = "builtins" if _class is NoDefaultType else "typing"
    seal(_class, True)


def _from_syntax(parameter: Any) -> Any:
    del vars(parameter)["__module__"]
    return parameter


def _make_TypeVar(name: str, evaluate: Any, gives_constraints: bool) -> Any:
    variable = _from_syntax(TypeVar(name, infer_variance=True))
    return (
        variable
        if evaluate is None
        else variable._defer("constraints" if gives_constraints else "bound", evaluate)
    )


def _make_ParamSpec(name: str) -> Any:
    return _from_syntax(ParamSpec(name, infer_variance=True))


def _make_TypeVarTuple(name: str) -> Any:
    return _from_syntax(TypeVarTuple(name))


def _make_SetTypeParamDefault(parameter: Any, evaluate: Any) -> Any:
    return parameter._defer("default", evaluate)


def _make_SetTypeParams(function: Any, parameters: Any) -> Any:
    function.__type_params__ = parameters
    return function


def _make_GenericBase(parameters: Any) -> Any:
    return _typing()._GenericAlias(Generic, _unpacked(parameters))


def _make_TypeAlias(name: str, parameters: Any, evaluate: Any) -> Any:
    return TypeAliasType(name, None, type_params=parameters or ())._defer(
        "value", evaluate
    )
