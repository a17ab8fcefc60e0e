"""Type variables and aliases. The `_make_` functions carry out the syntax that declares them."""

import sys

from _runtime import seal
from _unnamed_types import GenericAlias, union
from _unnamed_types import UnionType as Union

from _minipy.arguments import expect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Two of `annotationlib.Format`.
_VALUE_FORMAT = 1
_STRING_FORMAT = 4


def _identity(value: Any, /) -> Any:
    return value


# `NewType` makes this its `__call__`, where it must not bind.
_idfunc = staticmethod(_identity)


def _typing() -> Any:
    return __import__("typing")


class NoDefaultType:
    __module__ = "builtins"
    __slots__ = ()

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
            owner._values[self._key] = owner._expressions[self._key](_VALUE_FORMAT)
        return owner._values[self._key]

    def __set__(self, owner: Any, value: Any) -> None:
        raise AttributeError("readonly attribute")


class _ConstEvaluator:
    """Stands for the function that would evaluate a value, where that was given outright."""

    __slots__ = ("_value",)
    _value: Any

    def __new__(cls) -> Any:
        raise TypeError("cannot create '_typing._ConstEvaluator' instances")

    def __call__(self, format: int, /) -> Any:
        if format != _STRING_FORMAT:
            return self._value
        show = __import__("annotationlib").type_repr
        if isinstance(self._value, tuple):
            return f"({', '.join(map(show, self._value))})"
        return show(self._value)

    def __repr__(self) -> str:
        return f"<constevaluator {self._value!r}>"


def _evaluator(key: str) -> Any:
    def get(owner: Any) -> Any:
        if key in owner._expressions:
            return owner._expressions[key]
        value = owner._values[key]
        if key == "bound" and value is None or key == "constraints" and not value:
            return None
        evaluator = object.__new__(_ConstEvaluator)
        evaluator._value = value
        return evaluator

    return property(get)


class _Declared:
    __slots__ = ("_values", "_expressions", "__dict__", "__weakref__")
    _values: dict[str, Any]
    _expressions: dict[str, Any]

    def _declare(self, name: str, **values: Any) -> Any:
        expect(name, str, f"{type(self).__name__.lower()}() argument 'name'")
        self._values = values
        self._expressions = {}
        module = sys._getframe().f_globals.get("__name__")
        vars(self).update(__name__=name, __module__=module)
        return self

    def _defer(self, key: str, evaluate: Any) -> Any:
        del self._values[key]
        self._expressions[key] = evaluate
        return self

    def __reduce__(self) -> Any:
        return vars(self)["__name__"]

    def __repr__(self) -> str:
        name: str = vars(self)["__name__"]
        if self._values.get("infer_variance", True):
            return name
        if self._values["covariant"]:
            return f"+{name}"
        return f"-{name}" if self._values["contravariant"] else f"~{name}"


class _Parameter(_Declared):
    __default__ = _Lazy()
    evaluate_default = _evaluator("default")

    def has_default(self) -> bool:
        return "default" in self._expressions or self.__default__ is not NoDefault

    def __mro_entries__(self, bases: Any) -> Any:
        raise TypeError(f"Cannot subclass an instance of {type(self).__name__}")


class _Variable(_Parameter):
    __bound__ = _Lazy()
    __covariant__ = _Lazy()
    __contravariant__ = _Lazy()
    __infer_variance__ = _Lazy()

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
        if bound is not None:
            bound = _typing()._type_check(bound, "Bound must be a type.")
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

    __constraints__ = _Lazy()
    evaluate_constraints = _evaluator("constraints")
    evaluate_bound = _evaluator("bound")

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
            f"Too few arguments for {alias!r}; "
            f"actual {len(arguments)}, expected at least {position + 1}"
        )


class _ParamSpecPart:
    _suffix: str

    def __init__(self, origin: Any) -> None:
        self.__origin__ = origin

    def __repr__(self) -> str:
        is_named = type(self.__origin__) is ParamSpec
        name = self.__origin__.__name__ if is_named else repr(self.__origin__)
        return f"{name}.{self._suffix}"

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

    args = property(ParamSpecArgs)
    kwargs = property(ParamSpecKwargs)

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


def _check_type_params(parameters: Any) -> None:
    if not isinstance(parameters, tuple):
        raise TypeError("type_params must be a tuple")
    follows_default = False
    for parameter in parameters:
        if not isinstance(parameter, _Parameter):
            raise TypeError(f"Expected a type param, got {parameter!r}")
        if follows_default and not parameter.has_default():
            raise TypeError(
                f"non-default type parameter '{parameter!r}' follows default type parameter"
            )
        follows_default = parameter.has_default()


class TypeAliasType(_Declared):
    """Type alias."""

    __value__ = _Lazy()
    __type_params__ = _Lazy()
    evaluate_value = _evaluator("value")

    def __init__(
        self, name: str, value: Any, *, type_params: tuple[Any, ...] = ()
    ) -> None:
        _check_type_params(type_params)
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

    __module__ = "typing"
    __slots__ = ()

    def __class_getitem__(cls, arguments: Any) -> Any:
        return _typing()._generic_class_getitem(cls, arguments)

    def __init_subclass__(cls, *args: Any, **keywords: Any) -> None:
        _typing()._generic_init_subclass(cls, *args, **keywords)


seal(NoDefaultType, True)
seal(_ConstEvaluator, True)
for _class in (
    TypeVar,
    ParamSpec,
    ParamSpecArgs,
    ParamSpecKwargs,
    TypeVarTuple,
    TypeAliasType,
):
    _class.__module__ = "typing"
    seal(_class, True)


def _from_syntax(parameter: Any) -> Any:
    del vars(parameter)["__module__"]
    return parameter


def _make_TypeVar(name: str, evaluate: Any, gives_constraints: bool) -> Any:
    variable = _from_syntax(TypeVar(name, infer_variance=True))
    if evaluate is None:
        return variable
    return variable._defer("constraints" if gives_constraints else "bound", evaluate)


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
    alias = TypeAliasType(name, None, type_params=parameters or ())
    return alias._defer("value", evaluate)
